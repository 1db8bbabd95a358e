"""Records in JSON Lines, or in one JSON array."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from kvqa.errors import InputError
from kvqa.tabular.text import open_text


def json_records(path: Path, **decoding: Any) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each object with the line that it starts on, or its place in the array. `decoding` goes to `JSONDecoder`."""
    text = open_text(path).read().replace("\r\n", "\n").replace("\r", "\n")
    decoder = json.JSONDecoder(**decoding)
    skip_space = json.decoder.WHITESPACE.match  # type: ignore[attr-defined]
    line, previous, start = 1, 0, skip_space(text, 0).end()
    while start < len(text):
        line += text.count("\n", previous, start)
        try:
            value, end = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            row = error.lineno if text[start] == "[" else line
            raise InputError(f"{path}: row {row}: not valid JSON ({error.msg})") from error
        except RecursionError as error:
            raise InputError(f"{path}: row {line}: nested too deeply") from error
        following = skip_space(text, end).end()
        whole_file = isinstance(value, list) and previous == 0 and following == len(text)
        for row, record in enumerate(value, 1) if whole_file else [(line, value)]:
            if not isinstance(record, dict):
                raise InputError(f"{path}: row {row}: not a JSON object")
            yield row, record
        previous, start = start, following
