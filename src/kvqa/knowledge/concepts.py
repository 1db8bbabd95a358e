"""The concept graph over commonsense facts: linked entities, likely answers, and their best neighbours."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kvqa.graphs.coupled import MATCHES, PRIOR_RANGE, ConceptGraph, Feature
from kvqa.graphs.scene import SceneGraph
from kvqa.graphs.words import STOP_WORDS, answer_key, content_words, lemma, spoken
from kvqa.knowledge.graph import Edges, Graph
from kvqa.knowledge.linking import link
from kvqa.knowledge.prior import AnswerPrior
from kvqa.models.encoders import TextEncoder

_FACTS_A_SEED, _MOST_SEEDS, _BRIDGES, _FACTS_A_BRIDGE = 200, 40, 8, 24
# Words that begin with the same letters count as one word when neighbours are ranked.
_PREFIX = 4
_STOP_WORDS = pa.array(sorted(STOP_WORDS))


@dataclass(frozen=True)
class Budget:
    """How many likely answers, neighbours at one and two hops, and facts a graph keeps."""

    answers: int = 110
    one_hop: int = 56
    two_hops: int = 8
    facts: int = 260


def _scaled(log_probability: np.ndarray) -> np.ndarray:
    return np.maximum(1 + log_probability / PRIOR_RANGE, 0.02)


class _Nodes:
    """Nodes by `answer_key`, so that a proposal, a likely answer and a concept that read alike are one candidate."""

    def __init__(self) -> None:
        self.numbers: dict[str, int] = {}
        self.texts: list[str] = []
        self.of_term: dict[int, int] = {}

    def add(self, texts: Sequence[str], ids: Sequence[int]) -> list[int]:
        added = []
        for text, id_ in zip(texts, ids, strict=True):
            number = self.numbers.setdefault(answer_key(text), len(self.texts))
            if number == len(self.texts):
                self.texts.append(text)
            if id_:
                self.of_term.setdefault(id_, number)
            added.append(number)
        return added


class ConceptBuilder:
    """Nothing here sees a label: a graph follows from the question, the scene, the proposals and the prior."""

    def __init__(self, graph: Graph, prior: AnswerPrior, encoder: TextEncoder, budget: Budget | None = None) -> None:
        self._graph, self._prior, self._encoder, self._budget = graph, prior, encoder, budget or Budget()
        self._answer_ids = self._find(prior.answers)
        self._answer_order = np.argsort(self._answer_ids)
        self._relations = encoder([spoken(relation) for relation in graph.relations]).astype(np.float32)

    def _find(self, texts: Sequence[str]) -> np.ndarray:
        written, lemmatised = self._graph.find(texts), self._graph.find([answer_key(text) for text in texts])
        return np.where(written != 0, written, lemmatised)

    def build(self, question: str, scene: SceneGraph, proposed: Sequence[str] = ()) -> ConceptGraph:
        graph, budget = self._graph, self._budget
        prior = self._prior.rank(self._encoder, question, scene)
        asked, *mentioned = link(graph, [question, *scene.entities], nested=True)
        salience = 1 / (1 + np.arange(len(scene.entities)) / 8)
        seen = {hit.id: salience[at] for at, hits in reversed(list(enumerate(mentioned))) for hit in hits}
        named = {hit.id: hit.stop - hit.start for hit in asked[:_MOST_SEEDS]}
        seen = dict(sorted(seen.items(), key=lambda item: -item[1])[:_MOST_SEEDS])
        seeds = np.array(list(named | seen), np.uint64)
        relation_fit = self._relations @ self._encoder([question])[0].astype(np.float32)

        def best(edges: Edges, pull: np.ndarray, known: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
            """The most relevant far ends that are not yet known, and all far ends."""
            ends, inverse = np.unique(np.where(edges.outgoing, edges.tail, edges.head), return_inverse=True)
            strength = pull[edges.anchor] * np.exp(4 * relation_fit[edges.relation]) * np.minimum(edges.weight, 4) ** 0.5
            relevance = np.log(np.bincount(inverse, strength, len(ends)) + 1e-6) - 0.15 * np.log1p(graph.degrees(ends))
            relevance += 5 * _overlap(graph.labels(ends), question) + 3 * self._prior_of(ends, prior)
            relevance[np.isin(ends, known)] = -np.inf
            order = np.argsort(-relevance, kind="stable")[:count]
            return ends[order[np.isfinite(relevance[order])]], ends

        likely = np.argsort(-prior, kind="stable")[: budget.answers]
        known = np.concatenate([seeds, self._answer_ids[likely]])
        pull = np.array([2.0 * named.get(id_, 0) ** 2 + seen.get(id_, 0) for id_ in seeds.tolist()])
        pull = pull / np.sqrt(graph.degrees(seeds) + 4)
        near, adjacent = best(graph.around(seeds, _FACTS_A_SEED), pull, known, budget.one_hop)
        bridges = near[:_BRIDGES]
        onward = graph.around(bridges, _FACTS_A_BRIDGE)
        far, _ = best(onward, np.ones(len(bridges)), np.concatenate([known, adjacent]), budget.two_hops)

        nodes = _Nodes()
        nodes.add(proposed, self._find(proposed).tolist())
        nodes.add([self._prior.answers[at] for at in likely], self._answer_ids[likely].tolist())
        terms = np.concatenate([seeds, near, far])
        nodes.add(graph.labels(terms).to_pylist(), terms.tolist())
        mediums = {}
        for entity, hits in zip(scene.entities, mentioned, strict=True):
            linked = [nodes.of_term[hit.id] for hit in sorted(hits, key=lambda h: (h.start - h.stop, -h.stop)) if hit.id in seen]
            mediums[entity] = (linked or nodes.add([entity], [0]))[0]

        ids, numbers = np.array(list(nodes.of_term), np.uint64), np.array(list(nodes.of_term.values()), np.int64)
        features = np.zeros((len(nodes.texts), len(Feature)), np.float32)
        shown = np.array([*map(nodes.of_term.get, seen), *mediums.values()], np.int64)
        np.maximum.at(features[:, Feature.SEEN], shown, [*seen.values(), *salience])
        features[[nodes.of_term[id_] for id_ in named], Feature.NAMED] = 1
        features[numbers[np.isin(ids, adjacent)], Feature.ONE_HOP] = 1
        features[numbers[np.isin(ids, far)], Feature.TWO_HOPS] = 1
        np.maximum.at(features[:, Feature.DEGREE], numbers, np.log1p(graph.degrees(ids)) / 8)
        places = np.array([self._prior.index.get(key, -1) for key in nodes.numbers], np.int64)
        features[places >= 0, Feature.PRIOR] = _scaled(prior[places[places >= 0]])

        edges = graph.between(ids)
        order = np.argsort(ids)
        heads, tails = (numbers[order[ids[order].searchsorted(ends)]] for ends in (edges.head, edges.tail))
        kept = self._best_facts(heads, tails, features, _overlap(pa.array(nodes.texts, pa.string()), question))
        edges = edges[kept]
        relations = [graph.relations[number] for number in edges.relation.tolist()]
        matches = np.zeros((len(kept), MATCHES), np.float32)
        return ConceptGraph(
            nodes.texts, features, heads[kept], tails[kept], relations, edges.weight, matches, edges.ref, graph.facts, mediums
        )

    def _prior_of(self, ids: np.ndarray, prior: np.ndarray) -> np.ndarray:
        if not len(prior):
            return np.zeros(len(ids))
        places = self._answer_ids.searchsorted(ids, sorter=self._answer_order)
        answers = self._answer_order[np.minimum(places, len(prior) - 1)]
        return np.where(self._answer_ids[answers] == ids, _scaled(prior[answers]), 0)

    def _best_facts(self, heads: np.ndarray, tails: np.ndarray, features: np.ndarray, overlap: np.ndarray) -> np.ndarray:
        """Facts that tie a plausible answer to what is asked or seen. Hubs yield to rarer terms."""
        ground = np.maximum(features[:, Feature.NAMED], overlap) * 1.5 + features[:, Feature.SEEN]
        ground = (ground + 0.1 * features[:, Feature.ONE_HOP]) * (1.5 - np.minimum(features[:, Feature.DEGREE], 1.2))
        answer = features[:, Feature.PRIOR] + features[:, Feature.SEEN] / 2 + 2 * features[:, Feature.TWO_HOPS] + 0.4
        relevance = np.maximum(ground[heads] * answer[tails], ground[tails] * answer[heads]) * (heads != tails)
        order = np.argsort(-relevance, kind="stable")[: self._budget.facts]
        return order[relevance[order] > 0.1]


def _overlap(labels: pa.Array, question: str) -> np.ndarray:
    """How much of each label the question holds, from 0 to 1; more words count for more."""
    asked = pa.array([form[:_PREFIX] for word in content_words(question) for form in (word, lemma(word))], pa.string())
    split = pc.utf8_split_whitespace(pc.utf8_lower(labels))
    flat, owners = pc.list_flatten(split), pc.list_parent_indices(split).to_numpy()
    content = ~pc.is_in(flat, _STOP_WORDS).to_numpy(zero_copy_only=False)
    shared = pc.is_in(pc.utf8_slice_codeunits(flat, 0, _PREFIX), asked).to_numpy(zero_copy_only=False) & content
    return np.bincount(owners, shared, len(labels)) / (np.bincount(owners, content, len(labels)) + 0.5)
