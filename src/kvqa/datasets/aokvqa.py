"""A-OKVQA (Schwenk et al. 2022), as direct answers or as multiple choice."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from kvqa.datasets.benchmark import (
    Prediction,
    Question,
    Submission,
    best_first,
    by_question,
    check_match,
    check_split,
    percent,
)
from kvqa.datasets.folders import index_photos, require_file
from kvqa.errors import InputError
from kvqa.perception.recorded import image_key
from kvqa.validation import read_json


@dataclass(frozen=True, slots=True)
class _Record:
    question_id: str
    image_id: int
    question: str
    choices: tuple[str, ...]
    correct_choice_idx: int | None = None
    direct_answers: tuple[str, ...] | None = None
    difficult_direct_answer: bool = False

    @property
    def correct_choice(self) -> str | None:
        return None if self.correct_choice_idx is None else self.choices[self.correct_choice_idx]


@dataclass(frozen=True)
class _Predicted:
    direct_answer: str | None = None
    multiple_choice: str | None = None


class AOkVqa:
    name = "aokvqa"
    default_split = "val"

    def __init__(self, data: Path | None, multiple_choice: bool = False) -> None:
        self._data = data
        self._multiple_choice = multiple_choice

    def questions(self, split: str, images: Path | None = None) -> list[Question]:
        photos = index_photos(images)
        return [self._question(record, photos) for record in _read(self._file(split)).values()]

    def _question(self, record: _Record, photos: Mapping[str, Path]) -> Question:
        references: tuple[str, ...]
        if self._multiple_choice:
            references = () if record.correct_choice is None else (record.correct_choice,)
            scores = dict.fromkeys(references, 1.0)
        else:
            references = record.direct_answers or ()
            scores = {answer: _direct_score(answer, references) for answer in references}
        image = image_key(record.image_id)
        return Question(
            id=record.question_id,
            uid=f"{self.name}:{record.question_id}",
            text=record.question,
            image=image,
            photo=photos.get(image),
            answers=best_first(scores),
            choices=record.choices,
            references=references,
            scored=bool(references) and (self._multiple_choice or not record.difficult_direct_answer),
        )

    def score(self, question: Question, answer: str | None) -> float:
        if self._multiple_choice:
            return float(answer in question.references)
        return _direct_score(_direct_form(answer), question.references)

    def submission(self, predictions: Mapping[str, Prediction]) -> Any:
        if self._multiple_choice:
            return {id: {"multiple_choice": prediction.answer} for id, prediction in predictions.items()}
        return {id: {"direct_answer": _direct_form(prediction.answer)} for id, prediction in predictions.items()}

    def grade(self, submission: Submission) -> dict[str, Any]:
        """As in the authors' scorer, a question without a prediction scores zero."""
        path = submission.annotations or self._file(submission.split or self.default_split)
        records = _read(path)
        predicted: dict[str, _Predicted] = read_json(submission.path, dict[str, _Predicted])
        check_match(predicted, records, submission.path, path, partial=True)
        direct, chosen = [], []
        for id in predicted if submission.partial else records:
            record, given = records[id], predicted.get(id, _Predicted())
            if record.direct_answers is None or record.correct_choice is None:
                raise InputError(f"{path}: question {id} has no labels, so it cannot be scored here")
            if given.multiple_choice not in (None, *record.choices):
                raise InputError(
                    f"{submission.path}: question {id}: {given.multiple_choice!r} is not among its choices"
                )
            chosen.append(float(given.multiple_choice == record.correct_choice))
            if not record.difficult_direct_answer:
                answer = _direct_form(given.direct_answer) if submission.natural else given.direct_answer
                direct.append(_direct_score(answer, record.direct_answers))
        tasks = {
            task: scores
            for task, scores in (("direct_answer", direct), ("multiple_choice", chosen))
            if any(getattr(given, task) is not None for given in predicted.values())
        }
        if not tasks:
            raise InputError(f"{submission.path}: no record has a direct_answer or a multiple_choice")
        main = tasks.get("multiple_choice" if self._multiple_choice else "direct_answer", next(iter(tasks.values())))
        return {
            "accuracy": percent(main),
            "questions": len(main),
            **{task: percent(scores) for task, scores in tasks.items()},
            "without_a_prediction": len(records) - len(predicted),
        }

    def _file(self, split: str) -> Path:
        check_split(self.name, split, ("train", "val", "test"))
        return require_file(self._data, f"aokvqa_v1p0_{split}.json")


def _read(path: Path) -> dict[str, _Record]:
    records: dict[str, _Record] = by_question(read_json(path, list[_Record]), path)
    for id, record in records.items():
        if record.correct_choice_idx not in (None, *range(len(record.choices))):
            raise InputError(f"{path}: question {id}: correct_choice_idx {record.correct_choice_idx} names no choice")
    return records


def _direct_form(answer: str | None) -> str:
    """The scorer compares exact strings, and the references are in lower case."""
    return (answer or "").strip().removesuffix(".").lower()


def _direct_score(answer: str | None, references: tuple[str, ...]) -> float:
    return min(references.count(answer) / 3, 1.0)
