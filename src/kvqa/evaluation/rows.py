"""What a run keeps about each question."""

from dataclasses import dataclass

from kvqa.datasets import Benchmark, Prediction, Question
from kvqa.datasets.matching import cites_gold
from kvqa.decision.decision import Candidate
from kvqa.graphs.facts import Fact
from kvqa.graphs.scene import SceneGraph, Triple
from kvqa.rendering.answer import Answer

# Under the soft metrics, an answer reaches this when two of the ten people asked gave it.
_RIGHT_FROM = 0.5


@dataclass(frozen=True, kw_only=True)
class Row:
    id: str
    question: str
    image: str
    photo: str | None
    photo_digest: str | None = None
    kind: str
    accepted: dict[str, float]
    gold_facts: tuple[Triple, ...]
    answer: str | None
    confidence: float
    source: str
    reason: str | None
    candidates: tuple[Candidate, ...]
    evidence: tuple[Fact, ...]
    scene: SceneGraph
    scored: bool
    """Whether the metric counts this question. If not, the scores below mean nothing."""
    score: float
    ceiling: float
    """The best score of any candidate that the reasoner could have chosen."""
    cites_gold: bool | None
    seconds: float
    """Since the answer before. Questions are answered in batches, so only the mean is meaningful."""

    @property
    def right(self) -> bool:
        return self.score >= _RIGHT_FROM

    @property
    def prediction(self) -> Prediction:
        others = tuple(candidate.answer for candidate in self.candidates if candidate.answer != self.answer)
        return Prediction(self.answer, others, self.evidence)


def score_answer(benchmark: Benchmark, question: Question, answer: Answer, digest: str | None, seconds: float) -> Row:
    # Declining is always open to the reasoner.
    possible = {None, answer.answer, *answer.considered, *(candidate.answer for candidate in answer.candidates)}
    return Row(
        id=question.id,
        question=question.text,
        image=question.image,
        photo=str(question.photo.absolute()) if question.photo else None,
        photo_digest=digest,
        kind=question.kind,
        accepted=dict(question.answers),
        gold_facts=question.facts,
        answer=answer.answer,
        confidence=float(answer.confidence),
        source=answer.source,
        reason=answer.reason,
        candidates=answer.candidates,
        evidence=answer.evidence,
        scene=answer.scene,
        scored=question.scored,
        score=benchmark.score(question, answer.answer),
        ceiling=max(benchmark.score(question, text) for text in possible),
        cites_gold=cites_gold(question, answer.evidence),
        seconds=round(seconds, 4),
    )
