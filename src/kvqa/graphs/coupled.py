"""A question's two graphs, joined at their mediums (MAIL, section 3.2)."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntEnum, auto

import numpy as np

from kvqa.graphs.facts import Fact
from kvqa.graphs.scene import Proposal, SceneGraph


class Feature(IntEnum):
    """The columns of `ConceptGraph.features`. They say how a node came into the graph, never from which source."""

    SEEN = 0
    """How early the scene lists it, in (0, 1]."""
    NAMED = auto()
    """The question names it."""
    PRIOR = auto()
    """The answer prior's log-probability, scaled to about [0, 1]; 0 where it has no opinion."""
    ONE_HOP = auto()
    TWO_HOPS = auto()
    DEGREE = auto()


PRIOR_RANGE = 12
"""How many nats of the prior `Feature.PRIOR` spans."""


@dataclass(frozen=True)
class ConceptGraph:
    """N candidate answers, and M facts between them."""

    nodes: Sequence[str]
    features: np.ndarray
    """[N, len(Feature)]."""
    heads: np.ndarray
    tails: np.ndarray
    relations: Sequence[str]
    weights: np.ndarray
    relevance: np.ndarray
    """[2, M]: the log-probability, by the fact ranker, that a fact leads to the answer at its head, and at its tail."""
    refs: np.ndarray
    """What `cite` takes."""
    cite: Callable[[Sequence[int]], list[Fact]]
    mediums: Mapping[str, int] = field(default_factory=dict)
    """Scene entities, to their nodes here."""


@dataclass(frozen=True)
class CoupledGraphs:
    question: str
    scene: SceneGraph
    concepts: ConceptGraph
    proposals: tuple[Proposal, ...] = ()
    """Each is a node of `concepts`, the one with the same `answer_key`."""
    negated: bool = False
    """Whether the question asks for what is not so."""
