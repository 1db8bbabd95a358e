"""A question's coupled graphs as arrays, with what can be read off the texts before any reasoning."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from kvqa.graphs.coupled import MATCHES, CoupledGraphs, Feature
from kvqa.models.encoders import TextEncoder
from kvqa.text.words import STOP_WORDS, answer_key, is_negated, spoken, words

_LIKENESSES, _MOST_WORDS = 3, 24
_FITS = _LIKENESSES + MATCHES
NODE_FEATURES = len(Feature) + _LIKENESSES + 4
EDGE_FEATURES = 2 * _FITS + 2 * _LIKENESSES + 4
_NEGATED, _DENIES = NODE_FEATURES - 1, EDGE_FEATURES - 4


@dataclass(frozen=True)
class EncodedGraph:
    """N nodes and M facts. Texts stay texts until a batch is made, so that a training set fits in memory."""

    nodes: Sequence[str]
    features: np.ndarray
    """[N, NODE_FEATURES]; the first columns are `Feature`'s."""
    heads: np.ndarray
    tails: np.ndarray
    relations: Sequence[str]
    edge_features: np.ndarray
    """[M, EDGE_FEATURES]."""

    def fit(self, node: int) -> np.ndarray:
        """[M]: for the facts at a node, how like the question their relation and their other end are."""
        ends = self.edge_features[:, 2 * _FITS :][:, : 2 * _LIKENESSES].reshape(-1, 2, _LIKENESSES).mean(2)
        return self.edge_features[:, :_LIKENESSES].mean(1) + np.where(self.heads == node, ends[:, 1], ends[:, 0])

    def bears(self, node: int) -> np.ndarray:
        """[M]: which facts at a node bear on the question.

        Their other end is asked about; or it is prominent in the photo, and it and the relation are like the question.
        """
        other = self.features[np.where(self.heads == node, self.tails, self.heads)]
        like, _, shared = other[:, len(Feature) :][:, :_LIKENESSES].T
        asked = (other[:, Feature.NAMED] > 0) | (shared > 0.4)
        shown = (other[:, Feature.SEEN] >= 0.75) & (like + self.edge_features[:, 0] >= 0.9)
        return (asked | shown) & (self.edge_features[:, _DENIES] <= self.features[node, _NEGATED])


@dataclass(frozen=True)
class Encoded:
    question: str
    words: Sequence[str]
    scene: EncodedGraph
    concepts: EncodedGraph
    mediums: np.ndarray
    """[2, K]: rows of the scene graph, and of the concept graph."""


class _Reader:
    """Compares texts with one question."""

    def __init__(self, encoder: TextEncoder, question: str, asked: Sequence[str], seen: Sequence[str]) -> None:
        content = [word for word in asked if word not in STOP_WORDS] or [question]
        self._encoder, self._lemmas = encoder, {answer_key(word) for word in content}
        self._asked = encoder([question, *content]).astype(np.float32)
        self._seen = encoder(seen).astype(np.float32)
        self.negated = is_negated(question)

    def likeness(self, texts: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
        """[N, 3]: cosines with the question and its nearest word, share of words asked; [N]: cosine with the scene."""
        vectors = self._encoder(texts).astype(np.float32)
        cosines = vectors @ self._asked.T
        keys = [[word for word in answer_key(text).split() if word not in STOP_WORDS] for text in texts]
        shared = [sum(word in self._lemmas for word in key) / (len(key) + 0.2) for key in keys]
        scene = (vectors @ self._seen.T).max(1, initial=0)
        return np.stack([2 * cosines[:, 0], cosines[:, 1:].max(1), shared], 1, dtype=np.float32), scene

    def encode(
        self,
        nodes: Sequence[str],
        given: np.ndarray,
        ends: tuple[np.ndarray, np.ndarray],
        relations: Sequence[str],
        weights: np.ndarray,
        matches: np.ndarray,
    ) -> EncodedGraph:
        heads, tails = ends
        likeness, in_scene = self.likeness(nodes)
        names = list(dict.fromkeys(relations))
        place = {name: number for number, name in enumerate(names)}
        which = np.array([place[relation] for relation in relations], np.int64)
        spoken_names = [spoken(name) for name in names]
        fits = np.concatenate([self.likeness(spoken_names)[0][which], 2 * matches], 1)
        matched = np.abs(matches).sum(1) > 0
        best = np.where(matched[:, None], fits, -9).max(0, initial=-9) if matched.any() else fits.max(0, initial=0)
        behind = 2 * (fits - best) * (matched | ~matched.any())[:, None]
        denies = np.array([is_negated(name) for name in spoken_names], np.float32)[which]
        flags = [denies, np.where(denies == self.negated, 1, -1), np.log1p(weights), matched]
        edge_features = np.column_stack([fits, behind, likeness[heads], likeness[tails], *flags])

        # How well the best of a node's facts fits the question, if that fact affirms and if it denies.
        reach = np.zeros((len(nodes), 2), np.float32)
        for near, far in ((heads, tails), (tails, heads)):
            np.maximum.at(reach, (near, denies.astype(np.int64)), likeness[far].mean(1))
        features = np.column_stack([given, likeness, reach, in_scene, np.full(len(nodes), self.negated)])
        relations = [spoken_names[number] for number in which.tolist()]
        return EncodedGraph(
            nodes, features.astype(np.float16), heads, tails, relations, edge_features.astype(np.float16)
        )


def encode(graphs: CoupledGraphs, encoder: TextEncoder) -> Encoded:
    scene, concepts = graphs.scene, graphs.concepts
    asked = words(graphs.question)[:_MOST_WORDS] or [graphs.question]
    names = list(dict.fromkeys([*scene.entities, *(end for triple in scene.triples for end in triple[::2])])) or [
        "scene"
    ]
    encoder([*asked, *names, *concepts.nodes])  # One call embeds all that is new.
    reader = _Reader(encoder, graphs.question, asked, scene.entities)
    rows = {name: row for row, name in enumerate(names)}
    given = np.zeros((len(names), len(Feature)), np.float32)
    given[: len(scene.entities), Feature.SEEN] = 1 / (1 + np.arange(len(scene.entities)) / 8)
    heads, tails = (np.array([rows[triple[end]] for triple in scene.triples], np.int64) for end in (0, 2))
    relations, count = [triple.relation for triple in scene.triples], len(scene.triples)
    # The exchange is one to one: of two entities that link to one concept, the first is its medium.
    mediums = {node: rows[entity] for entity, node in reversed(list(concepts.mediums.items()))}
    return Encoded(
        graphs.question,
        asked,
        reader.encode(names, given, (heads, tails), relations, np.ones(count), np.zeros((count, MATCHES))),
        reader.encode(
            concepts.nodes,
            concepts.features,
            (concepts.heads, concepts.tails),
            concepts.relations,
            concepts.weights,
            concepts.matches,
        ),
        np.array([list(mediums.values()), list(mediums)], np.int64),
    )
