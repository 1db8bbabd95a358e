"""The benchmarks by name."""

import os
from collections.abc import Callable
from pathlib import Path

from kvqa.datasets.aokvqa import AOkVqa
from kvqa.datasets.benchmark import Benchmark
from kvqa.datasets.fvqa import Fvqa
from kvqa.datasets.okvqa import OkVqa
from kvqa.datasets.questions_file import QuestionsFile
from kvqa.errors import InputError

BENCHMARKS: dict[str, Callable[[Path | None, bool], Benchmark]] = {
    "okvqa": lambda data, _: OkVqa(data),
    "aokvqa": AOkVqa,
    "fvqa": lambda data, _: Fvqa(data),
}


def published(name: str) -> Callable[[Path | None, bool], Benchmark] | None:
    """None for any other name, such as a questions file's."""
    return BENCHMARKS.get(name.lower().replace("-", ""))


def open_benchmark(name_or_file: str | os.PathLike, data: Path | None = None, choices: bool = False) -> Benchmark:
    """A published benchmark whose files are in `data`, or a questions file. `choices` scores multiple choice."""
    name = os.fspath(name_or_file)
    if known := published(name):
        return known(None if data is None else Path(data), choices)
    if Path(name).is_file():
        return QuestionsFile(Path(name))
    raise InputError(f"{name}: neither a benchmark ({', '.join(BENCHMARKS)}) nor a questions file")
