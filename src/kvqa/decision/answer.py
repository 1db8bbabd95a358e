"""What a question gets back."""

import json
from dataclasses import asdict, dataclass, field, replace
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
    """Facts of the concept graph around the candidates, for drawing it."""
    steps: tuple[Step, ...] = ()
    considered: tuple[str, ...] = field(default=(), repr=False)
    """Every candidate that was scored; the best of them is the method's ceiling."""

    def to_dict(self) -> dict[str, Any]:
        """The answer as JSON-ready values."""
        values = asdict(replace(self, considered=()))
        del values["considered"]
        return json.loads(json.dumps(values))

    def __str__(self) -> str:
        """The answer as the terminal shows it."""
        sure = f"confidence {self.confidence:.0%}" + ("" if self.calibrated else ", not calibrated")
        lines = [
            f"No answer. {self.reason}" if self.answer is None else f"{self.answer}  ({sure}; {_FROM[self.source]})"
        ]
        lines += [f"  {_written(fact)}" for fact in self.evidence]
        others = [each for each in self.candidates if each.answer != self.answer and each.confidence >= 0.01]
        for title, listed in (("Recognised", self.recognised), ("Alternatives", others if self.answer else ())):
            if listed:
                lines.append(f"{title}: " + ", ".join(f"{each.answer} ({each.confidence:.0%})" for each in listed))
        for number, step in enumerate(self.steps, start=1):
            queries = f"base: {step.base_query}; visual: {step.visual_query}; external: {step.external_query}"
            lines += [f"Step {number}, {step.module} ({queries})", f"  attends to {', '.join(step.nodes)}"]
            lines += [f"  {_written(fact)}" for fact in step.facts]
        return "\n".join([*lines, *([f"Scene: {self.scene.caption}"] if self.scene.caption else [])])

    def _repr_html_(self) -> str:
        from kvqa.rendering.drawing import render_answer

        return render_answer(self)


_FROM = {"knowledge": "from the knowledge", "scene": "from the scene", "model": "no fact supports it"}


def _written(fact: Fact) -> str:
    return f"{fact.head} | {fact.relation} | {fact.tail}  [{fact.origin}]"
