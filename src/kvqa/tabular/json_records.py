"""Records in JSON Lines, or in one JSON array."""

import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, TypeVar

from kvqa.errors import InputError
from kvqa.tabular.text import open_text

_Value = TypeVar("_Value")
_SPACE = re.compile(r"\s*")
_NEXT_RECORD = re.compile(r"\n(?=\{)|\Z")


def strict(rows: Iterable[tuple[int, _Value | InputError]]) -> Iterator[tuple[int, _Value]]:
    """The rows, raising the first error among them."""
    for number, value in rows:
        if isinstance(value, InputError):
            raise value
        yield number, value


def json_records(path: Path, **decoding: Any) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each object with the line that it starts on, or its place in the array. `decoding` goes to `JSONDecoder`."""
    return strict(json_records_or_errors(path, **decoding))


def json_records_or_errors(path: Path, **decoding: Any) -> Iterator[tuple[int, dict[str, Any] | InputError]]:
    """As `json_records`, but a bad line gives its error and the rest are read. A bad array raises."""
    text = open_text(path).read().replace("\r\n", "\n").replace("\r", "\n")
    decoder = json.JSONDecoder(**decoding)
    line, previous, start = 1, 0, _SPACE.match(text).end()
    while start < len(text):
        line += text.count("\n", previous, start)
        try:
            value, end = decoder.raw_decode(text, start)
        except (ValueError, RecursionError) as error:
            cause = (
                "nested too deeply"
                if isinstance(error, RecursionError)
                else f"not valid JSON ({getattr(error, 'msg', error)})"
            )
            if previous == 0 and text[start] == "[":
                raise InputError(f"{path}: row {getattr(error, 'lineno', line)}: {cause}") from error
            value, end = InputError(f"{path}: row {line}: {cause}"), _NEXT_RECORD.search(text, start).end()
        following = _SPACE.match(text, end).end()
        whole_file = isinstance(value, list) and previous == 0 and following == len(text)
        for row, record in enumerate(value, 1) if whole_file else [(line, value)]:
            yield (
                row,
                record
                if isinstance(record, dict | InputError)
                else InputError(f"{path}: row {row}: not a JSON object"),
            )
        previous, start = start, following
