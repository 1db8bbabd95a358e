"""A questions file: JSON Lines or a table, with `image`, `question`, and optionally `id`, `choices` and `about`."""

from collections.abc import Iterator, Mapping
from pathlib import Path, PureWindowsPath
from typing import Any, NamedTuple

from kvqa.errors import InputError
from kvqa.validation import parse_json


class Row(NamedTuple):
    """One question. `image` is as the file gives it, with forward slashes. A row that is unusable has an `error`."""

    number: int
    id: str | int
    image: str
    question: str
    choices: tuple[str, ...] = ()
    about: str = ""
    error: str | None = None


def read_rows(path: Path) -> Iterator[Row]:
    """Every row, the unusable ones too. Only a fault of the whole file raises."""
    from kvqa.tabular.files import records_or_errors

    for number, record in records_or_errors(path):
        if isinstance(record, InputError):
            yield Row(number, number, "", "", error=str(record))
            continue
        try:
            yield parse_row(record, number, f"{path}: row {number}")
        except InputError as error:
            yield Row(number, _id(record, number), "", "", error=str(error))


def parse_row(record: Mapping[str, Any], number: int, where: str) -> Row:
    """The question in a record with casefolded keys. Without an id, it goes by its row's number."""
    fields = ("id", "image", "question", "about")
    _, image, question, about = (text_of(record.get(field), f"{where}: {field}") for field in fields)
    if not (image and question):
        raise InputError(f"{where}: has no {'question' if image else 'image'}")
    choices = texts_of(record.get("choices"), f"{where}: choices")
    return Row(number, _id(record, number), PureWindowsPath(image).as_posix(), question, choices, about)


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
    return number if value is None or isinstance(value, list | dict) else str(value).strip() or number
