"""A questions file: JSON Lines or a table, with `image`, `question`, and optionally `id` and `choices`."""

from collections.abc import Iterator, Mapping
from pathlib import Path, PureWindowsPath
from typing import Any, NamedTuple

from kvqa.errors import InputError
from kvqa.validation import parse_json

_Records = Iterator[tuple[int, dict[str, Any] | InputError]]


class Row(NamedTuple):
    """One question. `image` is as the file gives it, with forward slashes. A row that is unusable has an `error`."""

    number: int
    id: str | int
    image: str
    question: str
    choices: tuple[str, ...] = ()
    error: str | None = None


def read_rows(path: Path) -> Iterator[Row]:
    """Every row, the unusable ones too. Only a fault of the whole file raises."""
    for number, record in _records(path):
        if isinstance(record, InputError):
            yield Row(number, number, "", "", error=str(record))
            continue
        try:
            yield parse_row(record, number, f"{path}: row {number}")
        except InputError as error:
            yield Row(number, _id(record, number), "", "", error=str(error))


def parse_row(record: Mapping[str, Any], number: int, where: str) -> Row:
    """The question in a record with casefolded keys. Without an id, it goes by its row's number."""
    _, image, question = (text_of(record.get(field), f"{where}: {field}") for field in ("id", "image", "question"))
    if not (image and question):
        raise InputError(f"{where}: has no {'question' if image else 'image'}")
    choices = texts_of(record.get("choices"), f"{where}: choices")
    return Row(number, _id(record, number), PureWindowsPath(image).as_posix(), question, choices)


def text_of(value: Any, where: str) -> str:
    if isinstance(value, list | dict):
        raise InputError(f"{where} should be text")
    return "" if value is None else str(value).strip()


def texts_of(value: Any, where: str) -> tuple[str, ...]:
    """A list; in a cell, a JSON list or values with `|` between them."""
    if isinstance(value, str):
        value = parse_json(value, list, where) if value.lstrip().startswith("[") else value.split("|")
    items = value if isinstance(value, list) else [] if value is None else [value]
    if any(item is None or isinstance(item, list | dict) for item in items):
        raise InputError(f"{where}: should be a list of texts")
    return tuple(filter(None, (str(item).strip() for item in items)))


def _id(record: Mapping[str, Any], number: int) -> str | int:
    value = record.get("id")
    if isinstance(value, int):
        return value
    return number if value is None else str(value).strip() or number


def _records(path: Path) -> _Records:
    """The table reader stops at a malformed row; the rows from there on are taken one by one."""
    from kvqa.tabular.sheets import read_records
    from kvqa.tabular.text import file_type

    last = 0
    try:
        for last, record in read_records(path):
            yield last, record
    except InputError as error:
        if file_type(path) in (".jsonl", ".ndjson"):
            rest = _json_lines(path)
        elif file_type(path) in (".csv", ".tsv", ".txt"):
            rest = _delimited_lines(path, error)
        else:
            raise
        yield from ((number, record) for number, record in rest if number > last)


def _json_lines(path: Path) -> _Records:
    from kvqa.tabular.text import open_text

    for number, line in enumerate(open_text(path), 1):
        if line.strip():
            try:
                record = parse_json(line.strip(), dict, f"{path}: row {number}")
            except InputError as error:
                yield number, error
            else:
                yield number, {key.strip().casefold(): value for key, value in record.items()}


def _delimited_lines(path: Path, first_error: InputError) -> _Records:
    from kvqa.tabular.delimited import delimited_rows
    from kvqa.tabular.sheets import read_sheets

    sheet = next(read_sheets(path))
    keys = [name.casefold() for name in sheet.header]
    if any(key and keys.count(key) > 1 for key in keys):
        raise first_error
    for number, cells in delimited_rows(path):
        if number <= sheet.header_row or not any(map(str.strip, cells)):
            continue
        if any(map(str.strip, cells[len(keys) :])):
            cause = "more cells than the header; put quotes around a value that holds the separator"
            yield number, InputError(f"{path}: row {number}: {cause}")
        else:
            yield number, dict(zip(keys, cells, strict=False))
