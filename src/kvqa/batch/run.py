"""One run over a questions file."""

import os
import sys
from array import array
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from filelock import FileLock, Timeout
from tqdm import tqdm
from xxhash import xxh3_64_hexdigest

from kvqa.answerer import Answerer
from kvqa.batch.answering import Outcome, answer_rows
from kvqa.batch.answers import AnswersFile, key_of
from kvqa.batch.cluster import Cluster
from kvqa.batch.questions import Row, read_rows
from kvqa.errors import InputError, ModelError
from kvqa.home import check_output, home

MOST_BREAKDOWNS_IN_A_ROW = 10
_ERRORS_SHOWN = 10


@dataclass
class Summary:
    """Counts of rows: answered by an earlier run, answered by this one, and failed."""

    kept: int = 0
    answered: int = 0
    failed: int = 0


def run_batch(
    questions: Path,
    out: Path,
    make_answerer: Callable[[], Answerer] = Answerer,
    *,
    overwrite: bool = False,
    cluster: Cluster | None = None,
) -> Summary:
    """Answer the rows that `out` does not answer yet. On a `cluster`, each worker calls `make_answerer` for itself."""
    order = _keys(questions)
    if (out.exists() and not out.is_file()) or out.suffix.lower() in (".csv", ".tsv", ".xlsx"):
        raise InputError(f"{out}: answers go to a file in JSON Lines, such as answers.jsonl")
    answerer = make_answerer()
    photos = (questions.parent / row.image for row in read_rows(questions) if row.image)
    check_output(out, [questions], photos, answerer.files())
    out = out.resolve()
    with _exclusive(out):
        answers = AnswersFile(out, order, answerer.fingerprint)
        out.parent.mkdir(parents=True, exist_ok=True)
        if out.exists() and overwrite:
            out.write_bytes(b"")
        elif out.exists():
            answers.resume()
        waiting = Counter(key for key in order if key not in answers)
        summary = Summary(kept=len(order) - waiting.total())
        if not waiting:
            return summary
        answer = partial(cluster.answer_rows, make_answerer) if cluster else partial(answer_rows, answerer)
        with closing(answer(questions, _once_each(read_rows(questions), set(waiting)))) as outcomes:
            _record(outcomes, answers, waiting, summary)
        if waiting:
            raise InputError(f"{questions}: changed during the run; run the command again to go on")
        answers.put_in_order()
    return summary


def _record(outcomes: Iterable[Outcome], answers: AnswersFile, waiting: Counter[int], summary: Summary) -> None:
    progress = tqdm(total=summary.kept + waiting.total(), initial=summary.kept, unit="row", disable=None, leave=False)
    breakdowns = 0
    with progress, answers.appending() as file:
        for row, fields, breakdown in outcomes:
            key = key_of(row)
            if not (copies := waiting.pop(key, 0)):
                continue
            answers.add(file, row, fields)
            progress.update(copies)
            if "error" not in fields:
                summary.answered += copies
                breakdowns = 0
                continue
            if summary.failed < _ERRORS_SHOWN:
                progress.write(fields["error"], file=sys.stderr)
            summary.failed += copies
            # Rows that failed last time do not count, or a run of hopeless ones would block the file for good.
            breakdowns += breakdown and key not in answers.failed_before
            if breakdowns >= MOST_BREAKDOWNS_IN_A_ROW:
                raise ModelError(f"stopped after {breakdowns} failures in a row; run again to go on: {fields['error']}")


def _keys(questions: Path) -> "array[int]":
    """Read the whole file before any work, and refuse one that has no usable row."""
    keys, usable, first_error = array("q"), False, None
    for row in read_rows(questions):
        keys.append(key_of(row))
        usable = usable or not row.error
        first_error = first_error or row.error
    if not usable:
        problem = first_error or f"{questions}: holds no questions"
        raise InputError(f"{problem} (each row needs the fields image and question)")
    return keys


def _once_each(rows: Iterable[Row], keys: set[int]) -> Iterator[Row]:
    for row in rows:
        if (key := key_of(row)) in keys:
            keys.remove(key)
            yield row


@contextmanager
def _exclusive(out: Path) -> Iterator[None]:
    lock = home() / "locks" / xxh3_64_hexdigest(os.fsencode(out))
    lock.parent.mkdir(parents=True, exist_ok=True)
    try:
        held = FileLock(lock).acquire(blocking=False)
    except Timeout:
        raise InputError(f"{out}: another kvqa batch is writing this file") from None
    with held:
        yield
