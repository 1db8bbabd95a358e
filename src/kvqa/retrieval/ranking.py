"""Putting a graph's facts in order for a question: all by the ranker, and the first again by the reranker."""

from typing import NamedTuple

import numpy as np
import torch
from scipy.special import logsumexp

from kvqa.knowledge.graph import Edges, Graph
from kvqa.models.encoders import text_encoder
from kvqa.retrieval.ranker import FactRanker
from kvqa.retrieval.reranker import SHORTLIST, Shortlist, shortlist_signals, shortlist_texts
from kvqa.retrieval.topic import Topic
from kvqa.text.words import spoken

# So that the facts at one likely answer leave room for those at others: in a graph, and in a shortlist.
_FACTS_AN_ANSWER = 4
_LISTED_AN_ANSWER = 8


def _best(relevance: np.ndarray, answers: np.ndarray, count: int, each: int) -> np.ndarray:
    """The places of the most relevant, best first, and at most `each` for one answer."""
    order = np.argsort(-relevance, kind="stable")[: 8 * count]
    together = np.argsort(own := answers[order], kind="stable")
    earlier = np.arange(len(order)) - own[together].searchsorted(own[together])
    return order[np.sort(together[earlier < each])[:count]]


class Ranked(NamedTuple):
    """M facts, and the log-probability that each leads to the answer: [2, M], for its head and for its tail."""

    edges: Edges
    relevance: np.ndarray

    def only(self, which: np.ndarray) -> "Ranked":
        return Ranked(self.edges[which], self.relevance[:, which])

    @property
    def answers(self) -> np.ndarray:
        """The end of each fact that is the likelier answer."""
        return np.where(self.relevance[0] > self.relevance[1], self.edges.head, self.edges.tail)

    def best(self, count: int) -> "Ranked":
        return self.only(_best(self.relevance.max(0), self.answers, count, _FACTS_AN_ANSWER))


class Listed(NamedTuple):
    """The K facts that are read again."""

    places: np.ndarray
    """In a flattened `Ranked.relevance`."""
    facts: list[tuple[str, str, str]]
    """The relation, the answer and the other end."""
    signals: np.ndarray


class Ranking:
    def __init__(self, graph: Graph, ranker: FactRanker) -> None:
        self._graph, self._ranker = graph, ranker
        self._relations = text_encoder()([spoken(relation) for relation in graph.relations]).astype(np.float32)

    def rank(self, topic: Topic, edges: Edges, signals: np.ndarray | None = None) -> Ranked:
        if not len(edges):
            return Ranked(edges, np.zeros((2, 0), np.float32))
        question = text_encoder()([topic.question])[0].astype(np.float32)
        used, relation = np.unique(edges.relation, return_inverse=True)
        turned = np.concatenate([2 * relation, 2 * relation + 1])
        signals = topic.signals(edges) if signals is None else signals
        return Ranked(edges, self._ranker.rank(signals, turned, self._relations[used], question).reshape(2, -1))

    def shortlist(self, topic: Topic, edges: Edges, answer: np.uint64 | None = None) -> tuple[Ranked, Listed]:
        """There must be some facts. The best that lead to the `answer` are listed, however they rank."""
        ranked = self.rank(topic, edges, signals := topic.signals(edges))
        ends, relevance = np.concatenate([edges.head, edges.tail]), ranked.relevance.ravel()
        places = _best(relevance, ends, SHORTLIST, _LISTED_AN_ANSWER)
        own = np.flatnonzero(ends == answer)
        places = np.union1d(places, own[np.argsort(-relevance[own])[: 2 * _LISTED_AN_ANSWER]])
        answers, others = (self._graph.labels(end[places]).to_pylist() for end in (ends, np.roll(ends, len(edges))))
        relations = [self._graph.relations[number] for number in edges.relation[places % len(edges)].tolist()]
        facts = list(zip(relations, answers, others, strict=True))
        return ranked, Listed(places, facts, shortlist_signals(topic.question, topic.scene, signals[places], facts))

    def rank_twice(self, topic: Topic, edges: Edges, answer: np.uint64 | None = None) -> tuple[Ranked, Ranked]:
        """By the ranker; and by the reranker, which shares out the shortlist's probability anew and keeps it first."""
        if not len(edges):
            return self.rank(topic, edges), self.rank(topic, edges)
        ranked, (places, facts, signals) = self.shortlist(topic, edges, answer)
        vectors, first = (
            text_encoder()([topic.question, *shortlist_texts(facts)]).astype("f4"),
            ranked.relevance.ravel(),
        )
        parts = vectors[0], first[places], signals, vectors[1:].reshape(3, len(facts), -1), places >= len(edges)
        second = self._ranker.rerank(Shortlist(*map(torch.from_numpy, parts))) + logsumexp(first[places])
        relevance = first - max(np.delete(first, places).max(initial=-np.inf) - second.min(), 0)
        relevance[places] = second
        return ranked, Ranked(edges, relevance.reshape(2, -1))
