"""Noticing a table whose things are in its columns."""

import re

import numpy as np

from kvqa.tabular.grid import Grid
from kvqa.tabular.layout.labels import is_header_word, is_label, is_period, is_unknown, is_value

_MOST_ATTRIBUTES = 200
"""A table with more rows than this has its things in them."""
_ATTRIBUTE = re.compile(r"(?i)(attribute|property|propertie|field|feature|spec|specification|parameter|key)s?")


def names_attributes(corner: str) -> bool:
    """Whether the first cell of such a table names the labels under it, and not the things beside it."""
    return bool(_ATTRIBUTE.fullmatch(corner))


def turned(grid: Grid, header_row: int, body: Grid) -> Grid | None:
    """The header and the body with rows and columns exchanged, if its things are in the columns."""
    if not 1 < len(body) <= _MOST_ATTRIBUTES:
        return None
    table = grid.select(np.isin(grid.rows, [header_row, *body.numbers]) & np.isin(grid.columns, body.used_columns))
    if len(table) == len(body):
        return None
    first = table.used_columns[0]
    header, *lines = table.lines(0, len(table))
    corner = header.pop(first, "")
    labels = [line.pop(first, "") for line in lines]
    if not header or not all(label and is_label(label) for label in labels) or len(set(labels)) < len(labels):
        return None
    known = sum(map(is_header_word, labels))
    if names_attributes(corner) and [name.casefold() for name in header.values()] == ["value"]:
        return table.part(1, len(table)).transposed() if "name" in map(str.casefold, labels) else None
    things = header.values()
    if 2 * sum(is_header_word(name) or is_period(name) or is_value(name) for name in things) >= len(things):
        return None
    if known >= max(2, len(labels) / 2) or (names_attributes(corner) and known):
        return table.transposed()
    rows = [[cell for cell in line.values() if not is_unknown(cell)] for line in lines]
    rows = [row for row in rows if len(row) > 1]
    numeric = sum(all(map(is_value, row)) for row in rows)
    wordy = [row for row in rows if not any(map(is_value, row))]
    varied = sum(len(set(row)) > 1 for row in wordy)
    # Each row is all numbers or all words, so every column is a mix of the two.
    by_row = numeric + len(wordy) == len(rows) and numeric > 0 and varied > 0 and varied + known > 1
    return table.transposed() if by_row and not any(map(is_header_word, things)) else None
