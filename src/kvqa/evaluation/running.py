"""Asking a benchmark's questions and saving the results."""

import hashlib
import logging
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from kvqa.answerer import Answerer, Request
from kvqa.batch.resumable import ResumableRun, exclusive, photo_digest
from kvqa.datasets import Benchmark, Question, Submission, open_benchmark
from kvqa.errors import InputError, KvqaError
from kvqa.evaluation.folder import (
    COVERAGE,
    FILES,
    PREDICTIONS,
    ROWS,
    SUMMARY,
    Coverage,
    Run,
    prepare,
    read_run,
    write_json,
)
from kvqa.evaluation.rows import Row, score_answer
from kvqa.evaluation.summary import summarise
from kvqa.graphs.scene import SceneGraph
from kvqa.home import check_output
from kvqa.perception.recorded import read_scenes

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Task:
    """Which questions to ask. With `scenes` no photo is read, and `images` only illustrates the report."""

    benchmark: str | Path
    data: Path | None = None
    images: Path | None = None
    scenes: Sequence[Path] = ()
    split: str | None = None
    limit: int | None = None
    seed: int = 0
    choices: bool = False


def evaluate(answerer: Answerer, task: Task, out: Path, settings: Mapping[str, Any] | None = None) -> dict[str, Any]:
    """Answer the task's questions into the folder `out`, going on from what it holds, and return the summary.

    `settings` says how the answerer was made. It is saved, and a folder with other settings is refused.
    """
    benchmark = open_benchmark(task.benchmark, task.data, task.choices)
    split = task.split or benchmark.default_split
    questions = benchmark.questions(split, task.images)
    if task.choices and not any(question.choices for question in questions):
        raise InputError(f"{benchmark.name}: its questions have no choices")
    scenes = read_scenes(*task.scenes) if task.scenes else None
    selected, coverage = _select(questions, task, scenes, answerer.trained_on)
    saved = {**_describe(task, benchmark, split, questions), **(settings or {}), "answerer": answerer.fingerprint}
    for name in FILES:
        photos = (question.photo for question in questions if question.photo)
        check_output(out / name, [task.benchmark, *task.scenes], photos, answerer.files())

    with exclusive(out / ROWS):
        prepare(out, saved, coverage)
        run = ResumableRun(out / ROWS, [hash(question.id) for question in selected])
        read = {question.id: None if scenes else question.photo for question in selected}
        run.resume(lambda row, _: (hash(row["id"]), read.get(row["id"])))
        # Questions on one photo go together, so that they share the work on it.
        pending = sorted((question for question in selected if hash(question.id) in run.waiting), key=lambda q: q.image)
        log.info(f"{benchmark.name}: asking {len(pending):,} of {len(selected):,} questions")
        failed = {}
        with run.recording() as record:
            for question, result in _ask(answerer, benchmark, pending, scenes, task.choices):
                if isinstance(result, InputError):
                    failed[question.id] = str(result)
                record(hash(question.id), asdict(result) if isinstance(result, Row) else None)
        if len(failed) == len(selected):
            raise InputError(f"no question could be answered: {next(iter(failed.values()))}")
        return _finish(replace(read_run(out), coverage=replace(coverage, failed=failed)), benchmark, split)


def _select(
    questions: list[Question], task: Task, scenes: Mapping[str, SceneGraph] | None, trained_on: frozenset[str]
) -> tuple[list[Question], Coverage]:
    missing = {q.id: q.image for q in questions if (q.photo is None if scenes is None else q.image not in scenes)}
    shown = [question for question in questions if question.id not in missing]
    selected = [question for question in shown if question.uid not in trained_on]
    if not questions:
        raise InputError(f"{task.benchmark}: the split has no questions")
    if not shown:
        lacks = "recorded scene" if task.scenes else "photo"
        raise InputError(
            f"none of the {len(questions):,} questions has a {lacks} (the first needs {questions[0].image}); "
            "name the right place with --images or --scenes"
        )
    if not selected:
        raise InputError(f"the reasoner was trained on all {len(shown):,} questions that could be asked")
    if task.limit is not None:
        # Ranking by a hash gives two runs the same sample, as far as both can ask its questions.
        sample = set(sorted((q.id for q in selected), key=lambda id: _digest(f"{task.seed}:{id}"))[: task.limit])
        selected = [question for question in selected if question.id in sample]
    return selected, Coverage(len(questions), len(selected), [q.id for q in shown if q.uid in trained_on], missing)


def _describe(task: Task, benchmark: Benchmark, split: str, questions: list[Question]) -> dict[str, Any]:
    return {
        "benchmark": benchmark.name,
        "split": split,
        "choices": task.choices,
        "limit": task.limit,
        "seed": task.seed,
        "images": str(task.images.resolve()) if task.images else None,
        "scenes": [f"{path.name} {_digest(path.read_bytes())}" for path in task.scenes],
        "questions": _digest(repr([replace(question, photo=None) for question in questions])),
    }


def _digest(content: str | bytes) -> str:
    return hashlib.sha256(content.encode(errors="replace") if isinstance(content, str) else content).hexdigest()[:16]


def _ask(
    answerer: Answerer,
    benchmark: Benchmark,
    questions: list[Question],
    scenes: Mapping[str, SceneGraph] | None,
    choices: bool,
) -> Iterator[tuple[Question, Row | InputError]]:
    """A question's own fault is its result. Any other, like a model that is out of reach, stops the run."""
    if not questions:
        return
    digests: dict[str, str | None] = {}

    def request(question: Question) -> Request:
        digests[question.id] = photo_digest(question.photo) if question.photo and not scenes else None
        photo = scenes[question.image] if scenes else question.photo or question.image
        return Request(photo, question.text, question.choices if choices else (), question.about or None)

    started = time.perf_counter()
    for question, result in zip(questions, answerer.ask_many(map(request, questions)), strict=True):
        seconds = time.perf_counter() - started
        if isinstance(result, InputError):
            yield question, result
        elif isinstance(result, KvqaError):
            raise result
        else:
            yield question, score_answer(benchmark, question, result, digests[question.id], seconds)
        started = time.perf_counter()


def _finish(run: Run, benchmark: Benchmark, split: str) -> dict[str, Any]:
    write_json(run.path / COVERAGE, asdict(run.coverage))
    write_json(run.path / PREDICTIONS, benchmark.submission({row.id: row.prediction for row in run.rows}))
    summary = summarise(run)
    if run.scored:
        summary["official"] = benchmark.grade(Submission(run.path / PREDICTIONS, split=split, partial=True))
    write_json(run.path / SUMMARY, summary)
    return summary
