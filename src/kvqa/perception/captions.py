"""The entities that a caption mentions, and the triples that it states in so many words."""

import re
from dataclasses import dataclass, replace
from itertools import takewhile

from kvqa.graphs.scene import Triple
from kvqa.perception.phrases import Phrase, phrases
from kvqa.text.words import lemma

# The words before a phrase, to (relation, whether the phrase is its head). The first match wins.
_CONNECTIVES = [
    (re.compile(rf"\b({pattern})$"), relation, inverted)
    for pattern, relation, inverted in [
        ("in front of", "in_front_of", False),
        ("behind", "in_front_of", True),
        ("surrounded (by|with)", "surrounded_by", False),
        ("covered (by|with|in)|topped with", "covered_by", False),
        ("made (up )?of", "made_of", False),
        ("wearing|wears|wore|dressed in", "wears", False),
        ("holding|holds|carrying|carries|swinging|swings", "holds", False),
        ("next to|beside|near|against|alongside", "next_to", False),
        ("on|in|at|inside|along|across|through|down|riding|rides", "at_location", False),
        ("with|has|have|containing|contains|includes", "includes", False),
    ]
]
# Verbs whose preposition names what they are aimed at, and no place: "looking at a phone", "talking on a phone".
_AIMED = {
    "at": "look stare gaze glance peer peek point aim smile grin laugh wave shout yell bark swing sniff peck paw",
    "on": "talk speak chat text type work focus chew nibble munch feed put",
} | dict.fromkeys(
    ("in", "inside", "through", "down", "across", "along"), "look stare gaze glance peer peek point reach"
)
_DENIALS = {"no", "not", "without", "neither", "nor"}
_NEW_CLAUSE = re.compile(r"\b(there|see|while)\b")
_POSTURES = {"stand", "sit", "lie", "lay", "wear", "hold", "carry", "look", "be", "have", "smile", "pose", "do"}


@dataclass(frozen=True)
class Mentions:
    entities: tuple[str, ...]
    people: frozenset[str]
    triples: tuple[Triple, ...]


def read_caption(caption: str) -> Mentions:
    names: dict[str, str] = {}
    people: set[str] = set()
    triples: list[Triple] = []
    subject = ""
    for sentence in re.split(r"[.;:!?\n]", caption):
        found = _drop_absent(_drop_amounts(phrases(sentence)))
        nouns = [phrase.noun and names.setdefault(_singular(phrase.noun), phrase.noun) for phrase in found]
        mentioned = list(zip(nouns, found, strict=True))
        people.update(noun for noun, phrase in mentioned if noun and phrase.is_person)
        if not re.match(r"\s*(he|she|they|it)\b", sentence, re.IGNORECASE):
            subject = ""
        subject = _state(mentioned, subject, people, triples)
        if re.match(r"\s*in the background", sentence, re.IGNORECASE):
            listed = takewhile(lambda pair: set(pair[1].before) <= {",", "and", "we", "can", "see"}, mentioned[1:])
            triples += [Triple(noun, "at_location", "background") for noun, _ in listed]
    stated = dict.fromkeys(triple for triple in triples if triple.head and triple.tail and triple.head != triple.tail)
    return Mentions(tuple(names.values()), frozenset(people), tuple(stated))


def _singular(noun: str) -> str:
    return " ".join(lemma(word) if word.endswith("s") else word for word in noun.split())


def _drop_amounts(found: list[Phrase]) -> list[Phrase]:
    """Read "on top of a table" as "on a table", and "with a bunch of flowers" as "with flowers"."""
    kept: list[Phrase] = []
    for phrase in found:
        if kept and not kept[-1].noun and phrase.before == ("of",):
            kept[-1] = replace(phrase, before=kept[-1].before)
        else:
            kept.append(phrase)
    return kept


def _drop_absent(found: list[Phrase]) -> list[Phrase]:
    """Leave out what is said not to be there, with the rest of its list. A "no entry sign" is there."""
    kept: list[Phrase] = []
    absent = False
    for phrase in found:
        listed = absent and set(phrase.before) <= {",", "or"}
        absent = listed or (bool(_DENIALS.intersection(phrase.before)) and not phrase.noun.endswith("sign"))
        kept.append(replace(phrase, noun="") if absent else phrase)
    return kept


def _is_aimed(link: tuple[str, ...]) -> bool:
    return any(lemma(word) in _AIMED.get(link[-1], "").split() for word in link)


def _state(sentence: list[tuple[str, Phrase]], subject: str, people: set[str], triples: list[Triple]) -> str:
    """Add one sentence's triples, and give its last subject."""
    previous, listing = subject, None
    for noun, phrase in sentence:
        triples += [Triple(noun, *attribute) for attribute in phrase.attributes]
        link = " ".join(phrase.before)
        verbs = [word for word in phrase.before if word.endswith("ing")]
        if listing and link in {",", "and", ", and"} and not phrase.is_person:
            triples.append(Triple(*listing, noun))
        elif not subject or _NEW_CLAUSE.search(link) or link in {",", "and", ", and"}:
            subject, listing = noun, None
        else:
            listing = None
            if subject in people and verbs and lemma(verbs[-1]) not in _POSTURES:
                direct = link.endswith(verbs[-1])
                triples.append(Triple(subject, "intends_to", f"{lemma(verbs[-1])} {noun if direct else ''}".strip()))
            for pattern, relation, inverted in _CONNECTIVES:
                if match := pattern.search(link):
                    # A verb belongs to the subject, and a bare preposition to the phrase before it.
                    head = previous if match.start() == 0 and match[1].endswith(("with", "in")) else subject
                    if phrase.is_worn and subject in people and match[1] in {"in", "with"}:
                        head, relation = subject, "wears"
                    elif _is_aimed(phrase.before) or (relation == "includes" and (head in people or phrase.is_person)):
                        break
                    triples.append(Triple(noun, relation, head) if inverted else Triple(head, relation, noun))
                    listing = (head, relation) if relation in {"wears", "holds", "includes", "covered_by"} else None
                    break
        previous = noun
    return subject
