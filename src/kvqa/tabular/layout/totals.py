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
_TOLERANCE = 0.002
"""A total may differ by this share from the sum of the rounded numbers above it."""


def total_rows(body: Grid) -> list[int]:
    """The indices of the rows that hold only a word such as Total and numbers, or only sums."""
    labelled = pc.match_substring_regex(
        body.first_cells, rf"^({_TOTAL}|{_AVERAGE}|{_STATISTIC})($|[ :.(])| (sub)?totals?:?$", ignore_case=True
    )
    last = int(np.flatnonzero(body.sizes > 1).max(initial=0))
    amounts = cache(lambda column: _amounts(body, column))
    running = cache(lambda column: np.cumsum(amounts(column), axis=1))
    found: list[int] = []
    in_totals: dict[int, np.ndarray] = {}

    def adds_up(index: int, column: int) -> bool:
        """Whether a cell is the sum of those since the last total, or of all that are no totals."""
        above = running(column)[:, index - 1]
        sums = np.stack([above - (running(column)[:, found[-1]] if found else 0), above - in_totals.get(column, 0)])
        own = amounts(column)[:, index]
        return bool((np.isclose(sums, own, rtol=_TOLERANCE) & (own != 0)).any())

    for index in sorted(
        {*np.flatnonzero(labelled.to_numpy(zero_copy_only=False)).tolist(), last, min(last + 1, len(body) - 1)} - {0}
    ):
        line = body.line(index)
        figures = [column for column, cell in line.items() if is_value(cell)]
        words = {cell for cell in line.values() if not (is_value(cell) or is_unknown(cell))}
        if len(words) > 1 or not figures or (words and not labelled[index].as_py()):
            continue
        label = words.pop().casefold().strip(" :.") if words else ""
        short = len(set(line.values())) < body.sizes[max(index - 3, 0) : index].max()
        follows = bool(found) and found[-1] == index - 1
        closes = index >= last or body.after_gap(index)
        if not label and not (short and index > 1 and _only_row_without_first_cell(body, index)):
            continue
        sums = [line[column].upper().startswith(("=SUM", "=SUBTOTAL")) or adds_up(index, column) for column in figures]
        if re.fullmatch(_TOTAL, label):
            largest = closes and all((amounts(at)[0, index] > amounts(at)[0, :index]).all() for at in figures)
            is_total = short or follows or any(sums) or (largest and index > 2)
        elif re.fullmatch(_AVERAGE, label):
            is_total = follows or (closes and (short or body.after_gap(index)))
        elif re.fullmatch(_STATISTIC, label):
            is_total = follows
        else:
            is_total = any(sums) and (short or (closes and index > 1)) and (not label or "total" in label)
        if is_total:
            found.append(index)
            in_totals |= {column: in_totals.get(column, 0) + amounts(column)[:, index] for column in figures}
    return found


def _only_row_without_first_cell(body: Grid, index: int) -> bool:
    """Where other rows also have no name, such a row continues the one above."""
    return np.flatnonzero(body.columns[body.starts[: index + 1]] > body.used_columns[0]).tolist() == [index]


def _amounts(body: Grid, column: int) -> np.ndarray:
    """A column's numbers, read with a decimal point and with a decimal comma: [2, rows], 0 where there is none."""
    texts, places = body.column(column)
    digits = pc.replace_substring_regex(texts, r"[^\d.,-]|\.$", "")
    amounts = np.zeros((2, len(body)))
    for reading, (thousands, decimal) in enumerate((",.", ".,")):
        numbers = pc.replace_substring(pc.replace_substring(digits, thousands, ""), decimal, ".")
        valid = pc.match_substring_regex(numbers, r"^-?\d{1,18}(\.\d+)?$")
        amounts[reading, places] = pc.if_else(valid, numbers, "0").cast(pa.float64()).to_numpy()
    return amounts
