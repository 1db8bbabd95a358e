"""What every benchmark gives and takes."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from kvqa.errors import InputError
from kvqa.graphs.facts import Fact
from kvqa.graphs.scene import Triple


@dataclass(frozen=True, kw_only=True)
class Question:
    id: str
    uid: str
    """Unique across data sets, like `okvqa:123`. Checkpoints list these."""
    text: str
    image: str
    """The photo's `image_key`."""
    photo: Path | None = None
    """None when the photo was not looked for, or not found."""
    answers: Mapping[str, float] = field(default_factory=dict, hash=False)
    """Each answer that people gave, unstemmed, with its score; best first. Empty when unlabelled or unanswerable."""
    choices: tuple[str, ...] = ()
    kind: str = ""
    references: tuple[str, ...] = ()
    """What the scorer compares with, repeats included."""
    scored: bool = True
    """False where the metric leaves the question out: it has no labels, or A-OKVQA marks it difficult."""
    entity: str = ""
    """The user's entity that the photo shows."""
    about: str = ""
    """The user's entity that the answerer is told is meant."""
    facts: tuple[Triple, ...] = ()
    """The gold evidence."""
    fact_ids: tuple[str, ...] = ()


class Prediction(NamedTuple):
    """A natural answer, the runners-up after it, and the cited facts in order."""

    answer: str | None
    alternatives: tuple[str, ...] = ()
    evidence: tuple[Fact, ...] = ()


@dataclass(frozen=True)
class Submission:
    """A predictions file, and how to score it."""

    path: Path
    annotations: Path | None = None
    """The file of labels; without it, the split's file in the data folder."""
    split: str | None = None
    partial: bool = False
    """Score the questions that have a prediction, and do not ask for the rest."""
    natural: bool = False
    """The answers are as a user sees them, not yet in the benchmark's form."""


class Benchmark(Protocol):
    name: str
    default_split: str
    """The split that results are reported on."""

    def questions(self, split: str, images: Path | None = None) -> list[Question]:
        """A split's questions in the file's order, with their photos where `images` holds them."""

    def score(self, question: Question, answer: str | None) -> float:
        """A natural answer's score, from 0 to 1. None is declining."""

    def submission(self, predictions: Mapping[str, Prediction]) -> Any:
        """Predictions by question id, as the JSON of the benchmark's submission format."""

    def grade(self, submission: Submission) -> dict[str, Any]:
        """The benchmark's figures in percent: `accuracy`, the number of `questions`, and any others that it has."""


def best_first(scores: Mapping[str, float]) -> dict[str, float]:
    return dict(sorted(scores.items(), key=lambda item: -item[1]))


def percent(scores: Sequence[float]) -> float | None:
    """The mean as the benchmarks print it; None for no scores."""
    return round(100 * sum(scores) / len(scores), 2) if scores else None


def check_split(benchmark: str, split: str, splits: Collection[str]) -> None:
    if split not in splits:
        raise InputError(f"{benchmark} has no split {split!r}; it has {', '.join(splits)}")


def by_question(records: Sequence[Any], path: Path) -> dict[str, Any]:
    """Records by their `question_id`, which may not repeat."""
    found: dict[str, Any] = {}
    for number, record in enumerate(records, start=1):
        if found.setdefault(str(record.question_id), record) is not record:
            raise InputError(f"{path}: record {number}: question {record.question_id} appears twice")
    return found


def check_match(given: Collection[str], wanted: Collection[str], path: Path, source: object, partial: bool) -> None:
    """Refuse a file whose question ids are not those of `source`; with `partial` it may lack some."""
    if not given:
        raise InputError(f"{path}: holds no records")
    for number, id in enumerate(given, start=1):
        if id not in wanted:
            raise InputError(f"{path}: record {number}: question {id} is not in {source}")
    missing = [id for id in wanted if id not in given]
    if missing and not partial:
        raise InputError(
            f"{path}: has no record for question {missing[0]} of {source} ({len(missing):,} of {len(wanted):,} missing)"
        )
