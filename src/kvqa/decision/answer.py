"""What a question gets back."""

from dataclasses import asdict, dataclass
from typing import Any, Literal

from kvqa.graphs.facts import Fact
from kvqa.graphs.scene import SceneGraph


@dataclass(frozen=True)
class Candidate:
    answer: str
    confidence: float


@dataclass(frozen=True)
class Step:
    """One step of NSM or XNM: its queries, and what it attended to, strongest first."""

    module: str
    base_query: str
    visual_query: str
    external_query: str
    nodes: tuple[str, ...]
    facts: tuple[Fact, ...]


@dataclass(frozen=True)
class Answer:
    """An answer with the facts behind it. `answer` is None, with a `reason`, when the user's facts do not hold it."""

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
    """Whether `confidence` was fitted for this vision model and reasoner."""
    recognised: tuple[Candidate, ...] = ()
    """The user's entities that the photo may show, lookalikes included."""
    mediums: tuple[str, ...] = ()
    """Entities that the scene graph and the concept graph share."""
    context: tuple[Fact, ...] = ()
    """The most attended facts of the concept graph, for drawing it."""
    steps: tuple[Step, ...] = ()

    def to_dict(self) -> dict[str, Any]:
        """The answer as JSON-ready values."""
        return asdict(self)
