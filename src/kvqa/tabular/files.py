"""The tables in a file of any type."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from kvqa.errors import InputError
from kvqa.tabular import limits
from kvqa.tabular.attributes import with_attributes
from kvqa.tabular.delimited import DELIMITED_TYPES, read_delimited
from kvqa.tabular.grid import Sheet
from kvqa.tabular.json_records import JSON_TYPES, objects, read_json, strict
from kvqa.tabular.json_tables import json_tables
from kvqa.tabular.layout.sheet import sheet_records, sheet_tables
from kvqa.tabular.markup import as_text
from kvqa.tabular.table import Table
from kvqa.tabular.text import NoTable, file_type

_ZIPPED_WORKBOOKS = (".xlsx", ".xlsm", ".xltx", ".ods")
_PARQUET_TYPES = (".parquet", ".pq")
TABLE_TYPES = (*DELIMITED_TYPES, *_ZIPPED_WORKBOOKS, ".xls", *_PARQUET_TYPES, *JSON_TYPES)
"""The extensions that say a file is a table. A file with any other is read if its content shows columns."""
_ZIP, _OLE = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"


def read_tables(path: Path) -> Iterator[Table]:
    """The tables in a text file, a workbook, JSON or Parquet. A file that is something else raises `NoTable`."""
    if file_type(path) in JSON_TYPES:
        tables = json_tables(path)
    elif file_type(path) in _PARQUET_TYPES:
        from kvqa.tabular.parquet import parquet_table

        tables = [parquet_table(path)]
    else:
        tables = _sheets_tables(path)
    pa.default_memory_pool().release_unused()
    while tables:
        table = tables.pop(0)
        _check_cells(table, path)
        yield with_attributes(replace(table, columns=[as_text(column) for column in table.columns]))


def read_records(path: Path) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each row's number and its cells by header, casefolded. JSON values keep their types; other cells are text."""
    return strict(records_or_errors(path))


def records_or_errors(path: Path) -> Iterator[tuple[int, dict[str, Any] | InputError]]:
    """As `read_records`, but a malformed row gives its error and the rest are read. A fault of the file raises."""
    if file_type(path) in JSON_TYPES:
        for number, value in objects(read_json(path).values, path):
            if isinstance(value, dict):
                value = {key.strip().casefold(): cell for key, cell in value.items()}
            yield number, value
        return
    sheets = [sheet for sheet in _read_sheets(path) if sheet.grid]
    for sheet in [sheet for sheet in sheets if _has_columns(sheet)] or sheets:
        yield from sheet_records(sheet, _where(path, sheet))


def _read_sheets(path: Path) -> list[Sheet]:
    """The content tells a workbook from text, since programs often save one under the name of the other."""
    try:
        with path.open("rb") as file:
            start = file.read(len(_ZIP))
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    if start not in (_ZIP, _OLE) and file_type(path) not in _ZIPPED_WORKBOOKS:
        return [read_delimited(path)]
    if start == _OLE and file_type(path) not in TABLE_TYPES:
        raise NoTable(f"{path}: not a table but an Office document; save a table as CSV or .xlsx")
    from kvqa.tabular.workbooks.reading import read_workbook

    return read_workbook(path, zipped=start != _OLE)


def _sheets_tables(path: Path) -> list[Table]:
    """Beside real tables, a sheet of one column holds instructions or a list of choices."""
    sheets, tables, notes = _read_sheets(path), [], []
    has_tables = any(map(_has_columns, sheets))
    for sheet in sheets:
        if not sheet.grid:
            notes += sheet.notes
        elif has_tables and not _has_columns(sheet):
            notes.append(f"the sheet {sheet.name!r} has a single column and was left out")
        else:
            tables += sheet_tables(sheet, f"{path.name}:{sheet.name}" if sheet.name else path.name, _where(path, sheet))
    if notes and not tables:
        raise InputError(f"{path}: no data rows; {notes[0]}")
    if notes:
        next((table for table in tables if len(table.rows)), tables[0]).notes.extend(notes)
    return tables


def _has_columns(sheet: Sheet) -> bool:
    return sheet.grid.sizes.max(initial=0) > 1


def _where(path: Path, sheet: Sheet) -> str:
    return f"{path}: {sheet.name}" if sheet.name else str(path)


def _check_cells(table: Table, path: Path) -> None:
    for column in table.columns:
        if (pc.max(pc.binary_length(column.values.dictionary)).as_py() or 0) > limits.CELL_LENGTH.most:
            lengths = pc.utf8_length(column.values.dictionary).to_numpy()[column.values.indices.to_numpy()]
            limits.CELL_LENGTH.check(lengths.max(), f"{path}: row {table.rows[column.places[lengths.argmax()]]}")
