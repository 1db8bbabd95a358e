"""Parting a sheet where empty rows or columns lie between two tables."""

import re

import numpy as np

from kvqa.tabular.grid import Grid, Line
from kvqa.tabular.layout.headers import CONTEXT_ROWS, SAMPLE_ROWS, find_header, is_table
from kvqa.tabular.layout.labels import (
    heads_values,
    holds_values,
    is_header_word,
    is_label,
    is_remark,
    is_value,
    reads_as_header,
)

_MOST_GAPS = 1000
"""With more gaps than this, they only space out one table."""
_HEADER_SCORE = 1.5
"""The evidence for a new header: more than any one cell gives."""
_THINGS = re.compile(r"(?i)(\w+ )?name|(item|product|tool|supplier|vendor|customer|employee|person|room|company)s?")
"""Headers that begin a table of their own after an empty column."""


def regions(grid: Grid, across: bool) -> list[Grid]:
    """Each table with its titles and footnotes, and each side note. Only with `across` can they be side by side."""
    if not across:
        return _stacked(grid)
    return [part for side in _side_by_side(grid) for band in _stacked(side) for part in _side_by_side(band)]


def _stacked(grid: Grid) -> list[Grid]:
    apart = (np.diff(grid.numbers) > 1) | (grid.sizes[:-1] == 1)
    candidates = (np.flatnonzero(apart & (grid.sizes[1:] > 1)) + 1).tolist()
    parts, start = [], 0
    for index in candidates if len(candidates) <= _MOST_GAPS else ():
        line = grid.line(index)
        if not all(map(is_label, line.values())):
            continue
        top = index
        while top > start and grid.sizes[top - 1] == 1 and (top == index or not grid.after_gap(top)):
            top -= 1
        if not grid.after_gap(top) and grid.after_gap(index):
            top = index  # the lone cells are footnotes of the table above
        above = grid.part(start, min(top, start + SAMPLE_ROWS))
        if not is_table(above.lines(0, SAMPLE_ROWS)):
            continue
        header = find_header(above)
        before = grid.lines(max(start + header.stop, top - CONTEXT_ROWS), top)
        after = [row for row in grid.lines(index + 1, index + 1 + CONTEXT_ROWS) if len(row) > 1]
        repeats = line in above.lines(header.start, header.stop)
        if before and after and not repeats and _starts_table(line, header.names, before, after, titled=top < index):
            parts.append(grid.part(start, top))
            start = top
    return [*parts, grid.part(start, len(grid)) if start else grid]


def _starts_table(line: Line, header: Line, before: list[Line], after: list[Line], titled: bool) -> bool:
    """Whether a row of labels after a gap is a new header, and not the next row of the table above."""
    if any(row.get(column) == cell for row in (*before, *after) for column, cell in line.items()):
        return False
    if max(line) > max(header) and all(max(row) > max(header) for row in after):
        return True
    names = {name.casefold() for name in header.values()}
    score, changes = 0.0, 0
    for column, cell in line.items():
        sides = [heads_values(line, column, rows) for rows in (before, after)]
        changed = any(sides) and {holds_values(before, column), holds_values(after, column)} == {True, False}
        changes += changed
        # A word between two runs of numbers may be a value such as `on request`.
        score += 1 if changed or is_header_word(cell) or cell.casefold() in names else 0.5 * any(sides)
    narrower = max(max(row) for row in (line, *after)) < max(header)
    return score >= max(_HEADER_SCORE, len(line) / 2) or changes > (not (titled or narrower))


def _side_by_side(grid: Grid) -> list[Grid]:
    runs = np.split(grid.used_columns, np.flatnonzero(np.diff(grid.used_columns) > 1) + 1)
    if len(runs) == 1:
        return [grid]

    def between(first: int, last: int) -> Grid:
        return grid.select((grid.columns >= first) & (grid.columns <= last))

    parts, first = [], runs[0][0]
    for previous, run in zip(runs, runs[1:], strict=False):
        left = between(first, previous[-1])
        if not _same_table(left, between(run[0], run[-1])):
            parts.append(left)
            first = run[0]
    return [*parts, between(first, runs[-1][-1])]


def _same_table(left: Grid, right: Grid) -> bool:
    """Whether the empty column between them only spaces out one table."""
    shared = np.isin(right.numbers, left.numbers).sum()
    if len(left.used_columns) == 1:
        return 2 * shared > len(right)
    header = find_header(left)
    level = np.flatnonzero(np.isin(right.numbers, left.numbers[header.start : header.stop]))
    dense = 2 * shared > len(left) - header.start
    if not len(level):
        return dense and not reads_as_header(right.line(find_header(right).start))
    names = list(right.line(level[-1]).values())
    if len(right.used_columns) == 1:
        return is_header_word(names[0]) or (dense and not is_remark(names[0]))
    if names[0] == next(iter(header.names.values())) or is_remark(names[0]) or not all(map(is_label, names)):
        return False
    left_end, right_end = (side.numbers[side.sizes > 1].max(initial=0) for side in (left, right))
    unbroken = right_end - right.numbers[level[-1]] == np.count_nonzero(right.sizes[level[-1] + 1 :] > 1) > 0
    keys = right.part(level[-1] + 1, len(right)).column(right.used_columns[0])[0]
    keyed = len(keys.unique()) == len(keys) and not any(map(is_value, keys[:CONTEXT_ROWS].to_pylist()))
    ends_early = right_end < left_end - (not keyed)
    return right_end <= left.numbers[-1] and not (unbroken and (ends_early or (keyed and _THINGS.fullmatch(names[0]))))
