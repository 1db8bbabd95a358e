"""Checking JSON against its schema, with a message that names the record."""

import json
from functools import cache
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from kvqa.errors import InputError
from kvqa.tabular.text import open_text

_adapter = cache(TypeAdapter)
_NOT_AN_OBJECT = ("dataclass_type", "dict_type", "model_type")


def read_json(path: Path, schema: Any) -> Any:
    """A JSON file as the type `schema`."""
    return parse_json(open_text(path).read(), schema, str(path))


def parse_json(text: str, schema: Any, where: str) -> Any:
    try:
        value = json.loads(text)
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}, " if "\n" in text else ""
        raise InputError(f"{where}: not valid JSON at {place}column {error.colno}: {error.msg}") from error
    except (RecursionError, ValueError) as error:
        raise InputError(f"{where}: JSON that is nested too deeply, or holds too long a number") from error
    return validate(value, schema, where)


def validate(value: Any, schema: Any, where: str) -> Any:
    """`value` as the type `schema`, or an InputError like `f.json: record 3 (question 17), answer: field required`."""
    try:
        return _adapter(schema).validate_python(value)
    except ValidationError as error:
        problem = error.errors()[0]
        cause = "should be a JSON object" if problem["type"] in _NOT_AN_OBJECT else problem["msg"]
        parts = (where, _trail(value, problem["loc"]), cause[0].lower() + cause[1:])
        raise InputError(": ".join(filter(None, parts))) from error


def _trail(value: Any, location: tuple[int | str, ...]) -> str:
    steps = []
    for step in location:
        if isinstance(value, list) and isinstance(step, int) and step < len(value):
            value = value[step]
            known = isinstance(value, dict) and "question_id" in value
            steps.append(f"record {step + 1}" + (f" (question {value['question_id']})" if known else ""))
        elif isinstance(value, dict):  # any other step names a branch of a union, not a place in the file
            value = value.get(step)
            steps.append(str(step))
    return ", ".join(steps)
