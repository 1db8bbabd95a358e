"""The facts behind an answer, and the steps that led to it."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
from torch import Tensor

from kvqa.decision.decision import Step
from kvqa.decision.scoring import Scored
from kvqa.graphs.coupled import ConceptGraph, Feature
from kvqa.graphs.facts import Fact
from kvqa.text.words import answer_key

Source = Literal["knowledge", "scene", "model"]
# What a fact must add to the answer's log-odds to be cited. benchmarks/evidence.py checks the citations.
_LEAST_CREDIT = 0.1
# The same for a fact that does not seem to bear on the question.
_DECISIVE_CREDIT = 1.5
# These four keep an answer and its drawing short enough to read on a phone.
_MOST_CITED = 3
_MOST_DRAWN = 14
_DRAWN_A_CANDIDATE = 3
_MOST_TRACED = 3


def cite(concepts: ConceptGraph, edges: Sequence[int]) -> list[Fact]:
    return concepts.cite([concepts.refs[edge] for edge in edges])


def _seen(scored: Scored, triples: Sequence[int]) -> list[Fact]:
    return [Fact(*scored.graphs.scene.triples[at], "scene", "photo") for at in triples]


def _best_at(scored: Scored, node: int, merit: np.ndarray) -> list[int]:
    """A node's facts, by their merit and their likeness to the question."""
    graph = scored.encoded.concepts
    edges = np.flatnonzero((graph.heads == node) | (graph.tails == node))
    return edges[np.argsort(-(merit + graph.fit(node))[edges], kind="stable")].tolist()


def explain(scored: Scored, node: int) -> tuple[Source, list[Fact]]:
    """Walk from the answer along the facts that it owes most to, until something asked or seen is reached."""
    concepts, triples = scored.graphs.concepts, scored.graphs.scene.triples
    scene_credit, credit = scored.credit(node)

    needed = np.where(scored.encoded.concepts.bears(node), _LEAST_CREDIT, _DECISIVE_CREDIT)
    own = [edge for edge in _best_at(scored, node, credit) if credit[edge] >= needed[edge]]
    path = own[:1]
    if path:
        other = int(concepts.heads[path[0]] + concepts.tails[path[0]] - node)
        if not concepts.features[[node, other]][:, [Feature.SEEN, Feature.NAMED]].any():
            onward = (credit >= _LEAST_CREDIT) & scored.encoded.concepts.bears(other)
            path = [edge for edge in _best_at(scored, other, credit) if edge != own[0] and onward[edge]][:1] + path
    facts = cite(concepts, list(dict.fromkeys([*path, *own]))[:_MOST_CITED])
    key = f" {answer_key(concepts.nodes[node])} "
    about = [at for at in np.argsort(-scene_credit) if any(key in f" {answer_key(end)} " for end in triples[at][::2])]
    seen = _seen(scored, [at for at in about if scene_credit[at] > 0][:1])
    if facts:
        return "knowledge", facts + seen
    return ("scene", seen) if seen else ("model", [])


def candidates_context(scored: Scored, nodes: Sequence[int]) -> tuple[Fact, ...]:
    """For each candidate, the few facts that best tie it to what is asked or seen."""
    concepts, edges = scored.graphs.concepts, []
    grounded = concepts.features[:, [Feature.SEEN, Feature.NAMED]].max(1)
    for node in nodes:
        by_neighbour: dict[int, int] = {}
        for edge in _best_at(scored, node, grounded[concepts.heads] + grounded[concepts.tails]):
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
