"""Generated pairs of a question and its negation, each over a small graph. The benchmarks hold almost no negations."""

import re
import tomllib
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from random import Random
from typing import Any, Literal

from kvqa.graphs.scene import SceneGraph, Triple

Split = Literal["train", "dev"]

# How many things a photo shows, drawn evenly from this list. Real questions seldom choose among more.
_THINGS = (2, 2, 3, 3, 4)
# How often the fact is true of its thing in real life. In the other cases only the graph can tell the answer.
_REALISTIC = 0.5
# How often the graph denies the fact for the other things. In the other cases it merely lacks it.
_EXPLICIT = 0.5
# "All but which one?" is a rare way to ask.
_EXCEPT = 0.12
# Other facts deny too, so that a `Not…` relation alone gives nothing away.
_DENYING_DISTRACTORS = 0.3


@dataclass(frozen=True)
class GeneratedQuestion:
    """A question about an imagined photo, with the whole graph that it is asked over."""

    text: str
    scene: SceneGraph
    facts: tuple[Triple, ...]
    answers: tuple[str, ...]
    """Every thing that fits."""


def generate_negations(count: int, seed: int, split: Split) -> list[tuple[GeneratedQuestion, GeneratedQuestion]]:
    """Each pair is (affirmed, negated). The `dev` split has things, tails and most wordings of its own."""
    return [_pair(Random(f"negation-{split}-{seed}-{index}"), split) for index in range(count)]


def _pair(rng: Random, split: Split) -> tuple[GeneratedQuestion, GeneratedQuestion]:
    data = _data()
    relation, entry = rng.choice(list(data["relations"].items()))
    tail, really = _draw(entry["tails"], split, rng).split(":")
    size = rng.choice(_THINGS)
    things = rng.sample(_alternatives(data["things"], split), size)
    if rng.random() < _REALISTIC:
        things = list(dict.fromkeys([really, *things]))[:size]
    explicit = rng.random() < _EXPLICIT
    cut = rng.choice((1, size - 1)) if explicit else size - 1
    having, lacking = things[:cut], things[cut:]
    facts = [Triple(thing, relation, tail) for thing in having]
    facts += [Triple(thing, f"Not{relation}", tail) for thing in lacking if explicit]
    facts += _distractors(things, tail, split, rng)
    rng.shuffle(facts)

    shown = rng.sample(things, size)
    scene = _scene(shown, rng)
    frame = _draw(data["which"], split, rng).replace("$", f"the {', the '.join(shown[:-1])} or the {shown[-1]}")
    affirmed, negated = (frame.replace("%", _draw(entry[kind], split, rng)) for kind in ("affirmed", "negated"))
    if len(lacking) == 1 and rng.random() < _EXCEPT:
        negated = _draw(data["except"], split, rng).replace(
            "%", _expand(_alternatives(entry["affirmed"], split)[0], rng)
        )

    def question(wording: str, answers: list[str]) -> GeneratedQuestion:
        text = re.sub(r"\ba (?=[aeiou])", "an ", wording.replace("$", tail))
        return GeneratedQuestion(f"{text}?", scene, tuple(facts), tuple(answers))

    return question(affirmed, having), question(negated, lacking)


def _distractors(things: list[str], asked: str, split: Split, rng: Random) -> list[Triple]:
    """For each thing, some facts about other tails: up to two that are true of it, and up to four at random."""
    known = [
        (relation, *text.split(":"))
        for relation, entry in _data()["relations"].items()
        for text in _alternatives(entry["tails"], split)
        if not text.startswith(f"{asked}:")
    ]
    facts = []
    for thing in things:
        real = [fact for fact in known if fact[2] == thing]
        for relation, tail, really in dict.fromkeys([*real[:2], *rng.sample(known, rng.randint(1, 4))]):
            denial = really != thing and rng.random() < _DENYING_DISTRACTORS
            facts.append(Triple(thing, f"Not{relation}" if denial else relation, tail))
    return facts


def _scene(things: list[str], rng: Random) -> SceneGraph:
    """The things side by side, in surroundings that have no bearing on the question."""
    first, *others = things
    surface, prop, back = (_draw(_data()[kind], "train", rng) for kind in ("surfaces", "props", "backgrounds"))
    triples = [
        Triple(first, "at_location", surface),
        Triple(first, "next_to", prop),
        Triple(first, "in_front_of", back),
    ]
    triples += [Triple(other, "next_to", first) for other in others]
    triples += [Triple(each, "has_color", _draw(_data()["colours"], "train", rng)) for each in (first, surface, prop)]
    return SceneGraph(entities=(*things, surface, prop, back), triples=tuple(triples))


@cache
def _data() -> dict[str, Any]:
    return tomllib.loads((files(__package__) / "negations.toml").read_text(encoding="utf-8"))


def _alternatives(pattern: str, split: Split) -> list[str]:
    train, _, dev = pattern.partition("||")
    return (dev if split == "dev" else train).split("|")


def _draw(pattern: str, split: Split, rng: Random) -> str:
    return _expand(rng.choice(_alternatives(pattern, split)), rng)


def _expand(text: str, rng: Random) -> str:
    """Make every choice that one alternative leaves open."""
    return re.sub(r"\{([^{}]*)\}", lambda match: rng.choice(match[1].split("/")), text)
