"""MAIL's two stages (section 3.1): a dense caption, then triples among the entities that it mentions.

A capable model gets the paper's own prompts. A small one ignores their format, so its caption is written as several
short passages side by side, and its triples are constrained: those that the caption states, and those that the model
finds probable when it scores a closed list of tails or relations for each mentioned entity.
"""

import re
from collections.abc import Sequence
from math import exp
from typing import NamedTuple

from kvqa.graphs.scene import RELATIONS, SceneGraph, Triple
from kvqa.models.protocols import Prompt, Reply
from kvqa.perception.captions import Mentions, read_caption
from kvqa.perception.observer import Observer
from kvqa.perception.photos import Photo
from kvqa.perception.phrases import COLOURS
from kvqa.text.words import classes, lemma

CAPTION_PROMPT = (
    "Describe the image with as many details as possible. Generally, identify the objects and their spatial relations "
    "with each other. Specifically, include the visual outlook of different objects, e.g., color, style as well as "
    "the appearance of human beings."
)
TRIPLE_PROMPT = (
    "Given the image caption, based on your comprehensive understanding, construct a high-quality scene graph with as "
    "many meaningful details of the mentioned entities as possible in the form of a triple (head entity, relation, "
    "tail entity).\nStrictly use the twelve predefined relations from: {relations}, e.g., (woman, in_front_of, car), "
    "(car, has_color, blue), only return the triples with no other content.\nCaption: {caption}\n"
    "Mentioned Entities: {entities}."
)
_CAPTION_TOKENS = 300  # two paragraphs
_TRIPLES_TOKENS = 400  # about 40 triples
_PASSAGE_TOKENS = 20  # one sentence; passages are decoded side by side, so this many steps make a whole caption
PASSAGES = (
    Prompt("Write a short caption.", _PASSAGE_TOKENS),
    Prompt("Describe the image.", _PASSAGE_TOKENS, start="In this image we can see"),
    Prompt("Describe the image.", _PASSAGE_TOKENS, start="In the background we can see"),
)

_TRIPLE = re.compile(r"\(([^(),\n]+),([^(),\n]+),([^()\n]+)\)")
_PLACINGS = {"on": "at_location", "in": "at_location", "next to": "next_to", "in front of": "in_front_of"}
_MATERIALS = ("wood", "metal", "plastic", "glass", "concrete", "brick", "stone", "ceramic", "leather", "paper")
_ENOUGH_TRIPLES = 11  # probes cost time, so they only fill a scene up to this size
_LEAST_PROBES = 2  # a caption that states many triples still leaves colours open
_MOST_COLOUR_PROBES = 4  # leaves room for a placing and for materials
_LEAST_SHARE = 0.5  # an option is kept only if it outweighs all the others together
_LEAST_ATTRIBUTE = 0.05  # below this, no listed colour or material fits
_LEAST_PLACING = 0.01  # lower, since a placing is several tokens long


class Probe(NamedTuple):
    """A closed question, and the triple that each of its options stands for."""

    prompt: Prompt
    triples: tuple[Triple, ...]


def describe(observer: Observer, photos: Sequence[Photo]) -> list[SceneGraph]:
    constrained = observer.model.can_score and not observer.model.follows_formats
    prompts = PASSAGES if constrained else (Prompt(CAPTION_PROMPT, _CAPTION_TOKENS),)
    captions = [_caption(prompts, replies) for replies in observer.reply(photos, [prompts] * len(photos))]
    mentions = [read_caption(caption) for caption in captions]
    if constrained:
        probes = [plan_probes(found) for found in mentions]
        scores = observer.reply(photos, [[probe.prompt for probe in own] for own in probes])
        extracted = [_accepted(own, replies) for own, replies in zip(probes, scores, strict=True)]
    else:
        requests = [[_triple_prompt(caption, found)] for caption, found in zip(captions, mentions, strict=True)]
        written = observer.reply([None] * len(photos), requests)
        extracted = [parse_triples(own[0][0].text, caption) for own, caption in zip(written, captions, strict=True)]
    return [
        SceneGraph(caption, found.entities, tuple(dict.fromkeys([*found.triples, *more])))
        for caption, found, more in zip(captions, mentions, extracted, strict=True)
    ]


def _caption(prompts: Sequence[Prompt], replies: Sequence[Sequence[Reply]]) -> str:
    """Join the passages. One that ran out of tokens ends at its last whole sentence, or else its last whole clause."""
    sentences: list[str] = []
    for prompt, (reply, *_) in zip(prompts, replies, strict=True):
        text = f"{prompt.start} {reply.text}".strip()
        whole = re.match(r".*[.!?]", text, re.DOTALL) or re.match(r".*(?=,| and )", text, re.DOTALL)
        sentences += re.split(r"(?<=[.!?])\s+", (whole[0] if whole else text).rstrip(",."))
    return " ".join(dict.fromkeys(f"{sentence.rstrip('.')}." for sentence in sentences if sentence))


def _triple_prompt(caption: str, found: Mentions) -> Prompt:
    text = TRIPLE_PROMPT.format(relations=", ".join(RELATIONS), caption=caption, entities=", ".join(found.entities))
    return Prompt(text, _TRIPLES_TOKENS)


def parse_triples(text: str, caption: str) -> list[Triple]:
    """The well-formed triples of a free reply. A head must be in the caption, which keeps the prompt's examples out."""
    triples = [Triple(*(part.strip(" '\"*`").casefold() for part in match)) for match in _TRIPLE.findall(text)]
    spoken = caption.casefold()
    return [
        Triple(head.replace("_", " "), relation, tail.replace("_", " "))
        for head, relation, tail in triples
        if relation in RELATIONS and head and tail and re.search(rf"\b{re.escape(head.replace('_', ' '))}", spoken)
    ]


def plan_probes(found: Mentions) -> list[Probe]:
    """Ask about what the caption leaves open, the first-mentioned entities first, and no more than is needed."""
    told = {(triple.head, triple.relation) for triple in found.triples}
    joined = {frozenset((triple.head, triple.tail)) for triple in found.triples}
    things = [entity for entity in found.entities if entity not in found.people and classes(lemma(entity.split()[-1]))]

    def attribute(entity: str, relation: str, start: str, values: tuple[str, ...]) -> Probe:
        prompt = Prompt("Describe the image.", start=start, options=values)
        return Probe(prompt, tuple(Triple(entity, relation, value) for value in values))

    def placing(head: str, tail: str) -> Probe:
        options = tuple(f"{words} the {tail}" for words in _PLACINGS)
        prompt = Prompt("Describe the image.", start=f"The {head} is", options=options)
        return Probe(prompt, tuple(Triple(head, relation, tail) for relation in _PLACINGS.values()))

    colours = [
        attribute(thing, "has_color", f"The color of the {thing} is", COLOURS)
        for thing in things
        if (thing, "has_color") not in told
    ]
    placings = [placing(found.entities[0], thing) for thing in things[1:] if {found.entities[0], thing} not in joined]
    materials = [
        attribute(thing, "made_of", f"The {thing} is made of", _MATERIALS)
        for thing in things
        if (thing, "made_of") not in told and "M" in classes(lemma(thing.split()[-1]))
    ]
    probes = [*colours[:_MOST_COLOUR_PROBES], *placings[:1], *materials[:2]]
    return probes[: max(_ENOUGH_TRIPLES - len(found.triples), _LEAST_PROBES)]


def _accepted(probes: Sequence[Probe], scores: Sequence[Sequence[Reply]]) -> list[Triple]:
    triples: list[Triple] = []
    for probe, replies in zip(probes, scores, strict=True):
        probabilities = [exp(reply.log_probability or 0) for reply in replies]
        best, triple = max(zip(probabilities, probe.triples, strict=True))
        # A small model lends the main subject's colour to whatever else it is asked about.
        borrowed = triple.relation == "has_color" and triple.tail in {kept.tail for kept in triples}
        least = _LEAST_PLACING if triple.relation in _PLACINGS.values() else _LEAST_ATTRIBUTE
        if best >= max(_LEAST_SHARE * sum(probabilities), least) and not borrowed:
            triples.append(triple)
    return triples
