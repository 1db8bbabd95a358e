"""A table of records from columns of cells."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow.compute as pc

from kvqa.knowledge.records.column import Column, ColumnType
from kvqa.knowledge.records.inference.continuation import continued
from kvqa.knowledge.records.inference.indexing import code_pattern, indexes
from kvqa.knowledge.records.inference.logs import find_log
from kvqa.knowledge.records.inference.naming import choose_name, is_amount, other_names, topic_of
from kvqa.knowledge.records.inference.photos import photo_lists
from kvqa.knowledge.records.inference.types import typed_columns
from kvqa.knowledge.records.table import Table


def build_table(
    source: str,
    row_numbers: np.ndarray,
    columns: Sequence[Column],
    *,
    name_column: int | None = None,
    folder: Path | None = None,
    photos: Mapping[int, Sequence[str | Path]] | None = None,
    notes: Sequence[str] = (),
) -> Table:
    """Infer what is not given. The columns come from `cells.gathered`, and all of them and all rows are kept.

    Cells name photos within `folder`; without one, as for an upload, no cell is a path. `photos` gives more, by row.
    """
    title = title_of(source)
    columns = typed_columns(columns, folder)
    topic = topic_of(columns, title)
    name = choose_name(columns, topic) if name_column is None else name_column
    columns, continuing = continued(columns, name, row_numbers)
    log = find_log(columns, name, title, name_is_given=name_column is not None)
    name = log.subject_column if log else name
    others = other_names(columns, name)
    for place, column in enumerate(columns):
        if place == name or (place in others and column.type != ColumnType.LIST):
            columns[place] = column = _as_names(column)
        if column.type == ColumnType.ID:
            columns[place] = replace(column, code_pattern=code_pattern(column))
    unclear = [note for column in columns for note in _doubts(column)]
    return Table(
        source,
        title,
        columns,
        name,
        row_numbers.astype(np.int32),
        *indexes(columns, [name, *others]),
        is_log=log is not None,
        date_column=log.date_column if log else None,
        alias_columns=others,
        notes=[*notes, *continuing, *unclear],
        photo_lists=photo_lists(columns, folder, photos or {}, len(row_numbers)),
    ).with_fingerprint()


def title_of(source: str) -> str:
    """`stock` for `south/stock.csv.gz`, `shop.xlsx:stock` and `stock.xlsx:Sheet1`."""
    file, _, sheet = source.partition(":")
    is_unnamed = sheet.lower().rstrip(" 0123456789") in (
        "",
        "sheet",
        "table",
        "tabelle",
        "feuil",
        "hoja",
        "blad",
        "data",
    )
    return Path(file.removesuffix(".gz")).stem if is_unnamed else sheet


def _doubts(column: Column) -> Iterator[str]:
    if column.ambiguity:
        yield f"{column.header!r} is ambiguous: {column.ambiguity}"
    if column.type == ColumnType.ID:
        rounded = column.texts.filter(pc.match_substring_regex(column.texts, r"^\d[.,]\d+E\+\d\d$"))
        if len(rounded):
            yield f"{column.header!r} holds codes like {rounded[0]} that a spreadsheet has rounded; save them as text"


def _as_names(column: Column) -> Column:
    """A name is whole, whatever commas or bars it holds. Names that are codes or plain numbers are ids.

    Where a table has no better name than a date or an amount, those keep their values.
    """
    if column.type in (ColumnType.DATE, ColumnType.FLAG, ColumnType.PHOTO) or is_amount(column):
        return column
    if column.type in (ColumnType.ID, ColumnType.NUMBER):
        return replace(column, type=ColumnType.ID, parsed=None, ambiguity="")
    if column.type == ColumnType.TEXT or (column.given_apart and column.origins is not None):
        return replace(column, type=ColumnType.NAME)
    return replace(column, type=ColumnType.NAME, members=None, given_apart=False)
