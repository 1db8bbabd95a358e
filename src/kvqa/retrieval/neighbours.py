"""Pruning the thousands of neighbours of a question's terms to the few that join its graph."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np

from kvqa.knowledge.graph import Graph
from kvqa.retrieval.relevance import Overlap

# The heaviest facts that are read at each seed, in each direction. It bounds the work at a hub such as "person".
_FACTS_A_SEED = 150
# The same at the few neighbours from which a second hop is taken.
_FACTS_A_BRIDGE = 24
# A fact's weight only breaks ties, since graphs weigh their facts on different scales.
_WEIGHT_COUNTS = 0.2
# Past this, more weight makes a fact no more useful.
_HIGHEST_WEIGHT = 4
# Several facts may lead to one neighbour, so this many facts are sorted for each neighbour wanted.
_FACTS_AN_END = 8


class Ranking(NamedTuple):
    """How much each signal counts in a fact's rank. The values are not fitted: they say what a ranking looks for.

    `kvqa eval` shows their effect as the candidate ceiling.
    """

    relation: float = 0
    """The cosine of its relation with the question."""
    overlap: float = 0
    """How much of the neighbour's name the question holds."""
    prior: float = 0
    """The neighbour's answer prior."""
    salience: float = 0
    """How early the scene lists the seed."""
    length: float = 0
    """How many of the question's words name the seed."""
    breadth: float = 0
    """The logarithm of the seed's number of facts. A hub's facts say little."""
    shared: float = 0
    """The logarithm of the number of facts that lead to the neighbour."""

    def scores(self, signals: Mapping[str, np.ndarray]) -> np.ndarray:
        return np.sum([weight * signals[name] for name, weight in self._asdict().items() if weight], 0)


# What the question says of something seen: "which of these is used for cutting?"
_DESCRIBED = Ranking(overlap=4, salience=1, relation=2, breadth=-0.1)
# What something seen has under the relation asked for: "what is this made of?"
_RELATED = Ranking(relation=8, salience=2, prior=2, breadth=-0.4, shared=0.3)
# What the question's own terms lead to: "what do bees make?"
_NAMED = Ranking(relation=4, prior=2, overlap=2, length=1, breadth=-0.5, shared=0.5)
# What the two best neighbours of each of those three lead to.
_ONWARD = Ranking(relation=4, prior=2, overlap=4)


class Neighbours(NamedTuple):
    near: np.ndarray
    """The terms kept at one hop."""
    far: np.ndarray
    """The terms kept at two hops."""
    adjacent: np.ndarray
    """All terms at one hop."""
    leading: np.ndarray
    """The facts that led to those kept."""


def best_neighbours(
    graph: Graph,
    seen: Mapping[int, float],
    named: Mapping[int, int],
    *,
    prior: Callable[[np.ndarray], np.ndarray],
    overlap: Overlap,
    fit: np.ndarray,
    one_hop: int,
    two_hops: int,
) -> Neighbours:
    """The seeds are the terms `seen`, with their salience, and those `named`, with their number of words.

    `prior` gives terms' answer priors, and `fit` each relation's cosine with the question.
    """
    seeds = np.array(list({**named, **seen}), np.uint64)
    edges = graph.around(seeds, _FACTS_A_SEED)
    ends = np.where(edges.outgoing, edges.tail, edges.head)
    adjacent, end = np.unique(ends, return_inverse=True)
    signals = {
        "relation": fit[edges.relation],
        "overlap": overlap(graph.labels(adjacent))[end],
        "prior": prior(adjacent)[end],
        "salience": np.array([seen.get(seed, 0) for seed in seeds.tolist()])[edges.anchor],
        "length": np.array([named.get(seed, 0) for seed in seeds.tolist()])[edges.anchor],
        "breadth": np.log1p(np.bincount(edges.anchor, minlength=len(seeds)))[edges.anchor],
        "shared": np.log(np.bincount(end, minlength=len(adjacent)))[end],
    }
    weight = _WEIGHT_COUNTS * np.log(np.minimum(edges.weight, _HIGHEST_WEIGHT) + 1e-3)
    new, from_scene = ~np.isin(ends, seeds), signals["salience"] > 0
    eligible = {_DESCRIBED: from_scene & (signals["overlap"] > 0), _RELATED: from_scene, _NAMED: signals["length"] > 0}
    share = one_hop // len(eligible)
    chosen = np.concatenate(
        [_best_ends(ends, ranking.scores(signals) + weight, own & new, share) for ranking, own in eligible.items()]
    )
    near = ends[chosen]

    bridges = np.concatenate([near[place::share][: len(eligible)] for place in (0, 1)])
    onward = graph.around(bridges, _FACTS_A_BRIDGE)
    beyond = np.where(onward.outgoing, onward.tail, onward.head)
    signals = {"relation": fit[onward.relation], "prior": prior(beyond), "overlap": overlap(graph.labels(beyond))}
    new = ~np.isin(beyond, np.concatenate([seeds, adjacent]))
    further = _best_ends(beyond, _ONWARD.scores(signals), new, two_hops)
    return Neighbours(near, beyond[further], adjacent, np.concatenate([edges.ref[chosen], onward.ref[further]]))


def _best_ends(ends: np.ndarray, scores: np.ndarray, eligible: np.ndarray, count: int) -> np.ndarray:
    """Of the eligible facts, the best one to each of the `count` best ends."""
    top, most = np.flatnonzero(eligible & np.isfinite(scores)), _FACTS_AN_END * count
    if len(top) > most:
        top = np.sort(top[np.argpartition(-scores[top], most)[:most]])
    top = top[np.argsort(-scores[top], kind="stable")]
    return top[np.sort(np.unique(ends[top], return_index=True)[1])[:count]]
