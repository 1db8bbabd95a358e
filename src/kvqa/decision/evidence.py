"""The facts behind an answer, and the steps that led to it."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np
from torch import Tensor

from kvqa.decision.decision import Step
from kvqa.decision.scoring import Scored
from kvqa.decision.support import bears, starting_point
from kvqa.decision.writing import says, where_printed
from kvqa.graphs.coupled import ConceptGraph, CoupledGraphs
from kvqa.graphs.facts import Fact
from kvqa.graphs.scene import SceneGraph
from kvqa.retrieval.ties import Tie
from kvqa.text.words import holds_words

# These four keep an answer and its drawing short enough to read on a phone.
_MOST_CITED = 3
_MOST_DRAWN = 14
_DRAWN_A_CANDIDATE = 3
_MOST_TRACED = 3


class Explanation(NamedTuple):
    source: Literal["knowledge", "scene", "model"] = "model"
    evidence: tuple[Fact, ...] = ()


def cite(concepts: ConceptGraph, edges: Sequence[int]) -> list[Fact]:
    return concepts.cite([concepts.refs[edge] for edge in edges])


def _seen(scored: Scored, triples: Sequence[int]) -> list[Fact]:
    return [Fact(*scored.graphs.scene.triples[at], "scene", "photo") for at in triples]


def _in_scene(scene: SceneGraph, name: str) -> list[Fact]:
    """The first triple about it, if there is one."""
    about = (triple for triple in scene.triples if any(holds_words(end, name) for end in triple[::2]))
    return [Fact(*triple, "scene", "photo") for triple in about][:1]


def explain(answer: str, ties: Sequence[Tie], graphs: CoupledGraphs, printed: Sequence[str]) -> Explanation:
    """An answer is from the knowledge only if a fact leads to it from something seen, and not to its rivals."""
    if sentence := where_printed(answer, printed):
        return Explanation("scene", (says(sentence),))
    cited = [tie for tie in ties if bears(tie, answer, graphs.negated)]
    leading = [tie for tie in cited if starting_point(tie, answer)]
    facts = list(dict.fromkeys(tie.fact for tie in (*leading[:1], *cited)))[:_MOST_CITED]
    if leading:
        return Explanation("knowledge", (*facts, *_in_scene(graphs.scene, starting_point(leading[0], answer))))
    shown = _in_scene(graphs.scene, answer)
    return Explanation("scene" if shown else "model", (*facts, *shown))


def candidates_context(concepts: ConceptGraph, candidates: Sequence[str]) -> tuple[Fact, ...]:
    """For each candidate, the few facts that the ranker finds likeliest to lead to it."""
    edges: list[int] = []
    for node in (concepts.nodes.index(text) for text in candidates if text in concepts.nodes):
        own = np.flatnonzero((concepts.heads == node) | (concepts.tails == node))
        by_neighbour: dict[int, int] = {}
        for edge in own[np.argsort(-concepts.relevance[(concepts.tails[own] == node).astype(int), own])].tolist():
            by_neighbour.setdefault(concepts.heads[edge] + concepts.tails[edge] - node, edge)
        edges += list(by_neighbour.values())[:_DRAWN_A_CANDIDATE]
    return tuple(dict.fromkeys(cite(concepts, edges[:_MOST_DRAWN])))


def steps(scored: Scored) -> tuple[Step, ...]:
    encoded, concepts = scored.encoded, scored.graphs.concepts

    def top(attention: Tensor) -> list[int]:
        values = attention.detach().numpy()
        return [at for at in np.argsort(-values)[:_MOST_TRACED].tolist() if values[at] > 0]

    found = []
    for stage in scored.reasoning.trace:
        base, visual, external = encoded.words[int(stage.base)], int(stage.visual), int(stage.external)
        nodes = [
            *(concepts.nodes[at] for at in top(stage.nodes[1])),
            *(encoded.scene.nodes[at] for at in top(stage.nodes[0])),
        ]
        seen, known = (
            top(flow * (attention[graph.heads] + attention[graph.tails]))
            for flow, attention, graph in zip(stage.facts, stage.nodes, (encoded.scene, encoded.concepts), strict=True)
        )
        found.append(
            Step(
                module=stage.modules[0],
                base_query=base,
                visual_query=encoded.scene.nodes[visual] if visual >= 0 else base,
                external_query=concepts.nodes[external] if external >= 0 else base,
                nodes=tuple(dict.fromkeys(nodes)),
                facts=(*cite(concepts, known), *_seen(scored, seen[:1])),
            )
        )
    return tuple(found)
