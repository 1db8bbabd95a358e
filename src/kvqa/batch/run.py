"""One run over a questions file."""

import logging
from array import array
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from kvqa.answerer import Answerer
from kvqa.batch.answering import Outcome, answer_rows
from kvqa.batch.answers import EarlierAnswers, key_of, line_for
from kvqa.batch.cluster import Cluster
from kvqa.batch.questions import Row, read_rows
from kvqa.batch.resumable import ResumableRun, exclusive
from kvqa.errors import InputError, ModelError
from kvqa.home import check_output

log = logging.getLogger(__name__)

# Enough to tell a server that is down from a few rows that upset it.
MOST_BREAKDOWNS_IN_A_ROW = 10
# The rest are only in the answers file, so that they do not flood the terminal.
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
    fingerprint = answerer.fingerprint
    with exclusive(out):
        run = ResumableRun(out, order)
        if overwrite and out.exists():
            out.write_bytes(b"")
        run.resume(earlier := EarlierAnswers(out, questions, order, fingerprint))
        summary = Summary(kept=len(order) - run.waiting.total())
        if not run.waiting:
            return summary
        answer = partial(cluster.answer_rows, make_answerer) if cluster else partial(answer_rows, answerer)
        with closing(answer(questions, _once_each(read_rows(questions), set(run.waiting)))) as outcomes:
            _record(outcomes, run, fingerprint, earlier.failed, summary)
        if run.waiting:
            raise InputError(f"{questions}: changed during the run; run the command again to go on")
    return summary


def _record(
    outcomes: Iterable[Outcome], run: ResumableRun, fingerprint: str, failed_before: Collection[int], summary: Summary
) -> None:
    breakdowns = 0
    with run.recording() as record:
        for row, fields, breakdown in outcomes:
            key = key_of(row)
            if not (copies := record(key, line_for(row, fields, fingerprint))):
                continue
            if "error" not in fields:
                summary.answered += copies
                breakdowns = 0
                continue
            if summary.failed < _ERRORS_SHOWN:
                log.warning(fields["error"])
            summary.failed += copies
            # Rows that failed last time do not count, or a run of hopeless ones would block the file for good.
            breakdowns += breakdown and key not in failed_before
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
