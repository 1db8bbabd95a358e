"""Finding rows of totals, and not things that are called Total."""

import re
from functools import cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kvqa.tabular.grid import Grid
from kvqa.tabular.layout.labels import is_unknown, is_value

_TOTAL = r"(grand |sub[- ]?|overall )?totals?|sum|summe|gesamt(summe)?|summa|totaal|totale|totalt|razem|итого|合计|合計"
_AVERAGE = r"average|avg|mean|median"
_STATISTIC = r"min|max|minimum|maximum|count"
_LABELLED = rf"(?i)^({_TOTAL}|{_AVERAGE}|{_STATISTIC})($|[ :.(])| (sub)?totals?:?$"
_ROWS_COMPARED = 3
"""A row is short, or has the largest numbers, only in comparison with this many above it."""
_TOLERANCE = 0.002
"""A total may differ by this share from the sum of the rounded numbers above it."""


class _Sums:
    """Checks cells against the sums above them, as totals are found from the top down."""

    def __init__(self, body: Grid) -> None:
        self.amounts = cache(lambda column: _amounts(body, column))
        self.totals: list[int] = []
        self._running = cache(lambda column: np.cumsum(self.amounts(column), axis=1))
        self._in_totals: dict[int, np.ndarray] = {}

    def add_total(self, index: int, columns: list[int]) -> None:
        self.totals.append(index)
        self._in_totals |= {at: self._in_totals.get(at, 0) + self.amounts(at)[:, index] for at in columns}

    def adds_up(self, index: int, column: int) -> bool:
        """Whether a cell is the sum of those since the last total, or of all that are no totals."""
        running, own = self._running(column), self.amounts(column)[:, index]
        since_last = running[:, index - 1] - (running[:, self.totals[-1]] if self.totals else 0)
        overall = running[:, index - 1] - self._in_totals.get(column, 0)
        return bool((np.isclose([since_last, overall], own, rtol=_TOLERANCE) & (own != 0)).any())

    def is_largest(self, index: int, column: int) -> bool:
        return bool((self.amounts(column)[0, index] > self.amounts(column)[0, :index]).all())


def total_rows(body: Grid) -> list[int]:
    """The indices of the rows that hold a word such as Total and numbers, or only sums."""
    labelled = pc.match_substring_regex(body.first_cells, _LABELLED).to_numpy(zero_copy_only=False)
    last, sums = int(np.flatnonzero(body.sizes > 1).max(initial=0)), _Sums(body)
    for index in sorted({*np.flatnonzero(labelled).tolist(), last, min(last + 1, len(body) - 1)} - {0}):
        line = body.line(index)
        figures = [column for column, cell in line.items() if is_value(cell)]
        words = list(dict.fromkeys(cell for cell in line.values() if not (is_value(cell) or is_unknown(cell))))
        candidate = labelled[index] if words else index > 1 and _only_row_without_first_cell(body, index)
        if figures and candidate and _is_total(body, index, words, figures, sums, closes=index >= last):
            sums.add_total(index, figures)
    return sums.totals


def _is_total(body: Grid, index: int, words: list[str], figures: list[int], sums: _Sums, closes: bool) -> bool:
    line, label = body.line(index), words[0].casefold().strip(" :.") if words else ""
    short = len({*words}) + len(figures) < body.sizes[max(index - _ROWS_COMPARED, 0) : index].max()
    follows, apart = sums.totals[-1:] == [index - 1], body.after_gap(index)
    adds_up = any(line[at].upper().startswith(("=SUM", "=SUBTOTAL")) or sums.adds_up(index, at) for at in figures)
    if len(words) > 1:
        return bool(re.fullmatch(_TOTAL, label)) and adds_up and index > 1
    if re.fullmatch(_TOTAL, label):
        largest = closes and index >= _ROWS_COMPARED and all(sums.is_largest(index, at) for at in figures)
        return short or follows or adds_up or largest or (closes and apart)
    if re.fullmatch(_AVERAGE, label):
        return follows or (closes and short) or apart
    if re.fullmatch(_STATISTIC, label):
        return follows
    if not label:
        return adds_up and short
    return "total" in label and adds_up and (short or (closes and index > 1))


def _only_row_without_first_cell(body: Grid, index: int) -> bool:
    """Where other rows also have no name, such a row continues the one above."""
    return np.flatnonzero(body.columns[body.starts[: index + 1]] > body.used_columns[0]).tolist() == [index]


def _amounts(body: Grid, column: int) -> np.ndarray:
    """A column's numbers, read with a decimal point and with a decimal comma: [2, rows], 0 where there is none."""
    texts, places = body.column(column)
    digits = pc.replace_substring_regex(texts, r"[^\d.,-]|\.$", "")
    amounts = np.zeros((2, len(body)))
    for reading, (thousands, decimal) in enumerate([(",", "."), (".", ",")]):
        numbers = pc.replace_substring(pc.replace_substring(digits, thousands, ""), decimal, ".")
        valid = pc.match_substring_regex(numbers, r"^-?\d{1,18}(\.\d+)?$")
        amounts[reading, places] = pc.if_else(valid, numbers, "0").cast(pa.float64()).to_numpy()
    return amounts
