"""Pairs of a question and its negation, over a small commonsense-style graph."""

from random import Random

from kvqa.graphs.scene import Triple
from kvqa.training.generated.patterns import alternatives, expand, phrase, read_data, sentence
from kvqa.training.generated.question import GeneratedQuestion, Kind, Split
from kvqa.training.generated.scenes import draw_scene


def generate_negations(count: int, seed: int, split: Split) -> list[tuple[GeneratedQuestion, GeneratedQuestion]]:
    """Each pair is (affirmed, negated). `answers` lists every thing that fits; `path` supports the first."""
    return [_pair(f"negation-{split}-{seed}-{index}", split) for index in range(count)]


def _pair(identifier: str, split: Split) -> tuple[GeneratedQuestion, GeneratedQuestion]:
    rng, data = Random(identifier), read_data("negations")
    relation = rng.choice(list(data["relations"]))
    entry = data["relations"][relation]
    tail, _, really = rng.choice(alternatives(entry["tails"], split)).partition(":")
    everything, size = alternatives(data["things"], split), rng.choice((2, 2, 3, 3, 4))
    # The thing that a fact is true of leads half of the time; otherwise only the graph can tell.
    things = list(dict.fromkeys([*([really] if rng.random() < 0.5 else []), *rng.sample(everything, size)]))[:size]
    explicit = rng.random() < 0.5
    cut = rng.choice((1, size - 1)) if explicit else size - 1
    gold = [Triple(thing, relation, tail) for thing in things[:cut]]
    denied = [Triple(thing, f"Not{relation}", tail) for thing in things[cut:] if explicit]
    facts = list(dict.fromkeys([*gold, *denied, *_distractors(things, tail, split, rng)]))
    rng.shuffle(facts)
    shown = rng.sample(things, size)
    scene, _ = draw_scene(shown, rng.choice(("indoor", "outdoor")), rng)
    frame = phrase("which", split, rng).replace("$", f"the {', the '.join(shown[:-1])} or the {shown[-1]}")

    def ask(kind: Kind, answers: list[str], path: list[Triple]) -> GeneratedQuestion:
        wording = frame.replace("%", expand(rng.choice(alternatives(entry[kind], split)), rng))
        if kind == "negated" and len(answers) == 1 and rng.random() < 0.12:
            wording = phrase("except", split, rng).replace("%", alternatives(entry["affirmed"])[0])
        return GeneratedQuestion(
            id=f"{identifier}-{kind}",
            domain="commonsense",
            kind=kind,
            question=sentence(wording.replace("$", tail)),
            facts=tuple(facts),
            columns=tuple(dict.fromkeys(fact.relation for fact in facts)),
            noun=shown[0],
            subject=None,
            lookalikes=(),
            scene=scene,
            answers=tuple(answers),
            path=tuple(path[:1]),
            guesses=(*shown, "none"),
        )

    return ask("affirmed", things[:cut], gold), ask("negated", things[cut:], denied)


def _distractors(things: list[str], asked: str, split: Split, rng: Random) -> list[Triple]:
    """Facts about other tails, some of them denials, so that a `Not…` relation alone gives nothing away."""
    known = [
        (relation, *text.split(":"))
        for relation, entry in read_data("negations")["relations"].items()
        for text in alternatives(entry["tails"], split)
        if not text.startswith(f"{asked}:")
    ]
    facts = []
    for thing in things:
        real = [fact for fact in known if fact[2] == thing]
        for relation, tail, really in dict.fromkeys([*real[:2], *rng.sample(known, rng.randint(1, 4))]):
            denial = really != thing and rng.random() < 0.3
            facts.append(Triple(thing, f"Not{relation}" if denial else relation, tail))
    return facts
