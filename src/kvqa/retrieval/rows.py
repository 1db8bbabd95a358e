"""The concept graph over the user's tables: the rows in question, unfolded to two hops.

Every cell is a node of its own, so that equal values in two columns stay apart and an answer has one path. Empty
cells, "no such column" and "look at the photo" are nodes too, which is how a reasoner declines.
"""

from dataclasses import dataclass, field

import numpy as np

from kvqa.graphs.coupled import MATCHES, NO_FACT, ConceptGraph, Feature
from kvqa.graphs.facts import Fact
from kvqa.graphs.scene import SceneGraph
from kvqa.knowledge.graph import Edges, Graph
from kvqa.models.encoders import TextEncoder
from kvqa.models.matching import Matcher
from kvqa.retrieval.intents import intents
from kvqa.retrieval.linking import link
from kvqa.text.words import spoken, words

_READ, _KEPT, _BACKWARDS, _MOST_NAMED, _MOST_SEEN, _VALUE_LENGTH = 400, 40, 6, 4, 5, 120
_POINTERS = frozenset({"this", "these", "that", "those"})


@dataclass(frozen=True)
class _Edge:
    head: int
    tail: int
    relation: str
    ref: int
    wording: str
    statement: str


@dataclass
class _Tree:
    nodes: list[str] = field(default_factory=list)
    features: list[np.ndarray] = field(default_factory=list)
    edges: list[_Edge] = field(default_factory=list)
    paths: dict[int, tuple[int, ...]] = field(default_factory=dict)
    reasons: dict[int, str] = field(default_factory=dict)

    def node(self, text: str, *features: Feature, reason: str = "") -> int:
        self.nodes.append(text)
        self.features.append(np.zeros(len(Feature), np.float32))
        self.features[-1][list(features)] = 1
        if reason:
            self.reasons[len(self.nodes) - 1] = reason
        return len(self.nodes) - 1

    def attach(self, parent: int, child: int, relation: str, ref: int, outgoing: bool = True) -> None:
        """Join a cell to its parent, and put the path to it into words."""
        before = self.paths.get(parent, ())
        self.paths[child] = (*before, len(self.edges))
        what = f"its {spoken(relation)}"
        if before:
            what = f"the {spoken(relation)} of its {spoken(self.edges[before[-1]].relation)}"
        value = "unknown" if ref == NO_FACT else self.nodes[child][:_VALUE_LENGTH]
        if outgoing:
            edge = _Edge(parent, child, relation, ref, f"What is {what}?", f"{what.capitalize()} is {value}.")
        else:
            has = f"has the {spoken(relation)} {self.nodes[parent][:_VALUE_LENGTH]}"
            edge = _Edge(child, parent, relation, ref, f"Which one {has}?", f"{value} {has}.")
        self.edges.append(edge)


class RowBuilder:
    def __init__(self, tables: Graph, encoder: TextEncoder, matcher: Matcher) -> None:
        self._tables, self._encoder, self._matcher = tables, encoder, matcher

    def build(self, question: str, scene: SceneGraph, sighted: str | None) -> ConceptGraph:
        """The graph on the supposition that the photo shows the entity `sighted`, or none of the entities."""
        tables, tree = self._tables, _Tree()
        asked, *mentioned = link(tables, [question, *scene.entities])
        spoken_words = words(question)
        # "This orange" points at the photo, whatever row is called Orange.
        named = [hit.id for hit in asked if not _POINTERS & set(spoken_words[max(hit.start - 1, 0) : hit.start])]
        seen = {entity: hits[0].id for entity, hits in zip(scene.entities, mentioned, strict=True) if hits}
        seen = {entity: id_ for entity, id_ in seen.items() if len(tables.around([id_], 1, "out"))}
        shown = tables.find([sighted]).tolist() if sighted else []
        roles = {
            Feature.SIGHTED: shown,
            Feature.NAMED: named[:_MOST_NAMED],
            Feature.SEEN: [*seen.values()][:_MOST_SEEN],
        }
        ids = list(dict.fromkeys(id_ for members in roles.values() for id_ in members))
        roots = {
            id_: tree.node(name, *(role for role, members in roles.items() if id_ in members))
            for id_, name in zip(ids, tables.labels(ids).to_pylist(), strict=True)
        }
        for id_, root in roots.items():
            self._unfold(tree, question, id_, root, deep=id_ in shown + named or not shown)

        reason = "The photo shows nothing that the tables list."
        if shown or named:
            reason = f"No fact about {tree.nodes[0]} answers this question."
        nothing, look = (
            tree.node("no answer", Feature.NOTHING, reason=reason),
            tree.node("what is visible", Feature.LOOK),
        )
        naming, tree.features[look][Feature.PRIOR] = intents(self._encoder, question)
        if shown:
            tree.features[roots[shown[0]]][Feature.PRIOR] = naming
        matches = self._matcher(question, [e.wording for e in tree.edges], [e.statement for e in tree.edges])
        # These two hear from every row, so that they can tell whether any cell fits.
        for root in roots.values():
            tree.edges += [_Edge(root, node, "other", NO_FACT, "", "") for node in (nothing, look)]
        mediums = {entity: roots[id_] for entity, id_ in seen.items() if id_ in roots}
        if shown and scene.entities and roots[shown[0]] not in mediums.values():
            likeness = self._encoder(scene.entities).astype(np.float32) @ self._encoder(tree.nodes[:1])[0]
            mediums.setdefault(scene.entities[int(likeness.argmax())], roots[shown[0]])
        return ConceptGraph(
            nodes=tree.nodes,
            features=np.array(tree.features),
            heads=np.array([edge.head for edge in tree.edges], np.int64),
            tails=np.array([edge.tail for edge in tree.edges], np.int64),
            relations=[edge.relation for edge in tree.edges],
            weights=np.ones(len(tree.edges), np.float32),
            matches=np.concatenate([matches, np.zeros((2 * len(roots), MATCHES), np.float32)]),
            refs=np.array([edge.ref for edge in tree.edges], np.int64),
            cite=tables.facts,
            mediums=mediums,
            paths=tree.paths,
            reasons=tree.reasons,
        )

    def _unfold(self, tree: _Tree, question: str, id_: int, root: int, deep: bool) -> None:
        tables = self._tables
        own = tables.around([id_], _READ, "out")
        filled = {tables.relations[number] for number in own.relation.tolist()}
        own, facts = self._fitting(question, own)
        cells = [tree.node(fact.tail, Feature.ONE_HOP) for fact in facts]
        for cell, fact, ref in zip(cells, facts, own.ref.tolist(), strict=True):
            tree.attach(root, cell, fact.relation, ref)
        if not deep:
            return
        self._add_empty(tree, root, id_, filled, Feature.ONE_HOP)
        backwards = tables.around([id_], _BACKWARDS, "in")
        for fact, ref in zip(tables.facts(backwards.ref), backwards.ref.tolist(), strict=True):
            tree.attach(root, tree.node(fact.head, Feature.ONE_HOP), fact.relation, ref, outgoing=False)

        onward = tables.around(own.tail, _KEPT, "out")
        onward = onward[onward.head != id_]
        for anchor in np.unique(onward.anchor).tolist():
            filled = {tables.relations[number] for number in onward.relation[onward.anchor == anchor].tolist()}
            self._add_empty(tree, cells[anchor], int(own.tail[anchor]), filled, Feature.TWO_HOPS)
        onward, facts = self._fitting(question, onward)
        for anchor, fact, ref in zip(onward.anchor.tolist(), facts, onward.ref.tolist(), strict=True):
            tree.attach(cells[anchor], tree.node(fact.tail, Feature.TWO_HOPS), fact.relation, ref)

    def _add_empty(self, tree: _Tree, parent: int, id_: int, filled: set[str], hop: Feature) -> None:
        """A node for each column in which the entity has no value."""
        for column in [column for column in self._tables.columns(id_) if column not in filled][:_KEPT]:
            reason = f"The tables give no {column} for {tree.nodes[parent]}."
            tree.attach(parent, tree.node("no answer", hop, Feature.NOTHING, reason=reason), column, NO_FACT)

    def _fitting(self, question: str, edges: Edges) -> tuple[Edges, list[Fact]]:
        """Of too many facts, those whose relations are most like the question; each relation's first comes first."""
        if len(edges) > _KEPT:
            numbers, first, inverse = np.unique(edges.relation, return_index=True, return_inverse=True)
            asked, *names = self._encoder([question, *(spoken(self._tables.relations[n]) for n in numbers)])
            fit = (np.array(names, np.float32) @ asked)[inverse]
            fit[first] += 0.2
            edges = edges[np.sort(np.argsort(-fit, kind="stable")[:_KEPT])]
        return edges, self._tables.facts(edges.ref)
