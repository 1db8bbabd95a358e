"""A wide table as records: a row for each thing or entry, and a column for each attribute."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import pyarrow as pa

from kvqa.knowledge.records import Table
from kvqa.knowledge.records.inference.building import build_table
from kvqa.knowledge.records.inference.cells import gathered
from kvqa.tabular.table import Column as TextColumn
from kvqa.tabular.table import Table as TextTable
from kvqa.text.names import name_key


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
    notes, count = list(table.notes), len(table.rows)
    by_header: dict[str, list[TextColumn]] = {}
    for position, column in enumerate(table.columns, 1):
        if _is_row_counter(column) and len(table.columns) > 1:
            notes.append(f"column {position} only counts the rows, and was left out")
        elif column.name or len(column.places):
            header = column.name or f"column {position}"
            by_header.setdefault(name_key(header), []).append(TextColumn(header, column.values, column.places))
    columns = [gathered(_merged(same), count) for same in by_header.values()]
    if not any(column.filled for column in columns):
        return None
    wanted = name_key(name_column or "")
    name = list(by_header).index(wanted) if wanted in by_header else None
    photos = (
        {row: list(filter(None, map(keep_picture, files))) for row, files in table.pictures.items()}
        if keep_picture
        else {}
    )
    if table.pictures and not any(photos.values()):
        notes.append("the pictures in its rows were not read")
    return build_table(table.origin, table.rows, columns, name_column=name, folder=folder, photos=photos, notes=notes)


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
