"""FVQA (Wang et al. 2017): each question rests on one fact."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

from kvqa.datasets.benchmark import Prediction, Question, Submission, by_question, check_match, check_split, percent
from kvqa.datasets.folders import find_file, index_photos, require_file
from kvqa.datasets.matching import fact_id, plain_words, same_fact
from kvqa.datasets.stemming import singular
from kvqa.errors import InputError
from kvqa.graphs.facts import Fact
from kvqa.graphs.scene import Triple
from kvqa.perception.recorded import image_key
from kvqa.tabular.text import open_text
from kvqa.validation import read_json

_SPLITS = {f"{part}{n}": f"{part}_list_{n}.txt" for part in ("train", "test") for n in range(5)}
_QUESTIONS = "all_qs_dict_release.json"
_FACTS = ("all_fact_triples_release.json", "supporting_facts_only.json")
_TOP = 3


@dataclass(frozen=True, slots=True)
class _Record:
    question: str
    answer: str
    img_file: str
    fact: tuple[str, ...]
    kb_source: str = ""


@dataclass(frozen=True, slots=True)
class _Fact:
    e1_label: str
    r: str
    e2_label: str


@dataclass(frozen=True)
class _Predicted:
    question_id: str | int
    answer: str | None
    alternatives: tuple[str, ...] = ()
    facts: tuple[str | Triple, ...] | None = None


class Fvqa:
    name = "fvqa"
    default_split = "test0"

    def __init__(self, data: Path | None) -> None:
        self._data = data

    @cached_property
    def _facts(self) -> dict[str, Triple]:
        """By id. Without a fact file, citations are matched by id alone."""
        path = find_file(self._data, *_FACTS)
        facts = read_json(path, dict[str, _Fact]) if path else {}
        return {id: Triple(fact.e1_label, fact.r, fact.e2_label) for id, fact in facts.items()}

    def questions(self, split: str, images: Path | None = None) -> list[Question]:
        return self._read(require_file(self._data, _QUESTIONS), split, index_photos(images))

    def _read(self, path: Path, split: str | None, photos: Mapping[str, Path]) -> list[Question]:
        records: dict[str, _Record] = read_json(path, dict[str, _Record])
        if split is not None:
            listed = self._images_of(split, path, {record.img_file for record in records.values()})
            records = {id: record for id, record in records.items() if record.img_file in listed}
        return [
            Question(
                id=id,
                uid=f"{self.name}:{id}",
                text=record.question,
                image=image_key(record.img_file),
                photo=photos.get(image_key(record.img_file)),
                answers={record.answer.strip().removesuffix("."): 1.0},
                kind=record.kb_source,
                references=(record.answer,),
                facts=tuple(self._facts[fact] for fact in record.fact if fact in self._facts),
                fact_ids=record.fact,
            )
            for id, record in records.items()
        ]

    def _images_of(self, split: str, questions: Path, known: set[str]) -> set[str]:
        check_split(self.name, split, _SPLITS)
        # The authors' archive has the lists beside the folder of the questions, not in it.
        beside = questions.absolute().parent.parent / "Name_Lists" / _SPLITS[split]
        path = find_file(self._data, _SPLITS[split]) or (
            beside if beside.is_file() else require_file(self._data, f"Name_Lists/{_SPLITS[split]}")
        )
        names = [line.strip() for line in open_text(path)]
        for number, name in enumerate(names, start=1):
            if name and name not in known:
                raise InputError(f"{path}: line {number}: no question in {questions} is on {name}")
        return set(names)

    def score(self, question: Question, answer: str | None) -> float:
        return float(answer is not None and _matched_form(answer) == _matched_form(question.references[0]))

    def submission(self, predictions: Mapping[str, Prediction]) -> Any:
        return [
            {
                "question_id": id,
                "answer": prediction.answer,
                "alternatives": prediction.alternatives[: _TOP - 1],
                "facts": [self._citation(fact) for fact in prediction.evidence[:_TOP]],
            }
            for id, prediction in predictions.items()
        ]

    def _citation(self, fact: Fact) -> str | Triple:
        return fact_id(fact) if fact_id(fact) in self._facts else Triple(fact.head, fact.relation, fact.tail)

    def grade(self, submission: Submission) -> dict[str, Any]:
        """Without a split, the questions that have a prediction are scored."""
        path = submission.annotations or require_file(self._data, _QUESTIONS)
        questions = {question.id: question for question in self._read(path, submission.split, {})}
        predicted = by_question(read_json(submission.path, list[_Predicted]), submission.path)
        source = f"split {submission.split}" if submission.split else path
        check_match(predicted, questions, submission.path, source, submission.partial or not submission.split)
        pairs = [(questions[id], given) for id, given in predicted.items()]
        hits = [
            [self.score(question, text) for text in (given.answer, *given.alternatives)] for question, given in pairs
        ]
        top1 = percent([ranked[0] for ranked in hits])
        figures = {"accuracy": top1, "questions": len(pairs), "top1": top1}
        figures["top3"] = percent([max(ranked[:_TOP]) for ranked in hits])
        if any(given.facts is not None for _, given in pairs):
            for k in (1, _TOP):
                found = [any(self._supports(q, cited) for cited in (given.facts or ())[:k]) for q, given in pairs]
                figures[f"fact_recall_at_{k}"] = percent(found)
        return figures

    def _supports(self, question: Question, cited: str | Triple) -> bool:
        triple = self._facts.get(cited) if isinstance(cited, str) else cited
        return cited in question.fact_ids or any(triple and same_fact(gold, triple) for gold in question.facts)


@lru_cache(maxsize=1 << 17)
def _matched_form(answer: str) -> str:
    return " ".join(map(singular, plain_words(answer)))
