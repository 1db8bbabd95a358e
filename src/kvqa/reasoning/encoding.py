"""A question's coupled graphs as arrays, with what can be read off the texts before any reasoning.

Trained weights depend on the order and the scale of the columns.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum, auto

import numpy as np

from kvqa.graphs.coupled import PRIOR_RANGE, CoupledGraphs, Feature
from kvqa.graphs.scene import salience
from kvqa.models.encoders import TextEncoder
from kvqa.text.words import STOP_WORDS, answer_key, denies, spoken, words


class NodeFeature(IntEnum):
    """The columns of `EncodedGraph.features` that follow `Feature`'s."""

    LIKE_QUESTION = len(Feature)
    """The cosine of its text with the question."""
    LIKE_WORD = auto()
    """The cosine with the question's nearest word."""
    WORDS_ASKED = auto()
    """The share of its words that the question holds."""
    BEST_AFFIRMED = auto()
    """The mean of those three, for the best neighbour across a fact that affirms."""
    BEST_DENIED = auto()
    """The same across a fact that denies, such as `NotCapableOf`."""
    LIKE_SCENE = auto()
    """The cosine with the scene's nearest entity."""
    NEGATED = auto()
    """Whether the question is negated."""
    SUPPORT = auto()
    """The fact ranker's probability that it is the answer, summed over its facts, as a square root."""
    LOG_SUPPORT = auto()
    """The same as a logarithm, scaled as the prior is."""


class EdgeFeature(IntEnum):
    """The columns of `EncodedGraph.edge_features`. Each group of three is measured as a node's first three are."""

    RELATION_LIKE_QUESTION = 0
    RELATION_LIKE_WORD = auto()
    RELATION_WORDS_ASKED = auto()
    MARGIN_LIKE_QUESTION = auto()
    """The relation's, less that of the graph's best relation."""
    MARGIN_LIKE_WORD = auto()
    MARGIN_WORDS_ASKED = auto()
    HEAD_LIKE_QUESTION = auto()
    HEAD_LIKE_WORD = auto()
    HEAD_WORDS_ASKED = auto()
    TAIL_LIKE_QUESTION = auto()
    TAIL_LIKE_WORD = auto()
    TAIL_WORDS_ASKED = auto()
    DENIES = auto()
    AGREES = auto()
    """1 if the fact denies just when the question is negated, or else -1."""
    LOG_WEIGHT = auto()
    LEADS_TO_HEAD = auto()
    """The fact ranker's log-probability that it leads to the answer there, scaled as the prior is."""
    LEADS_TO_TAIL = auto()


NODE_FEATURES = len(Feature) + len(NodeFeature)
EDGE_FEATURES = len(EdgeFeature)
_LIKENESS = [NodeFeature.LIKE_QUESTION, NodeFeature.LIKE_WORD, NodeFeature.WORDS_ASKED]
_RELATION, _MARGIN, _HEAD, _TAIL = (
    [EdgeFeature[f"{part}_{measure.name}"] for measure in _LIKENESS] for part in ("RELATION", "MARGIN", "HEAD", "TAIL")
)

# Bounds the recurrent networks' work. The benchmarks' questions are nearly all shorter.
_MOST_WORDS = 24
# Cosines with a whole question, and margins, are small. This brings them to the range of the other columns.
_STRETCH = 2
# Added to a text's number of words, so that two of two asked count for more than one of one.
_WORDS_SMOOTHING = 0.2


@dataclass(frozen=True)
class EncodedGraph:
    """N nodes and M facts. Texts stay texts until a batch is made, so that a training set fits in memory."""

    nodes: Sequence[str]
    features: np.ndarray
    """[N, NODE_FEATURES]."""
    heads: np.ndarray
    tails: np.ndarray
    relations: Sequence[str]
    edge_features: np.ndarray
    """[M, EDGE_FEATURES]."""


@dataclass(frozen=True)
class Encoded:
    question: str
    words: Sequence[str]
    scene: EncodedGraph
    concepts: EncodedGraph
    mediums: np.ndarray
    """[2, K]: rows of the scene graph, and of the concept graph."""


class _GraphEncoder:
    """Compares graphs with one question and its scene."""

    def __init__(self, encoder: TextEncoder, graphs: CoupledGraphs, asked: Sequence[str]) -> None:
        content = [word for word in asked if word not in STOP_WORDS] or [graphs.question]
        self._encoder, self._lemmas = encoder, {answer_key(word) for word in content}
        self._asked = encoder([graphs.question, *content]).astype(np.float32)
        self._seen = encoder(graphs.scene.entities).astype(np.float32)
        self._negated = graphs.negated

    def __call__(
        self,
        nodes: Sequence[str],
        given: np.ndarray,
        heads: np.ndarray,
        tails: np.ndarray,
        relations: Sequence[str],
        weights: np.ndarray,
        relevance: np.ndarray,
    ) -> EncodedGraph:
        """given: [N, len(Feature)]; the next four: [M]; relevance: [2, M]."""
        numbers: dict[str, int] = {}
        relation = np.array([numbers.setdefault(name, len(numbers)) for name in relations], np.int64)
        names = [spoken(name) for name in numbers]
        likeness, fit = self._likeness(nodes), self._likeness(names)[relation]
        denying = np.array([denies(name) for name in names], bool)[relation]

        edges = np.zeros((len(relation), EDGE_FEATURES), np.float16)
        edges[:, _RELATION], edges[:, _MARGIN] = fit, _STRETCH * (fit - fit.max(0, initial=0))
        edges[:, _HEAD], edges[:, _TAIL] = likeness[heads], likeness[tails]
        edges[:, EdgeFeature.DENIES] = denying
        edges[:, EdgeFeature.AGREES] = np.where(denying == self._negated, 1, -1)
        edges[:, EdgeFeature.LOG_WEIGHT] = np.log1p(weights)
        edges[:, EdgeFeature.LEADS_TO_HEAD :] = np.maximum(1 + relevance.T / PRIOR_RANGE, 0)

        features = np.pad(given, [(0, 0), (0, len(NodeFeature))])
        features[:, _LIKENESS] = likeness
        best = np.where(denying, NodeFeature.BEST_DENIED, NodeFeature.BEST_AFFIRMED)
        for near, far in ((heads, tails), (tails, heads)):
            np.maximum.at(features, (near, best), likeness[far].mean(1))
        features[:, NodeFeature.LIKE_SCENE] = (self._encoder(nodes).astype(np.float32) @ self._seen.T).max(1, initial=0)
        features[:, NodeFeature.NEGATED] = self._negated
        support = np.bincount(np.concatenate([heads, tails]), np.exp(relevance).ravel(), len(nodes))
        features[:, NodeFeature.SUPPORT] = np.sqrt(support)
        features[:, NodeFeature.LOG_SUPPORT] = np.maximum(1 + np.log(support + 1e-9) / PRIOR_RANGE, 0)
        return EncodedGraph(nodes, features.astype(np.float16), heads, tails, [names[at] for at in relation], edges)

    def _likeness(self, texts: Sequence[str]) -> np.ndarray:
        """[len(texts), 3]: the columns `_LIKENESS`."""
        cosines = self._encoder(texts).astype(np.float32) @ self._asked.T
        keys = [[word for word in answer_key(text).split() if word not in STOP_WORDS] for text in texts]
        shared = [sum(word in self._lemmas for word in key) / (len(key) + _WORDS_SMOOTHING) for key in keys]
        return np.stack([_STRETCH * cosines[:, 0], cosines[:, 1:].max(1), shared], 1, dtype=np.float32)


def encode(graphs: CoupledGraphs, encoder: TextEncoder) -> Encoded:
    scene, concepts = graphs.scene, graphs.concepts
    asked = words(graphs.question)[:_MOST_WORDS] or [graphs.question]
    ends = (end for triple in scene.triples for end in (triple.head, triple.tail))
    names = list(dict.fromkeys([*scene.entities, *ends])) or ["scene"]
    encoder([*asked, *names, *concepts.nodes])  # One call embeds all that is new.
    encode_graph = _GraphEncoder(encoder, graphs, asked)
    rows = {name: row for row, name in enumerate(names)}
    given = np.zeros((len(names), len(Feature)), np.float32)
    given[: len(scene.entities), Feature.SEEN] = salience(len(scene.entities))
    heads = np.array([rows[triple.head] for triple in scene.triples], np.int64)
    tails = np.array([rows[triple.tail] for triple in scene.triples], np.int64)
    # The exchange is one to one: of two entities that link to one concept, the first is its medium.
    mediums = {node: rows[entity] for entity, node in reversed(list(concepts.mediums.items()))}
    stated, unranked = [triple.relation for triple in scene.triples], np.full((2, len(heads)), -np.inf)
    facts = concepts.heads, concepts.tails, concepts.relations, concepts.weights, concepts.relevance
    return Encoded(
        graphs.question,
        asked,
        encode_graph(names, given, heads, tails, stated, np.ones(len(heads)), unranked),
        encode_graph(concepts.nodes, concepts.features, *facts),
        np.array([list(mediums.values()), list(mediums)], np.int64),
    )
