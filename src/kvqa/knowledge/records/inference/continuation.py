"""Rows without a name under a row with one: its variants, or more entries about it."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa

from kvqa.knowledge.arrays.sorted_arrays import row_starts
from kvqa.knowledge.records import headers
from kvqa.knowledge.records.column import Column, ColumnType

_DESCRIPTIVE = (ColumnType.TEXT, ColumnType.LONG_TEXT, ColumnType.LIST, ColumnType.URL, ColumnType.PHOTO)
# A row with an id of its own and this many descriptive cells is a whole record, and only lacks a name.
_WHOLE_RECORD = 3
_ROW_REMARK = headers.Words("note|remark|comment|memo")


def continued(columns: Sequence[Column], name: int, row_numbers: np.ndarray) -> tuple[list[Column], list[str]]:
    """The columns with the name carried down, and notes that say so.

    A descriptive column that every continuing row leaves empty, such as a product's vendor, is carried down too.
    Numbers, dates and flags never are: a variant's missing price is unknown.
    """
    named = columns[name].codes >= 0
    # Records made from triples stand in no order.
    if named.all() or columns[name].origins is not None:
        return list(columns), []
    above = np.maximum.accumulate(np.where(named, np.arange(len(named)), -1))
    rows = np.flatnonzero(~named & (above >= 0))
    rows = rows[~_stand_alone(columns, name, rows, above[rows])]
    # A row that stands alone ends the run above it.
    alone = ~named
    alone[rows] = False
    rows = rows[np.maximum.accumulate(np.where(alone, np.arange(len(named)), -1))[rows] < above[rows]]
    carried = [
        _carried(column, rows, above[rows], row_numbers, cite=place != name)
        if len(rows) and (place == name or _is_shared(column, rows, above[rows]))
        else column
        for place, column in enumerate(columns)
    ]
    header, nameless = columns[name].header, np.flatnonzero(carried[name].codes < 0)
    notes = [
        f"{len(which)} row(s) with an empty {header!r} {what}, the first being row {row_numbers[which[0]]}"
        for which, what in ((rows, "continue the row above"), (nameless, "go by their id or row number"))
        if len(which)
    ]
    return carried, notes


def _stand_alone(columns: Sequence[Column], name: int, rows: np.ndarray, above: np.ndarray) -> np.ndarray:
    """Which rows are other things, whose name is not known. An id before the name tells, if there is one."""
    differs = {
        place: (column.codes[rows] >= 0) & (column.codes[rows] != column.codes[above])
        for place, column in enumerate(columns)
        if column.type == ColumnType.ID and place != name
    }
    leading = [
        place
        for place in differs
        if place < name and not headers.PRINTED_CODE.within(columns[place].header) or place == 0
    ]
    if leading:
        return differs[leading[0]]
    described = sum(
        (column.codes[rows] >= 0 for column in columns if column.type in _DESCRIPTIVE), np.zeros(len(rows), int)
    )
    return np.logical_or.reduce([np.zeros(len(rows), bool), *differs.values()]) & (described >= _WHOLE_RECORD)


def _is_shared(column: Column, rows: np.ndarray, above: np.ndarray) -> bool:
    """Empty in every continuing row, though rows that they continue have it."""
    is_descriptive = column.type in _DESCRIPTIVE and not _ROW_REMARK.end(column.header)
    return is_descriptive and (column.codes[rows] < 0).all() and (column.codes[above] >= 0).any()


def _carried(column: Column, rows: np.ndarray, above: np.ndarray, row_numbers: np.ndarray, cite: bool) -> Column:
    """A cell that is carried down is cited where it was written."""
    codes, cited = column.codes.copy(), row_numbers.copy()
    codes[rows], cited[rows] = codes[above], cited[above]
    column = replace(column, codes=codes)
    if not cite:
        return column
    owners = column.entries()[2] if column.given_apart else np.flatnonzero(codes >= 0)
    return replace(column, origins=pa.LargeListArray.from_arrays(row_starts(owners, len(codes)), cited[owners]))
