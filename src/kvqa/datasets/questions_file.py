"""A user's own questions, as JSON Lines or CSV."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath
from typing import Any

from kvqa.datasets.benchmark import Prediction, Question, Submission, by_question, check_match, percent
from kvqa.datasets.matching import plain
from kvqa.errors import InputError
from kvqa.graphs.scene import Triple
from kvqa.knowledge.readers.sheets import read_records
from kvqa.perception.recorded import image_key
from kvqa.validation import parse_json, read_json, read_json_lines, validate


@dataclass(frozen=True)
class _Predicted:
    id: str | int
    answer: str | None = None
    error: str | None = None

    @property
    def question_id(self) -> str | int:
        return self.id


class QuestionsFile:
    """Fields: image, question, answers, and optionally id, choices, kind, entity and facts. It has no splits."""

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
            records = [record for _, record in read_json_lines(path, _Predicted)]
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


def _question(record: Mapping[str, Any], row: int, where: str, folder: Path) -> Question:
    def text(field: str) -> str:
        if isinstance(value := record.get(field), list | dict):
            raise InputError(f"{where}: {field} should be text")
        return "" if value is None else str(value).strip()

    for required in ("image", "question"):
        if not text(required):
            raise InputError(f"{where}: has no {required}")
    labels = record.get("answers", record.get("answer"))
    answers = _texts(labels, f"{where}: answers")
    facts = record.get("facts") or []
    check = parse_json if isinstance(facts, str) else validate
    image = PureWindowsPath(text("image")).as_posix()
    photo = folder / image
    # Two files may number their questions alike, and rows move, so a question is known by its content.
    content = repr((image, text("question"), answers)).encode(errors="replace")
    return Question(
        id=text("id") or str(row),
        uid=f"file:{hashlib.sha256(content).hexdigest()[:16]}",
        text=text("question"),
        image=image_key(image),
        photo=photo if photo.is_file() else None,
        answers=dict.fromkeys(answers, 1.0),
        choices=_texts(record.get("choices"), f"{where}: choices"),
        kind=text("kind"),
        references=answers,
        scored=labels is not None,
        entity=text("entity"),
        facts=check(facts, tuple[Triple, ...], f"{where}: facts"),
    )


def _texts(value: Any, where: str) -> tuple[str, ...]:
    """A list; in a cell, a JSON list or values with `|` between them."""
    if isinstance(value, str):
        value = parse_json(value, list, where) if value.lstrip().startswith("[") else value.split("|")
    items = value if isinstance(value, list) else [] if value is None else [value]
    if any(item is None or isinstance(item, list | dict) for item in items):
        raise InputError(f"{where}: should be a list of texts")
    return tuple(filter(None, (str(item).strip() for item in items)))
