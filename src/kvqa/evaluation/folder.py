"""A run's folder: its settings, a row for each answered question, and its results."""

import json
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from kvqa.errors import InputError
from kvqa.evaluation.rows import Row
from kvqa.home import atomic
from kvqa.validation import parse_json, read_json

FORMAT = 1
SETTINGS, COVERAGE, ROWS = "settings.json", "coverage.json", "rows.jsonl"
PREDICTIONS, SUMMARY = "predictions.json", "summary.json"
FILES = (SETTINGS, COVERAGE, ROWS, PREDICTIONS, SUMMARY)


@dataclass(frozen=True)
class Coverage:
    """Which of a split's questions a run asks, and why it leaves out the others."""

    in_split: int
    selected: int
    trained_on: list[str]
    missing: dict[str, str]
    """The image of each question that has no photo, or no recorded scene."""
    failed: dict[str, str] = field(default_factory=dict)
    """The message of each selected question that was refused, as for a damaged photo."""


@dataclass(frozen=True)
class Run:
    path: Path
    settings: dict[str, Any]
    coverage: Coverage
    rows: list[Row]

    @property
    def scored(self) -> list[Row]:
        return [row for row in self.rows if row.scored]

    def files(self) -> list[Path]:
        """What a report on it reads."""
        return [*(self.path / name for name in FILES), *(Path(row.photo) for row in self.rows if row.photo)]


def read_run(path: Path) -> Run:
    """A run, finished or not."""
    if not (path / SETTINGS).is_file():
        raise InputError(f"{path}: not a folder that kvqa eval wrote (it has no {SETTINGS})")
    return Run(path, _read_settings(path), read_json(path / COVERAGE, Coverage), _read_rows(path))


def write_json(path: Path, value: Any) -> None:
    with atomic(path) as scratch:
        scratch.write_text(json.dumps(value, indent=1) + "\n", encoding="utf-8")


@contextmanager
def resume(
    path: Path, settings: dict[str, Any], coverage: Coverage, ids: Collection[str]
) -> Iterator[tuple[dict[str, Row], Callable[[Row], None]]]:
    """Hold the folder, and yield the rows that it has for `ids`, with a function that saves one more."""
    path.mkdir(parents=True, exist_ok=True)
    settings = json.loads(json.dumps({"format": FORMAT, **settings}))
    try:
        held = FileLock(path / ".lock").acquire(timeout=0)
    except Timeout:
        raise InputError(f"{path}: another run is writing there") from None
    with held:
        rows = {row.id: row for row in _earlier_rows(path, settings) if row.id in ids}
        write_json(path / SETTINGS, settings)
        write_json(path / COVERAGE, asdict(coverage))
        for result in (PREDICTIONS, SUMMARY):
            (path / result).unlink(missing_ok=True)
        with atomic(path / ROWS) as scratch:
            scratch.write_text("".join(map(_line, rows.values())), encoding="utf-8")
        with (path / ROWS).open("a", encoding="utf-8", buffering=1) as file:

            def save(row: Row) -> None:
                file.write(_line(row))
                rows[row.id] = row

            yield rows, save


def _earlier_rows(path: Path, settings: dict[str, Any]) -> list[Row]:
    if not (path / SETTINGS).exists():
        for name in (COVERAGE, ROWS, PREDICTIONS, SUMMARY):
            if (path / name).exists():
                raise InputError(f"{path}: holds a {name} that kvqa eval did not write; choose another folder")
        return []
    earlier, rows = _read_settings(path), _read_rows(path)
    for key in settings | earlier if rows else ():
        if earlier.get(key) != settings.get(key):
            was, now = json.dumps(earlier.get(key)), json.dumps(settings.get(key))
            raise InputError(
                f"{path}: holds a run with other settings ({key} was {was}, not {now}); choose another folder"
            )
    return rows


def _read_settings(path: Path) -> dict[str, Any]:
    settings = read_json(path / SETTINGS, dict[str, Any])
    if settings.get("format") != FORMAT:
        raise InputError(f"{path / SETTINGS}: not the settings of a kvqa run in format {FORMAT}")
    return settings


def _read_rows(path: Path) -> list[Row]:
    if not (path / ROWS).exists():
        return []
    # A kill can leave the last line without its end.
    with (path / ROWS).open(encoding="utf-8", errors="replace") as file:
        lines = [(number, line) for number, line in enumerate(file, start=1) if line.endswith("\n") and line.strip()]
    return [parse_json(line.strip(), Row, f"{path / ROWS}: line {number}") for number, line in lines]


def _line(row: Row) -> str:
    return json.dumps(asdict(row), default=float) + "\n"
