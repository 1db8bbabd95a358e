"""A wide table as records: a row for each thing or entry, and a column for each attribute."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kvqa.knowledge.records import Column, Table, headers
from kvqa.knowledge.records.headers import Words
from kvqa.knowledge.records.inference.building import build_table
from kvqa.knowledge.records.inference.cells import gathered
from kvqa.tabular.table import TEXT
from kvqa.tabular.table import Column as TextColumn
from kvqa.tabular.table import Table as TextTable
from kvqa.text.names import name_key

_FORENAME = Words("first name|given name|forename|first")
_SURNAME = Words("last name|family name|surname|last")
_WHOLE_NAME = Words("(?:full |display )?name")


def wide_records(
    table: TextTable,
    folder: Path | None,
    name_column: str | None = None,
    keep_picture: Callable[[bytes], Path | None] | None = None,
) -> Table | None:
    """The table's records, or None if it has no rows.

    Cells name photos within `folder`; without one, no cell is a path. A `name_column` that the table lacks is ignored.
    `keep_picture` saves a picture that is placed in a workbook's row, and gives its path.
    """
    texts, notes = _text_columns(table)
    if not any(len(column.places) for column in texts):
        return None
    is_own = ~_adds_only_photos(texts, len(table.rows))
    if not is_own.all():
        first = table.rows[is_own.argmin()]
        notes.append(f"{np.sum(~is_own)} row(s) only add photos to the row above, the first being row {first}")
    record_of = is_own.cumsum() - 1
    columns = [_cells(column, is_own, record_of, table.rows) for column in texts]
    keys = [name_key(column.header) for column in columns]
    name = keys.index(name_key(name_column)) if name_column and name_key(name_column) in keys else None

    photos: dict[int, list[Path]] = {}
    if keep_picture:
        for row, files in table.pictures.items():
            photos.setdefault(int(record_of[row]), []).extend(filter(None, map(keep_picture, files)))
    if table.pictures and not any(photos.values()):
        notes.append("the pictures in its rows were not read")
    rows = table.rows[is_own]
    return build_table(table.origin, rows, columns, name_column=name, folder=folder, photos=photos, notes=notes)


def _text_columns(table: TextTable) -> tuple[list[TextColumn], list[str]]:
    """One column for each header, and the table's notes."""
    notes = list(table.notes)
    by_header: dict[str, list[TextColumn]] = {}
    for position, column in enumerate(table.columns, 1):
        if _is_row_counter(column) and len(table.columns) > 1:
            notes.append(f"column {position} only counts the rows, and was left out")
        elif column.name or len(column.places):
            header = column.name or f"column {position}"
            by_header.setdefault(name_key(header), []).append(replace(column, name=header))
    columns = list(map(_merged, by_header.values()))
    parts = [next((c for c in columns if words.are(c.name)), None) for words in (_FORENAME, _SURNAME)]
    if parts[0] and parts[1] and not any(_WHOLE_NAME.are(column.name) for column in columns):
        cells = [part.cells(len(table.rows)) for part in filter(None, parts)]
        full = pc.binary_join_element_wise(*cells, pa.scalar(" ", TEXT), null_handling="replace")
        columns.insert(
            min(place for place, c in enumerate(columns) if c is parts[0] or c is parts[1]), TextColumn.of("Name", full)
        )
        notes.append(f"{parts[0].name!r} and {parts[1].name!r} together make the column 'Name'")
    return columns, notes


def _adds_only_photos(columns: list[TextColumn], count: int) -> np.ndarray:
    """The rows with nothing but a photo, and the first cell of the row above or none. Shops export a gallery so."""
    has_photo, has_more = np.zeros(count, bool), np.zeros(count, bool)
    for column in columns[1:]:
        (has_photo if headers.PHOTO.within(column.name) else has_more)[column.places] = True
    first = np.full(count, -1)
    first[columns[0].places] = columns[0].values.indices.to_numpy()
    same = np.append(False, (first[1:] == first[:-1]) | (first[1:] < 0))
    return has_photo & ~has_more & same


def _cells(column: TextColumn, is_own: np.ndarray, record_of: np.ndarray, rows: np.ndarray) -> Column:
    """The column over the records. A photo from a row that is no record joins the record above."""
    count = int(record_of[-1]) + 1
    if count == len(rows):
        return gathered(column, count)
    if headers.PHOTO.within(column.name):
        return gathered(replace(column, places=record_of[column.places]), count, rows[column.places])
    kept = is_own[column.places]
    return gathered(
        TextColumn.of(column.name, column.values.filter(kept).dictionary_decode(), record_of[column.places[kept]]),
        count,
    )


def _merged(columns: list[TextColumn]) -> TextColumn:
    """Columns of one header give one column with several values a row."""
    if len(columns) == 1:
        return columns[0]
    values = pa.concat_arrays([column.values.dictionary_decode() for column in columns])
    return TextColumn.of(columns[0].name, values, np.concatenate([column.places for column in columns]))


def _is_row_counter(column: TextColumn) -> bool:
    """A column with no header that only counts the rows, as data frames write one."""
    counts = column.values[:100].to_pylist()
    unnamed = column.name in ("", "Unnamed: 0")
    return unnamed and bool(counts) and any(counts == [str(start + n) for n in range(len(counts))] for start in (0, 1))
