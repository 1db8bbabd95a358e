"""The concept graph over commonsense facts: linked entities, likely answers, and the facts that rank highest."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial

import numpy as np

from kvqa.graphs.coupled import PRIOR_RANGE, ConceptGraph, Feature
from kvqa.graphs.scene import SceneGraph, salience
from kvqa.knowledge.arrays.sorted_arrays import locate
from kvqa.knowledge.graph import Edges, Graph
from kvqa.models.encoders import TextEncoder
from kvqa.retrieval.pieces import term_index
from kvqa.retrieval.prior import AnswerPrior
from kvqa.retrieval.ranker import FactRanker
from kvqa.retrieval.ranking import Ranked, Ranking
from kvqa.retrieval.topic import Topic, scaled_degrees
from kvqa.text.words import answer_key

# Keeps an unlikely answer apart from one that the prior does not know, which gets 0.
_LEAST_PRIOR = 0.02
# The heaviest facts that are read at a term from which a further hop is taken.
_FACTS_A_BRIDGE = 24
# A search of the store starts from this many of the question's terms, one for each step of NSM and XNM.
_KEYWORDS = 4


@dataclass(frozen=True)
class Budget:
    """How many likely answers and facts a graph keeps. More raise the ceiling, and the reasoner's time."""

    answers: int = 30
    facts: int = 32
    onward: int = 4
    """The facts kept at each further hop."""
    search: int = 0
    """How many hops the store is searched from each of the question's terms, for the agents of NSM and XNM."""


def _scaled(log_probability: np.ndarray) -> np.ndarray:
    return np.maximum(1 + log_probability / PRIOR_RANGE, _LEAST_PRIOR)


class _Nodes:
    """Nodes by `answer_key`, so that a proposal, a likely answer and a concept that read alike are one candidate.

    Where several `proposed` texts share a key, as B+ and B- do, the spelling matters, and only equal texts are one.
    """

    def __init__(self, proposed: Sequence[str]) -> None:
        self.contested = {key for key, count in Counter(map(answer_key, set(proposed))).items() if count > 1}
        self.texts: list[str] = []
        self.of_term: dict[int, int] = {}
        self._numbers: dict[tuple[str, str], int] = {}

    def add(self, texts: Sequence[str], ids: Sequence[int]) -> list[int]:
        added = []
        for text, id_ in zip(texts, ids, strict=True):
            key = answer_key(text)
            number = self._numbers.setdefault((key, text if key in self.contested else ""), len(self.texts))
            if number == len(self.texts):
                self.texts.append(text)
            if id_:
                self.of_term.setdefault(id_, number)
            added.append(number)
        return added


class ConceptBuilder:
    """Nothing here sees a label: a graph follows from the question, the scene, the proposals and the trained parts."""

    def __init__(
        self, graph: Graph, prior: AnswerPrior, ranker: FactRanker, encoder: TextEncoder, budget: Budget | None = None
    ) -> None:
        self.graph, self._prior, self._ranker, self._encoder = graph, prior, ranker, encoder
        self._budget, self._index = budget or Budget(), term_index(graph)
        self._answer_ids = self.find(prior.answers)
        self._answer_order = np.argsort(self._answer_ids)
        self.ranking = Ranking(graph, ranker)
        # The graph and then the evidence are looked for with one topic.
        self.topic = lru_cache(1)(self._topic)

    def _topic(self, question: str, scene: SceneGraph) -> tuple[Topic, np.ndarray]:
        """And the prior's log-probability of each of its answers."""
        prior, rarity = self._prior.rank(self._encoder, question, scene), self._ranker.rarity.numpy()
        return Topic(self.graph, self._index, rarity, question, scene, partial(self._prior_of, prior)), prior

    def likely(self, prior: np.ndarray) -> tuple[list[str], np.ndarray]:
        """The prior's best answers, and their terms."""
        best = np.argsort(-prior)[: self._budget.answers]
        return [self._prior.answers[at] for at in best], self._answer_ids[best]

    def build(self, question: str, scene: SceneGraph, proposed: Sequence[str] = ()) -> ConceptGraph:
        """Each of the `proposed` texts, which are the choices or the vision model's answers, is a node as it stands."""
        graph, (topic, prior), nodes = self.graph, self.topic(question, scene), _Nodes(proposed)
        nodes.add(proposed, self.find(proposed, as_written=nodes.contested).tolist())
        likely, likely_ids = self.likely(prior)
        nodes.add(likely, likely_ids.tolist())
        _, ranked = self.ranking.rank_twice(topic, topic.facts(np.array(list(nodes.of_term), np.uint64)))
        near = ranked.best(self._budget.facts)
        seeds = np.array(list(topic.named | topic.seen), np.uint64)
        adjacent = np.concatenate([ranked.edges.head, ranked.edges.tail])
        found = [near, self._second_hop(topic, near, seeds, adjacent), *self._search(topic)]
        edges, relevance = Edges.joined([each.edges for each in found]), np.hstack([each.relevance for each in found])

        terms = np.array(list(dict.fromkeys(np.concatenate([seeds, edges.head, edges.tail]).tolist())), np.uint64)
        as_seen = {key: entity for entity in scene.entities if (key := answer_key(entity)) not in nodes.contested}
        nodes.add([as_seen.get(answer_key(label), label) for label in graph.labels(terms).to_pylist()], terms.tolist())
        mediums = {}
        for entity, hits in zip(scene.entities, topic.mentioned, strict=True):
            longest = sorted(hits, key=lambda hit: (hit.start - hit.stop, -hit.stop))
            linked = [nodes.of_term[hit.id] for hit in longest if hit.id in topic.seen]
            mediums[entity] = (linked or nodes.add([entity], [0]))[0]

        ids, numbers = np.array(list(nodes.of_term), np.uint64), np.array(list(nodes.of_term.values()), np.int64)
        features = np.zeros((len(nodes.texts), len(Feature)), np.float32)
        shown = np.array([*map(nodes.of_term.get, topic.seen), *mediums.values()], np.int64)
        np.maximum.at(features[:, Feature.SEEN], shown, [*topic.seen.values(), *salience(len(scene.entities))])
        features[[nodes.of_term[id_] for id_ in topic.named], Feature.NAMED] = 1
        is_adjacent = np.isin(ids, adjacent)
        features[numbers[is_adjacent], Feature.ONE_HOP] = 1
        features[numbers[~is_adjacent & np.isin(ids, terms[len(seeds) :])], Feature.TWO_HOPS] = 1
        np.maximum.at(features[:, Feature.DEGREE], numbers, scaled_degrees(graph, ids))
        places = np.array([self._prior.index.get(answer_key(text), -1) for text in nodes.texts], np.int64)
        features[places >= 0, Feature.PRIOR] = _scaled(prior[places[places >= 0]])

        heads, tails = (
            np.array([nodes.of_term[id_] for id_ in ends.tolist()], int) for ends in (edges.head, edges.tail)
        )
        # Of facts that say the same, the first stands for all.
        first = np.sort(np.unique((edges.relation * len(features) + heads) * len(features) + tails, True)[1])
        kept = first[heads[first] != tails[first]]
        return ConceptGraph(
            nodes=nodes.texts,
            features=features,
            heads=heads[kept],
            tails=tails[kept],
            relations=[graph.relations[number] for number in edges.relation[kept].tolist()],
            weights=edges.weight[kept],
            relevance=relevance[:, kept],
            refs=edges.ref[kept],
            cite=graph.facts,
            mediums=mediums,
        )

    def _hop(self, topic: Topic, starts: np.ndarray, reached: np.ndarray) -> Ranked:
        """The facts that lead from these terms to others than those `reached`, ranked for those others alone."""
        edges = self.graph.around(starts, _FACTS_A_BRIDGE)
        onward = ~np.isin(np.where(edges.outgoing, edges.tail, edges.head), reached)
        ranked = self.ranking.rank(topic, edges[onward])
        ranked.relevance[np.where(ranked.edges.outgoing, 0, 1), np.arange(len(ranked.edges))] = -np.inf
        return ranked

    def _second_hop(self, topic: Topic, near: Ranked, seeds: np.ndarray, adjacent: np.ndarray) -> Ranked:
        """On from the likeliest answers that are not themselves seen or asked."""
        bridges = near.only(~np.isin(near.answers, seeds))
        bridges = bridges.only(np.sort(np.unique(bridges.answers, return_index=True)[1])[: self._budget.onward])
        edges, relevance = self._hop(topic, bridges.answers, np.concatenate([seeds, adjacent]))
        return Ranked(edges, relevance + bridges.relevance.max(0)[edges.anchor]).best(self._budget.onward)

    def _search(self, topic: Topic) -> list[Ranked]:
        """A beam from each of the question's first terms. Its facts are there for the agents, and claim no answer."""
        found, starts = [], np.array(list(topic.named)[:_KEYWORDS], np.uint64)
        reached, beams = starts, np.arange(len(starts))
        for _ in range(self._budget.search):
            ranked = self._hop(topic, starts, reached)
            owners = beams[ranked.edges.anchor]
            order = np.lexsort((-ranked.relevance.max(0), owners))
            best = order[np.arange(len(order)) - owners[order].searchsorted(owners[order]) < self._budget.onward // 2]
            starts, beams = ranked.answers[best], owners[best]
            reached = np.concatenate([reached, starts])
            found.append(Ranked(ranked.edges[best], np.full((2, len(best)), -np.inf, np.float32)))
        return found

    def find(self, texts: Sequence[str], as_written: Collection[str] = ()) -> np.ndarray:
        """Each text's term, or else its lemma's, unless that is among the keys `as_written`."""
        lemmas = [text if answer_key(text) in as_written else answer_key(text) for text in texts]
        written = self.graph.find(texts)
        return np.where(written != 0, written, self.graph.find(lemmas))

    def _prior_of(self, prior: np.ndarray, ids: np.ndarray) -> np.ndarray:
        scaled, (found, places) = np.zeros(len(ids)), locate(self._answer_ids[self._answer_order], ids)
        scaled[found] = _scaled(prior[self._answer_order[places]])
        return scaled
