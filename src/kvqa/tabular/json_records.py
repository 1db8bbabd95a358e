"""Records in JSON Lines, or in one JSON array."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple, TextIO, TypeVar

from kvqa.errors import InputError
from kvqa.tabular import limits
from kvqa.tabular.text import count_marks, encoding_notes, open_text

JSON_TYPES = (".json", ".jsonl", ".ndjson", ".jsonld", ".geojson")
_Value = TypeVar("_Value")
_FILLED = re.compile(r"\S")


class JsonFile(NamedTuple):
    values: Iterator[tuple[int, Any]]
    """Each top-level value with the line that it starts on; or, for one that cannot be parsed, its InputError."""
    notes: list[str]


def strict(rows: Iterable[tuple[int, _Value | InputError]]) -> Iterator[tuple[int, _Value]]:
    """The rows, raising the first error among them."""
    for number, value in rows:
        if isinstance(value, InputError):
            raise value
        yield number, value


def json_records(path: Path) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each object with the line that it starts on, or its place in the array."""
    return strict(objects(read_json(path).values, path))


def objects(values: Iterable[tuple[int, Any]], where: object) -> Iterator[tuple[int, dict[str, Any] | InputError]]:
    """The values, or the items of an array that is the only one. What is no object gives an error."""
    values = iter(values)
    first = list(islice(values, 2))
    if len(first) == 1 and isinstance(first[0][1], list):
        first = list(enumerate(first[0][1], 1))
    for row, value in chain(first, values):
        is_record = isinstance(value, dict | InputError)
        yield row, value if is_record else InputError(f"{where}: row {row}: not a JSON object")


def read_json(path: Path, **decoding: Any) -> JsonFile:
    """`decoding` goes to `JSONDecoder`. In JSON Lines a bad line is one value's error; a bad document raises."""
    file, decoder = open_text(path), json.JSONDecoder(**decoding)
    file.reconfigure(newline=None)
    counts = count_marks(file, "{[,")
    limits.ROWS.check(counts["{"] + counts["["] - 1, path)
    limits.CELLS.check(counts[","], path)
    by_line = _is_by_line(*(line.strip() for line in islice(filter(str.strip, file), 2)))
    file.seek(0)
    return JsonFile((_lines if by_line else _documents)(path, file, decoder), encoding_notes(file))


def _is_by_line(first: str = "", second: str = "") -> bool:
    """Whether the first two lines are those of JSON Lines, even if one is malformed, and not of one document."""
    if not second or first.endswith(("[", "{", ",")) or second.startswith((",", "]", "}")):
        return False
    return second.startswith("{") or first.endswith(("}", "]"))


def _lines(path: Path, file: TextIO, decoder: json.JSONDecoder) -> Iterator[tuple[int, Any]]:
    with file:
        for number, line in enumerate(file, 1):
            limits.JSON_BYTES.check(len(line), path)
            try:
                if not line.isspace():
                    yield number, decoder.decode(line)
            except (ValueError, RecursionError) as error:
                yield number, _refusal(path, number, error)


def _documents(path: Path, file: TextIO, decoder: json.JSONDecoder) -> Iterator[tuple[int, Any]]:
    """Usually one, but jq writes several indented objects one after another."""
    with file:
        text = file.read(limits.JSON_BYTES.most + 1)
    limits.JSON_BYTES.check(len(text), path)
    line, previous, end = 1, 0, 0
    while filled := _FILLED.search(text, end):
        line, previous = line + text.count("\n", previous, filled.start()), filled.start()
        try:
            value, end = decoder.raw_decode(text, previous)
        except (ValueError, RecursionError) as error:
            raise _refusal(path, getattr(error, "lineno", line), error) from error
        yield line, value


def _refusal(path: Path, line: int, error: Exception) -> InputError:
    if isinstance(error, RecursionError):
        return InputError(f"{path}: row {line}: {limits.JSON_DEPTH.cause}")
    return InputError(f"{path}: row {line}: not valid JSON ({getattr(error, 'msg', error)})")
