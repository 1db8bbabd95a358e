"""What a question and its scene are about, in a graph's terms, and how other terms compare with that."""

from collections.abc import Callable, Sequence
from copy import copy

import numpy as np

from kvqa.graphs.scene import SceneGraph, salience
from kvqa.knowledge.arrays.sorted_arrays import locate
from kvqa.knowledge.graph import Edges, Graph
from kvqa.retrieval.linking import Link, link
from kvqa.retrieval.pieces import TermIndex, word_pieces
from kvqa.retrieval.ranker import TermSignal
from kvqa.text.words import STOP_WORDS, lemma, words

# They make a sentence a question about a photo, so the graph's terms of these names are not what it asks about.
_FRAME_WORDS = frozenset(
    {"object", "thing", "item", "use", "find", "found", "belong", "visible", "show", "see", "tell"}
)
# Of the scene's terms, and of the question's. It bounds the work on a long question or a detector's long list.
_MOST_SEEDS = 30
QUESTION_PIECES = 16
# The logarithm of a large hub's degree, about 3,000.
_HUB_LOG_DEGREE = 8
# Terms that share words with the question without being in it, such as "cutting paper" for "cut".
_SHARING = 24
# The heaviest facts that are read at a term, in each direction. They bound the work at a hub such as "person".
_FACTS_A_SEED = 100
_FACTS_A_SHARER = 20


class Topic:
    """`prior` gives terms' scaled answer priors, and `rarity` each word piece's weight in a question."""

    def __init__(
        self,
        graph: Graph,
        index: TermIndex,
        rarity: np.ndarray,
        question: str,
        scene: SceneGraph,
        prior: Callable[[np.ndarray], np.ndarray],
    ) -> None:
        self.question, self.scene, self._graph, self._index, self._prior = question, scene, graph, index, prior
        asked, *self.mentioned = link(graph, [question, *scene.entities], nested=True)
        self.seen = _seen_terms(self.mentioned)
        """The terms in the scene's entities, each with the salience of the first entity that holds it."""
        self.named = _named_terms(question, asked)
        """The terms in the question, each with its number of words."""
        pieces = word_pieces()
        self._asked = np.setdiff1d(pieces.of([question], QUESTION_PIECES), [0]).astype(int)
        self._weights = rarity[self._asked]
        shown = pieces.of(scene.entities[:_MOST_SEEDS])
        self._shown, first = np.unique(shown, return_index=True)
        self._saliences = salience(len(shown))[first // shown.shape[1]].astype(np.float32)
        self._vectors = pieces.vectors[np.concatenate([self._asked, self._shown])]

    def favouring(self, answer: np.uint64) -> "Topic":
        """The same, with that term as likely an answer as any."""
        other = copy(self)
        other._prior = lambda ids: np.where(ids == answer, (scaled := self._prior(ids)).max(), scaled)
        return other

    def facts(self, likely: np.ndarray) -> Edges:
        """The facts worth ranking: at what is seen or asked, and among those terms and the `likely` answers."""
        seeds = np.array(list(self.named | self.seen), np.uint64)
        sharing = self._index.sharing(self._asked, self._weights, _SHARING)
        parts = [
            self._graph.around(seeds, _FACTS_A_SEED),
            self._graph.around(sharing, _FACTS_A_SHARER),
            self._graph.between(np.concatenate([seeds, sharing, likely])),
        ]
        return Edges.joined(parts).distinct()

    def signals(self, edges: Edges) -> np.ndarray:
        """[2M, SIGNALS] for M facts: with the heads as the answers, and then the tails."""
        ids, ends = np.unique(np.concatenate([edges.head, edges.tail]), return_inverse=True)
        others, terms = np.roll(ends, len(edges)), self.describe(ids)
        terms[:, TermSignal.TIES_TO_SCENE] = np.log1p(np.bincount(ends, terms[others, TermSignal.SEEN], len(ids)))
        np.maximum.at(terms[:, TermSignal.BEST_TIE_TO_SCENE], ends, terms[others, TermSignal.SEEN])
        np.maximum.at(terms[:, TermSignal.BEST_TIE_TO_QUESTION], ends, terms[others, TermSignal.COVERS])
        weights = np.tile(np.log1p(np.clip(edges.weight, 0, 8)), 2)[:, None]
        return np.concatenate([terms.take(ends, 0), terms.take(others, 0), weights], 1)

    def describe(self, ids: np.ndarray) -> np.ndarray:
        """[len(ids), len(TermSignal)] for sorted ids, without the signals that come from facts."""
        terms = np.zeros((len(ids), len(TermSignal)), np.float32)
        if not len(ids):
            return terms
        for signal, values in ((TermSignal.SEEN, self.seen), (TermSignal.NAMED, self.named)):
            found, places = locate(ids, np.array(list(values), np.uint64))
            terms[places, signal] = np.array(list(values.values()))[found]
        terms[:, TermSignal.NAMED] = np.sqrt(terms[:, TermSignal.NAMED]) / 2
        terms[:, TermSignal.PRIOR] = self._prior(ids)
        terms[:, TermSignal.DEGREE] = scaled_degrees(self._graph, ids)

        held = self._index.pieces(ids).T
        distinct = np.flatnonzero(np.bincount(held.ravel()))
        place, count = distinct.searchsorted(held), np.maximum((held > 0).sum(0), 1)
        # Squared, so that the faint likeness of any two words counts for nothing.
        likeness = np.maximum(word_pieces().vectors[distinct] @ self._vectors.T, 0) ** 2
        asked, shown = likeness[:, : len(self._asked)], likeness[:, len(self._asked) :]
        nearest, covered = asked.max(1, initial=0)[place], asked.take(place, 0).max(0)
        in_scene = (shown * self._saliences).max(1, initial=0)[place]
        terms[:, TermSignal.LENGTH] = count / len(held)
        terms[:, TermSignal.ASKED] = nearest.sum(0) / count
        terms[:, TermSignal.ASKED_EXACTLY] = (nearest > 0.99).sum(0) / count
        terms[:, TermSignal.COVERS] = covered @ self._weights / max(self._weights.sum(), 1e-6)
        terms[:, TermSignal.COVERS_EXACTLY] = (covered > 0.99) @ self._weights / 2
        terms[:, TermSignal.LIKE_SCENE] = in_scene.sum(0) / count
        terms[:, TermSignal.HOLDS_SEEN] = in_scene.max(0)
        return terms


def scaled_degrees(graph: Graph, ids: np.ndarray) -> np.ndarray:
    return np.log1p(graph.degrees(ids)) / _HUB_LOG_DEGREE


def _seen_terms(mentioned: Sequence[Sequence[Link]]) -> dict[int, float]:
    saliences = salience(len(mentioned))
    seen = {hit.id: saliences[at] for at, hits in reversed(list(enumerate(mentioned))) for hit in hits}
    return dict(sorted(seen.items(), key=lambda item: -item[1])[:_MOST_SEEDS])


def _named_terms(question: str, hits: Sequence[Link]) -> dict[int, float]:
    said = [lemma(word) for word in words(question)]
    topical = [hit for hit in hits if set(said[hit.start : hit.stop]) - _FRAME_WORDS - STOP_WORDS]
    return {hit.id: hit.stop - hit.start for hit in topical[:_MOST_SEEDS]}
