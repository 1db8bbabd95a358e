"""The noun phrases of a caption, and the words between them."""

import re
from dataclasses import dataclass

from kvqa.text.words import classes, lemma


def _set(text: str) -> frozenset[str]:
    return frozenset(text.split())


COLOURS = ("white", "black", "brown", "gray", "red", "green", "blue", "yellow", "orange", "pink", "purple", "silver")
_COLOURS = frozenset(COLOURS) | _set("grey beige gold golden tan")
_MATERIALS = {"wooden": "wood", "metallic": "metal"} | {
    name: name for name in _set("metal plastic brick stone leather concrete steel ceramic wicker")
}
_DETERMINERS = _set(
    "a an the some few several many other another this these those his her their its both each two three four five "
    "six seven eight nine ten one various different multiple more"
)
_FUNCTION_WORDS = _set(
    "is are was were be been being has have had can may will see we i you there here it he she they them him which "
    "who that and or but as also to of in on at by for from with into onto over under above below behind beside near "
    "next around along across through down up off out against inside outside between while like front surrounded "
    "covered made filled appears seems not no all towards toward during beneath what says includes without "
    "neither nor any"
)
_PEOPLE = _set("person people man woman child boy girl kid lady guy baby men women children")
# Words about the picture, or about amounts and parts of other things, are not things in it.
_NOT_ENTITIES = _set(
    "image picture photo photograph scene view side left right middle center centre top bottom corner object thing "
    "item group herd flock bunch couple pair lot piece slice row variety number set color colour area setting surface "
    "close-up background foreground distance back edge end part text day time something stack pile collection front"
)


@dataclass(frozen=True)
class Phrase:
    noun: str
    """Empty when the phrase names nothing that could be seen."""
    before: tuple[str, ...]
    """The words since the last phrase, without determiners."""
    attributes: tuple[tuple[str, str], ...]
    """(relation, value) for each adjective."""
    is_person: bool
    is_worn: bool


def _nounish(word: str) -> bool:
    known = classes(word) or classes(lemma(word))
    return not known or bool(set("PTn") & set(known))


def _is_inflected_verb(word: str) -> bool:
    return lemma(word) != word and "v" in classes(lemma(word)) and not word.endswith(("s", "men"))


def _continues(noun: list[str], word: str, following: str) -> bool:
    """Whether `word` belongs to the noun before it, as in "tennis racket" and not in "woman walks"."""
    if classes(f"{noun[-1]} {word}") or classes(f"{noun[-1]} {lemma(word)}"):
        return not (_is_inflected_verb(word) and following in _DETERMINERS)
    if _is_inflected_verb(word) or not _nounish(word) or noun[-1] in _PEOPLE:
        return False
    usual = (classes(lemma(word)) or "n")[0]
    if usual == "v":
        return lemma(noun[-1]) == noun[-1] and lemma(word) == word
    return usual in "PTn" and following not in _DETERMINERS


def _attribute(word: str) -> tuple[str, str]:
    if word in _MATERIALS:
        return "made_of", _MATERIALS[word]
    return "has_color" if word in _COLOURS else "has_property", word


def _modifies(word: str, following: str, after_determiner: bool) -> bool:
    """Whether `word` is an adjective here, and not the first word of a noun such as "hot dog"."""
    if word in _COLOURS:
        return word != "orange" or following not in _FUNCTION_WORDS | {""}
    if word in _MATERIALS:
        return following not in _FUNCTION_WORDS | {"", ","}
    if classes(f"{word} {lemma(following)}"):
        return False
    if _is_inflected_verb(word):
        return after_determiner and following not in _FUNCTION_WORDS | {"", ","}
    return classes(word)[:1] == "a" and not ("T" in classes(word) and after_determiner and following in _FUNCTION_WORDS)


def phrases(sentence: str) -> list[Phrase]:
    plain_text = re.sub(r"['’]s\b", "", re.sub(r"n['’]t\b", " not", sentence.casefold()))
    tokens = re.findall(r"[^\W\d_]+(?:-[^\W\d_]+)*|,", plain_text)
    found: list[Phrase] = []
    before: list[str] = []
    adjectives: list[str] = []
    noun: list[str] = []

    def close() -> None:
        last = lemma(noun[-1]) if noun[-1].endswith(("s", "men")) else noun[-1]
        kinds = classes(noun[-1]) + classes(last) + classes(" ".join(noun[-2:]))
        person = last in _PEOPLE or "P" in classes(last)
        visible = last not in _NOT_ENTITIES and (person or "T" in kinds or not kinds)
        attributes = tuple(_attribute(word) for word in adjectives)
        found.append(Phrase(" ".join(noun[-3:]) if visible else "", tuple(before), attributes, person, "C" in kinds))
        for part in (before, adjectives, noun):
            part.clear()

    for previous, word, following in zip(["", *tokens], tokens, [*tokens[1:], ""], strict=False):
        joins_adjectives = word in {",", "and", "color", "colored"} and adjectives and not noun
        plain = word not in _FUNCTION_WORDS | _DETERMINERS and word != ","
        if noun and plain and word not in _COLOURS and _continues(noun, word, following):
            noun.append(word)
            continue
        follows_noun = bool(noun)
        if noun:
            close()
        opened = previous in _DETERMINERS or bool(adjectives)
        listed = opened or previous in {",", "see"}
        acts = word.endswith(("ing", "ed")) and _is_inflected_verb(word) and not ("T" in classes(word) and listed)
        if joins_adjectives or word in _DETERMINERS:
            continue
        if plain and not follows_noun and _modifies(word, following, opened):
            adjectives.append(word)
        elif plain and not follows_noun and not acts and (_nounish(word) or classes(f"{word} {lemma(following)}")):
            noun.append(word)
        else:
            before += [*adjectives, word]
            adjectives.clear()
    if noun:
        close()
    return found
