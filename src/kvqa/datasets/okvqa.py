"""OK-VQA (Marino et al. 2019): open questions that need outside knowledge."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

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
from kvqa.datasets.folders import find_file, index_photos, require_file
from kvqa.datasets.stemming import AnswerStemmer
from kvqa.datasets.vqa_metric import vqa_accuracy
from kvqa.errors import InputError
from kvqa.perception.recorded import image_key
from kvqa.validation import read_json

# The authors' test set is called val2014. Development uses a tenth of the training photos instead.
_SPLITS = {"train": "train2014", "fit": "train2014", "dev": "train2014", "val": "val2014", "test": "val2014"}
_QUESTIONS = "OpenEnded_mscoco_{}_questions.json"
_ANNOTATIONS = "mscoco_{}_annotations.json"


@dataclass(frozen=True, slots=True)
class _Asked:
    question_id: int
    image_id: int
    question: str


@dataclass(frozen=True)
class _QuestionsFile:
    questions: list[_Asked]


@dataclass(frozen=True, slots=True)
class _HumanAnswer:
    answer: str
    raw_answer: str = ""


@dataclass(frozen=True, slots=True)
class _Annotation:
    question_id: int
    image_id: int
    answers: Annotated[list[_HumanAnswer], Field(min_length=1)]
    question_type: str = "other"

    @property
    def references(self) -> tuple[str, ...]:
        return tuple(human.answer for human in self.answers)


@dataclass(frozen=True)
class _AnnotationsFile:
    annotations: list[_Annotation]
    question_types: dict[str, str] = field(default_factory=dict)

    def kind(self, annotation: _Annotation) -> str:
        return self.question_types.get(annotation.question_type, annotation.question_type)


@dataclass(frozen=True)
class _Predicted:
    question_id: int
    answer: str


class OkVqa:
    name = "okvqa"
    default_split = "val"

    def __init__(self, data: Path | None) -> None:
        self._data = data

    @cached_property
    def stemmer(self) -> AnswerStemmer:
        """Learned from the training annotations when the data folder has them; never from the test set's."""
        path = find_file(self._data, _ANNOTATIONS.format(_SPLITS["train"]))
        annotations = read_json(path, _AnnotationsFile).annotations if path else []
        return AnswerStemmer((human.raw_answer, human.answer) for each in annotations for human in each.answers)

    def questions(self, split: str, images: Path | None = None) -> list[Question]:
        labels_path, questions_path = self._file(_ANNOTATIONS, split), self._file(_QUESTIONS, split)
        labels = read_json(labels_path, _AnnotationsFile)
        annotations = by_question(labels.annotations, labels_path)
        asked = by_question(read_json(questions_path, _QuestionsFile).questions, questions_path)
        check_match(annotations, asked, labels_path, questions_path, partial=False)
        photos = index_photos(images)
        questions = []
        for id, record in asked.items():
            annotation = annotations[id]
            if annotation.image_id != record.image_id:
                raise InputError(f"{labels_path}: question {id} is on another image in {questions_path}")
            if _in_split(record.image_id, split):
                references, image = annotation.references, image_key(record.image_id)
                scores = {h.raw_answer or h.answer: vqa_accuracy(h.answer, references) for h in annotation.answers}
                questions.append(
                    Question(
                        id=id,
                        uid=f"{self.name}:{id}",
                        text=record.question,
                        image=image,
                        photo=photos.get(image),
                        answers=best_first(scores),
                        kind=labels.kind(annotation),
                        references=references,
                    )
                )
        return questions

    def score(self, question: Question, answer: str | None) -> float:
        return vqa_accuracy(self.stemmer.stem(answer or ""), question.references)

    def submission(self, predictions: Mapping[str, Prediction]) -> Any:
        return [{"question_id": int(id), "answer": self.stemmer.stem(p.answer or "")} for id, p in predictions.items()]

    def grade(self, submission: Submission) -> dict[str, Any]:
        path = submission.annotations or self._file(_ANNOTATIONS, submission.split or self.default_split)
        labels = read_json(path, _AnnotationsFile)
        annotations = by_question([a for a in labels.annotations if _in_split(a.image_id, submission.split)], path)
        predicted = by_question(read_json(submission.path, list[_Predicted]), submission.path)
        check_match(predicted, annotations, submission.path, path, submission.partial)
        by_kind: dict[str, list[float]] = {}
        for id, record in predicted.items():
            answer = self.stemmer.stem(record.answer) if submission.natural else record.answer
            score = vqa_accuracy(answer, annotations[id].references)
            by_kind.setdefault(labels.kind(annotations[id]), []).append(score)
        return {
            "accuracy": percent([score for scores in by_kind.values() for score in scores]),
            "questions": len(predicted),
            "by_kind": {kind: percent(scores) for kind, scores in sorted(by_kind.items())},
        }

    def _file(self, name: str, split: str) -> Path:
        check_split(self.name, split, _SPLITS)
        return require_file(self._data, name.format(_SPLITS[split]))


def _in_split(image_id: int, split: str | None) -> bool:
    return split not in ("dev", "fit") or (image_id % 10 == 0) == (split == "dev")
