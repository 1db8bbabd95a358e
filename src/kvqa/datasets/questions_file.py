"""A user's own questions, as JSON Lines or CSV."""

import hashlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import BaseModel, model_validator

from kvqa.batch.questions import parse_row, text_of, texts_of
from kvqa.datasets.benchmark import Prediction, Question, Submission, by_question, check_match, percent
from kvqa.datasets.matching import plain
from kvqa.errors import InputError
from kvqa.graphs.scene import Triple
from kvqa.perception.recorded import image_key
from kvqa.tabular.files import read_records
from kvqa.tabular.json_records import json_records
from kvqa.validation import parse_json, read_json, validate


class _Predicted(BaseModel):
    id: str | int
    answer: str | None = None
    error: str | None = None

    @model_validator(mode="after")
    def _says_something(self) -> "_Predicted":
        """A null answer is declining, so an absent one may not pass for it."""
        if not self.model_fields_set & {"answer", "error"}:
            raise ValueError("it has no answer field")
        return self

    @property
    def question_id(self) -> str | int:
        return self.id


class QuestionsFile:
    """Fields: image, question, answers, and optionally id, choices, about, kind, entity and facts. No splits."""

    default_split = "all"

    def __init__(self, path: Path) -> None:
        self.name = path.name
        self._path = path

    def questions(self, split: str = "all", images: Path | None = None) -> list[Question]:
        """Photo paths are relative to `images`, or else to the file."""
        questions, rows = [], dict[str, int]()
        for row, record in read_records(self._path):
            question = _question(record, row, f"{self._path}: row {row}", images or self._path.parent)
            if rows.setdefault(question.id, row) != row:
                raise InputError(f"{self._path}: row {row}: id {question.id} is already in row {rows[question.id]}")
            questions.append(question)
        if not questions:
            raise InputError(f"{self._path}: holds no questions")
        return questions

    def score(self, question: Question, answer: str | None) -> float:
        if answer is None:
            return float(question.scored and not question.references)
        return float(plain(answer) in map(plain, question.references))

    def submission(self, predictions: Mapping[str, Prediction]) -> Any:
        return [{"id": id, "answer": prediction.answer} for id, prediction in predictions.items()]

    def grade(self, submission: Submission) -> dict[str, Any]:
        """Reads `kvqa batch`'s output too, where a failed row scores zero."""
        path = submission.path
        if path.suffix.lower() == ".jsonl":
            records = [validate(record, _Predicted, f"{path}: row {line}") for line, record in json_records(path)]
        else:
            records = read_json(path, list[_Predicted])
        predicted, questions = by_question(records, path), {question.id: question for question in self.questions()}
        check_match(predicted, questions, path, self._path, submission.partial)
        scores = [
            0.0 if given.error else self.score(questions[id], given.answer)
            for id, given in predicted.items()
            if questions[id].scored
        ]
        return {"accuracy": percent(scores), "questions": len(scores)}


def _question(record: Mapping[str, Any], number: int, where: str, folder: Path) -> Question:
    row = parse_row(record, number, where)
    text, photo = " ".join(row.question.split()), folder / row.image
    labels = record.get("answers", record.get("answer"))
    answers = texts_of(labels, f"{where}: answers")
    facts = record.get("facts") or []
    if isinstance(facts, str):
        facts = parse_json(facts, list, f"{where}: facts")
    # Two files may number their questions alike, and rows move, so a question is known by its content.
    content = repr((row.image, text, answers)).encode(errors="replace")
    return Question(
        id=str(row.id),
        uid=f"file:{hashlib.sha256(content).hexdigest()[:16]}",
        text=text,
        image=image_key(row.image),
        photo=photo if photo.is_file() else None,
        answers=dict.fromkeys(answers, 1.0),
        choices=row.choices,
        kind=text_of(record.get("kind"), f"{where}: kind"),
        references=answers,
        scored=labels is not None,
        entity=text_of(record.get("entity"), f"{where}: entity"),
        about=row.about,
        facts=validate(facts, tuple[Triple, ...], f"{where}: facts"),
    )
