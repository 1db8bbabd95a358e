"""JSON and JSON Lines files as tables."""

import json
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from kvqa.errors import InputError
from kvqa.tabular import limits
from kvqa.tabular.grid import Grid, Sheet
from kvqa.tabular.json_ld import is_linked_data, linked_collections
from kvqa.tabular.json_records import objects, read_json, strict
from kvqa.tabular.json_shapes import Record, collections, opened
from kvqa.tabular.layout.sheet import sheet_tables
from kvqa.tabular.table import TEXT, Column, Table

_BATCH = 256
"""Few enough rows that they are freed before the garbage collector looks at them."""


def json_tables(path: Path) -> list[Table]:
    """Numbers keep their spelling."""
    values, notes = read_json(path, parse_int=str, parse_float=str, parse_constant=str)
    first = list(islice(strict(values), 2))
    try:
        if len(first) != 1:
            tables = [_table(path.name, strict(objects(chain(first, values), path)), str(path))]
        else:
            tables = _document_tables(path, first[0][1], notes)
    except UnicodeError as error:
        raise InputError(f"{path}: a text holds half of an escaped character") from error
    for table in tables[:1]:
        table.notes[:0] = notes
    return tables


def _document_tables(path: Path, document: Any, notes: list[str]) -> list[Table]:
    found, skipped = (
        (linked_collections(document, str(path)), []) if is_linked_data(document) else collections(document)
    )
    notes += skipped
    tables = []
    for key, records in found:
        origin, where = (f"{path.name}:{key}", f"{path}: {key}") if key and len(found) > 1 else (path.name, str(path))
        if records and all(isinstance(row, list) for row in records):
            tables += _array_tables(origin, records, where)
        else:
            tables.append(_table(origin, strict(objects([(1, records)], where)), where))
    return tables


def _array_tables(origin: str, rows: list[list[Any]], where: str) -> list[Table]:
    cells = (
        (number, column, " | ".join(text for _, text in _leaves("", value, f"{where}: row {number}")))
        for number, row in enumerate(rows, 1)
        for column, value in enumerate(row)
    )
    grid = Grid.of_cells(cells, where)
    return sheet_tables(Sheet("", grid), origin, where) if grid else []


def _table(origin: str, records: Iterator[tuple[int, Record]], where: str) -> Table:
    """Keys that differ only in case or padding are one column."""
    chunks: dict[str, tuple[str, list[pa.Array], list[np.ndarray]]] = {}
    numbers: list[int] = []
    while batch := list(islice(records, _BATCH)):
        rows, fields = [row for row, _ in batch], [opened(record) for _, record in batch]
        for outer in dict.fromkeys(chain.from_iterable(fields)):
            for key, (texts, places) in _texts(outer, [record.get(outer) for record in fields], rows, where).items():
                _, text_chunks, place_chunks = chunks.setdefault(key.strip().casefold(), (key, [], []))
                text_chunks.append(texts)
                place_chunks.append(places + len(numbers))
            limits.COLUMNS.check(len(chunks), where)
        numbers += rows
    columns = [Column.of_parts(*chunks.pop(key)) for key in list(chunks)]
    return Table(origin, columns, np.array(numbers, np.int32))


def _texts(key: str, values: list[Any], rows: list[int], where: str) -> dict[str, tuple[pa.Array, np.ndarray]]:
    """One key's values as columns, each with its texts and the index of the value that each came from."""
    with suppress(pa.ArrowTypeError):
        texts = pa.array(values, TEXT)
        return {key: (texts.drop_null(), np.flatnonzero(texts.is_valid().to_numpy(zero_copy_only=False)))}
    cells: dict[str, tuple[list[str], list[int]]] = defaultdict(lambda: ([], []))
    for place, value in enumerate(values):
        for name, text in _leaves(key, value, f"{where}: row {rows[place]}") if value is not None else ():
            cells[name][0].append(text)
            cells[name][1].append(place)
        limits.COLUMNS.check(len(cells), where)
    return {name: (pa.array(texts, TEXT), np.array(places)) for name, (texts, places) in cells.items()}


def _leaves(key: str, value: Any, where: str, depth: int = 0) -> Iterator[tuple[str, str]]:
    """The texts in a JSON value. A nested object's keys are joined to its own: `size width`."""
    limits.JSON_DEPTH.check(depth, where)
    if isinstance(value, dict):
        for inner, item in value.items():
            yield from _leaves(f"{key} {inner}", item, where, depth + 1)
    elif isinstance(value, list):
        for item in value or [None]:
            yield from _leaves(key, item, where, depth + 1)
    else:
        yield key, value if isinstance(value, str) else "" if value is None else json.dumps(value)
