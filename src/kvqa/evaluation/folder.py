"""A run's folder: its settings, a row for each answered question, and its results."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from kvqa.batch.resumable import read_results
from kvqa.errors import InputError
from kvqa.evaluation.rows import Row
from kvqa.home import atomic
from kvqa.validation import read_json, validate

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


def prepare(path: Path, settings: dict[str, Any], coverage: Coverage) -> None:
    """Make the folder ready for a run, unless it holds another run's rows or anyone else's files."""
    settings = json.loads(json.dumps({"format": FORMAT, **settings}))
    if (path / SETTINGS).exists():
        earlier = _read_settings(path)
        for key in settings | earlier if _read_rows(path) else ():
            if earlier.get(key) != settings.get(key):
                was, now = json.dumps(earlier.get(key)), json.dumps(settings.get(key))
                raise InputError(
                    f"{path}: holds a run with other settings ({key} was {was}, not {now}); choose another folder"
                )
    elif name := next((name for name in FILES if (path / name).exists()), None):
        raise InputError(f"{path}: holds a {name} that kvqa eval did not write; choose another folder")
    write_json(path / SETTINGS, settings)
    write_json(path / COVERAGE, asdict(coverage))
    for result in (PREDICTIONS, SUMMARY):
        (path / result).unlink(missing_ok=True)


def _read_settings(path: Path) -> dict[str, Any]:
    settings = read_json(path / SETTINGS, dict[str, Any])
    if settings.get("format") != FORMAT:
        raise InputError(f"{path / SETTINGS}: not the settings of a kvqa run in format {FORMAT}")
    return settings


def _read_rows(path: Path) -> list[Row]:
    if not (path / ROWS).exists():
        return []
    return [validate(row, Row, f"{path / ROWS}: row {number}") for number, _, row in read_results(path / ROWS)]
