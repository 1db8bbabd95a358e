"""Tables of any file type as columns of text."""

import json
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kvqa.errors import InputError
from kvqa.tabular.json_records import json_records, json_records_or_errors, strict
from kvqa.tabular.sheets import JSON_TYPES, Sheet, read_sheets
from kvqa.tabular.table import TEXT, Column, Table
from kvqa.tabular.text import file_type

TABLE_TYPES = (".csv", ".tsv", ".tab", ".xlsx", ".xlsm", ".xlsb", ".xls", ".ods", ".parquet", ".pq", *JSON_TYPES)
_BATCH = 256
"""Few enough rows that they are freed before the garbage collector looks at them."""


def read_tables(path: Path) -> Iterator[Table]:
    """The tables in a CSV, TSV, Excel, JSON or Parquet file."""
    if file_type(path) in JSON_TYPES:
        yield _from_json(path)
    elif file_type(path) in (".parquet", ".pq"):
        yield _from_parquet(path)
    else:
        for sheet in read_sheets(path):
            yield _from_sheet(path, sheet)


def read_records(path: Path) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each row's number and its cells by header, casefolded. JSON values keep their types; other cells are text."""
    return strict(records_or_errors(path))


def records_or_errors(path: Path) -> Iterator[tuple[int, dict[str, Any] | InputError]]:
    """As `read_records`, but a malformed row gives its error and the rest are read. A fault of the file raises."""
    if file_type(path) in JSON_TYPES:
        for number, value in json_records_or_errors(path):
            yield (
                number,
                value if isinstance(value, InputError) else {k.strip().casefold(): v for k, v in value.items()},
            )
        return
    for sheet in read_sheets(path):
        keys = [name.casefold() for name in sheet.header]
        for number, cells in sheet.rows:
            if isinstance(cells, InputError):
                yield number, cells
                continue
            record: dict[str, Any] = {}
            for key, cell in zip(keys, map(str.strip, cells), strict=True):
                if key and cell and record.get(key) not in (None, "", cell):
                    raise InputError(f"{path}: row {number}: two columns are called {key!r}, and they differ")
                if key and not record.get(key):
                    record[key] = cell
            yield number, record


def _from_sheet(path: Path, sheet: Sheet) -> Table:
    chunks = [pa.array([], TEXT)]
    numbers: list[int] = []
    body = strict(sheet.rows)
    while batch := list(islice(body, _BATCH)):
        rows, cells = zip(*batch, strict=True)
        numbers += rows
        chunks.append(pa.array(list(chain.from_iterable(cells)), TEXT))
    grid = pa.concat_arrays(chunks)
    del chunks
    starts = np.arange(len(numbers)) * len(sheet.header)
    columns = [Column.of(name, grid.take(starts + place)) for place, name in enumerate(sheet.header)]
    origin = f"{path.name}:{sheet.name}" if sheet.name else path.name
    return Table(origin, columns, np.array(numbers, np.int32), sheet.header_row)


def _from_json(path: Path) -> Table:
    """Numbers keep their spelling, and keys that differ only in case or padding are one column."""
    records = json_records(path, parse_int=str, parse_float=str, parse_constant=str)
    chunks: dict[str, tuple[str, list[pa.Array], list[np.ndarray]]] = {}
    numbers: list[int] = []
    while batch := list(islice(records, _BATCH)):
        rows, objects = zip(*batch, strict=True)
        for outer in dict.fromkeys(chain.from_iterable(objects)):
            try:
                found = _json_texts(outer, [record.get(outer) for record in objects])
            except UnicodeError as error:
                raise InputError(f"{path}: {outer!r} holds half of an escaped character") from error
            for key, (texts, places) in found.items():
                _, text_chunks, place_chunks = chunks.setdefault(key.strip().casefold(), (key, [], []))
                text_chunks.append(texts)
                place_chunks.append(places + len(numbers))
        numbers += rows
    columns = [
        Column.of(key, pa.concat_arrays(texts), np.concatenate(at).astype(np.int32))
        for key, texts, at in chunks.values()
    ]
    return Table(path.name, columns, np.array(numbers, np.int32))


def _json_texts(key: str, values: list[Any]) -> dict[str, tuple[pa.Array, np.ndarray]]:
    """One key's values as columns, each with its texts and the index of the value that each came from."""
    with suppress(pa.ArrowTypeError):
        return {key: (pa.array(values, TEXT), np.arange(len(values)))}
    cells: dict[str, tuple[list[str], list[int]]] = defaultdict(lambda: ([], []))
    for place, value in enumerate(values):
        for name, text in _leaves(key, value) if value is not None else ():
            cells[name][0].append(text)
            cells[name][1].append(place)
    return {name: (pa.array(texts, TEXT), np.array(places)) for name, (texts, places) in cells.items()}


def _leaves(key: str, value: Any) -> Iterator[tuple[str, str]]:
    """The texts in a JSON value. A nested object's keys are joined to its own: `size width`."""
    if isinstance(value, dict):
        for inner, item in value.items():
            yield from _leaves(f"{key} {inner}", item)
    elif isinstance(value, list):
        for item in value or [None]:
            yield from _leaves(key, item)
    else:
        yield key, value if isinstance(value, str) else "" if value is None else json.dumps(value)


def _from_parquet(path: Path) -> Table:
    from pyarrow.parquet import ParquetFile

    try:
        with ParquetFile(path) as file:
            names, count = file.schema_arrow.names, file.metadata.num_rows
            arrays = file.read(use_threads=False).columns
        columns = [
            column
            for name in names
            for column in _flattened(path, name, arrays.pop(0).combine_chunks(), np.arange(count))
            if name != "__index_level_0__" or not pa.types.is_integer(file.schema_arrow.field(name).type)
        ]
    except pa.ArrowException as error:
        raise InputError(f"{path}: not a readable Parquet file ({error})") from error
    return Table(path.name, columns, np.arange(1, count + 1, dtype=np.int32))


def _flattened(path: Path, name: str, values: pa.Array, places: np.ndarray) -> Iterator[Column]:
    """An Arrow column as text: lists give several values, and structs several columns."""
    kind = values.type
    if pa.types.is_struct(kind):
        for field, inner in zip(kind, values.flatten(), strict=True):
            yield from _flattened(path, f"{name} {field.name}", inner, places)
    elif pa.types.is_list(kind) or pa.types.is_large_list(kind) or pa.types.is_fixed_size_list(kind):
        sizes = pc.fill_null(pc.list_value_length(values), 0).to_numpy()
        yield from _flattened(path, name, values.flatten(), np.repeat(places, sizes))
    else:
        if pa.types.is_floating(kind):
            values = pc.if_else(pc.is_nan(values), None, values)
        try:
            texts = values.cast(TEXT)
        except pa.ArrowException as error:
            raise InputError(f"{path}: the column {name!r} holds {kind}, which is not text; drop it") from error
        if pa.types.is_timestamp(kind):
            texts = pc.replace_substring_regex(texts, r"( 00:00:00)?(\.0+)?$", "")
        yield Column.of(name, texts, places)
