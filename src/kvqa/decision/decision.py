"""The outcome of a question, as plain values."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Literal

from kvqa.graphs.facts import Fact
from kvqa.graphs.scene import SceneGraph

MOST_CANDIDATES = 5
QUERY = "query"
"""The `module` of a step that says, in its `base_query`, how a question on the user's own knowledge was read."""


@dataclass(frozen=True)
class Candidate:
    answer: str
    confidence: float


@dataclass(frozen=True)
class Identity:
    """One of the user's records. Its `origin`, like `stock.csv:14`, can be given as `about`, even among namesakes."""

    name: str
    origin: str
    probability: float


def best_candidates(ranked: Sequence[tuple[str, float]]) -> tuple[Candidate, ...]:
    return tuple(Candidate(text, round(float(score), 4)) for text, score in ranked[:MOST_CANDIDATES])


@dataclass(frozen=True)
class Step:
    """A `QUERY`, or one step of NSM or XNM: its queries, and what it attended to, strongest first."""

    module: str
    base_query: str
    visual_query: str
    external_query: str
    nodes: tuple[str, ...]
    facts: tuple[Fact, ...]


@dataclass(frozen=True)
class Decision:
    """An answer with the facts behind it. `answer` is None, with a `reason`, when the question is declined."""

    question: str
    answer: str | None
    confidence: float
    source: Literal["knowledge", "scene", "model"]
    candidates: tuple[Candidate, ...]
    evidence: tuple[Fact, ...]
    """The attended path to the answer first, then other facts that it leaned on."""
    scene: SceneGraph
    reason: str | None = None
    calibrated: bool = False
    """Whether `confidence` was fitted for these models and this kind of knowledge."""
    recognised: tuple[Candidate, ...] = ()
    """The user's entities that the photo may show, lookalikes included."""
    things: tuple[Identity, ...] = ()
    """The records that the question is or may be about, pictured or named, the likeliest first."""
    mediums: tuple[str, ...] = ()
    """Entities that the scene graph and the concept graph share."""
    context: tuple[Fact, ...] = ()
    """Facts of the concept graph around the candidates, for drawing it."""
    steps: tuple[Step, ...] = ()
    considered: tuple[str, ...] = field(default=(), repr=False)
    """Every candidate that was scored; the best of them is the method's ceiling."""

    def to_dict(self) -> dict[str, Any]:
        """The answer as JSON-ready values."""
        values = asdict(replace(self, considered=()))
        del values["considered"]
        return json.loads(json.dumps(values))
