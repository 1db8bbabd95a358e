"""The concept graph over commonsense facts: linked entities, likely answers, and their best neighbours."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from kvqa.graphs.coupled import MATCHES, PRIOR_RANGE, ConceptGraph, Feature
from kvqa.graphs.scene import SceneGraph
from kvqa.knowledge.graph import Graph
from kvqa.models.encoders import TextEncoder
from kvqa.retrieval.linking import link
from kvqa.retrieval.prior import AnswerPrior
from kvqa.retrieval.relevance import FRAME_WORDS, Overlap, best_ends
from kvqa.text.words import STOP_WORDS, answer_key, lemma, spoken, words

_FACTS_A_SEED, _MOST_SEEDS, _FACTS_A_BRIDGE = 150, 40, 24


@dataclass(frozen=True)
class Budget:
    """How many likely answers, neighbours at one and two hops, and facts a graph keeps."""

    answers: int = 80
    one_hop: int = 72
    two_hops: int = 6
    facts: int = 240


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
        graph = self._graph
        prior = self._prior.rank(self._encoder, question, scene)
        likely = np.argsort(-prior, kind="stable")[: self._budget.answers]
        asked, *mentioned = link(graph, [question, *scene.entities], nested=True)
        salience = 1 / (1 + np.arange(len(scene.entities)) / 8)
        seen = {hit.id: salience[at] for at, hits in reversed(list(enumerate(mentioned))) for hit in hits}
        seen = dict(sorted(seen.items(), key=lambda item: -item[1])[:_MOST_SEEDS])
        said = [lemma(word) for word in words(question)]
        named = {
            hit.id: hit.stop - hit.start for hit in asked if set(said[hit.start : hit.stop]) - FRAME_WORDS - STOP_WORDS
        }
        named = dict(list(named.items())[:_MOST_SEEDS])
        overlap, fit = Overlap(question), self._relations @ self._encoder([question])[0].astype(np.float32)
        near, far, adjacent, leading = self._neighbours(seen, named, prior, overlap, fit)

        nodes = _Nodes()
        nodes.add(proposed, self._find(proposed).tolist())
        nodes.add([self._prior.answers[at] for at in likely], self._answer_ids[likely].tolist())
        terms = np.concatenate([np.array(list(named | seen), np.uint64), near, far])
        nodes.add(graph.labels(terms).to_pylist(), terms.tolist())
        mediums = {}
        for entity, hits in zip(scene.entities, mentioned, strict=True):
            longest = sorted(hits, key=lambda hit: (hit.start - hit.stop, -hit.stop))
            mediums[entity] = (
                [nodes.of_term[hit.id] for hit in longest if hit.id in seen] or nodes.add([entity], [0])
            )[0]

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

        edges, order = graph.between(ids), np.argsort(ids)
        heads, tails = (numbers[order[ids[order].searchsorted(ends)]] for ends in (edges.head, edges.tail))
        relevance = _fact_relevance(heads, tails, features, overlap(pa.array(nodes.texts, pa.string())))
        relevance = (relevance * np.exp(2 * fit[edges.relation]) + 10 * np.isin(edges.ref, leading)) * (heads != tails)
        # Of facts that say the same, the first stands for all.
        _, first, same = np.unique((edges.relation << 32) + (heads << 16) + tails, True, True)
        np.maximum.at(relevance, first[same], relevance.copy())
        kept = first[np.argsort(-relevance[first], kind="stable")[: self._budget.facts]]
        kept = kept[relevance[kept] > 0.1]
        return ConceptGraph(
            nodes=nodes.texts,
            features=features,
            heads=heads[kept],
            tails=tails[kept],
            relations=[graph.relations[number] for number in edges.relation[kept].tolist()],
            weights=edges.weight[kept],
            matches=np.zeros((len(kept), MATCHES), np.float32),
            refs=edges.ref[kept],
            cite=graph.facts,
            mediums=mediums,
        )

    def _neighbours(
        self, seen: dict[int, float], named: dict[int, int], prior: np.ndarray, overlap: Overlap, fit: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """The terms kept at one hop and at two, all terms at one hop, and the facts that led to those kept.

        One hop has three equal shares: what the question says of something seen, what something seen has under the
        relation asked for, and what the question's own terms lead to.
        """
        graph, share = self._graph, self._budget.one_hop // 3
        seeds = np.array(list(named | seen), np.uint64)
        edges = graph.around(seeds, _FACTS_A_SEED)
        ends = np.where(edges.outgoing, edges.tail, edges.head)
        adjacent, inverse = np.unique(ends, return_inverse=True)
        said, likely = overlap(graph.labels(adjacent))[inverse], self._prior_of(adjacent, prior)[inverse]
        breadth = np.log1p(np.bincount(edges.anchor, minlength=len(seeds)))[edges.anchor]
        salience, length = (np.array([of.get(id_, 0) for id_ in seeds.tolist()])[edges.anchor] for of in (seen, named))
        shared = np.log(np.bincount(inverse, minlength=len(adjacent)))[inverse]
        common = 0.2 * np.log(np.minimum(edges.weight, 4) + 1e-3) + np.where(np.isin(ends, seeds), -np.inf, 0)
        rankings = [
            np.where(
                (salience > 0) & (said > 0), 4 * said + salience + 2 * fit[edges.relation] - 0.1 * breadth, -np.inf
            ),
            np.where(
                salience > 0,
                8 * fit[edges.relation] + 2 * salience + 2 * likely - 0.4 * breadth + 0.3 * shared,
                -np.inf,
            ),
            np.where(
                length > 0,
                4 * fit[edges.relation] + 2 * likely + 2 * said + length - 0.5 * breadth + 0.5 * shared,
                -np.inf,
            ),
        ]
        chosen = np.concatenate([best_ends(ends, ranking + common, share) for ranking in rankings])
        near = ends[chosen]

        onward = graph.around(np.concatenate([near[::share][:3], near[1::share][:3]]), _FACTS_A_BRIDGE)
        beyond = np.where(onward.outgoing, onward.tail, onward.head)
        ranking = 4 * fit[onward.relation] + 2 * self._prior_of(beyond, prior) + 4 * overlap(graph.labels(beyond))
        new = ~np.isin(beyond, np.concatenate([seeds, adjacent]))
        further = best_ends(beyond, np.where(new, ranking, -np.inf), self._budget.two_hops)
        return near, beyond[further], adjacent, np.concatenate([edges.ref[chosen], onward.ref[further]])

    def _prior_of(self, ids: np.ndarray, prior: np.ndarray) -> np.ndarray:
        if not len(prior):
            return np.zeros(len(ids))
        places = self._answer_ids.searchsorted(ids, sorter=self._answer_order)
        answers = self._answer_order[np.minimum(places, len(prior) - 1)]
        return np.where(self._answer_ids[answers] == ids, _scaled(prior[answers]), 0)


def _fact_relevance(heads: np.ndarray, tails: np.ndarray, features: np.ndarray, overlap: np.ndarray) -> np.ndarray:
    """High for facts that tie a plausible answer to what is asked or seen. Hubs yield to rarer terms."""
    ground = np.maximum(features[:, Feature.NAMED], overlap) * 1.5 + features[:, Feature.SEEN]
    ground = (ground + 0.1 * features[:, Feature.ONE_HOP]) * (1.5 - np.minimum(features[:, Feature.DEGREE], 1.2))
    answer = features[:, Feature.PRIOR] + features[:, Feature.SEEN] / 2 + 0.4
    return np.maximum(ground[heads] * answer[tails], ground[tails] * answer[heads])
