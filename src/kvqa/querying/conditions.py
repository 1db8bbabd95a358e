"""Conditions on cells: flags, membership, thresholds with units, and dates."""

import operator
from collections.abc import Callable
from datetime import date

import numpy as np

from kvqa.knowledge.records import Column
from kvqa.querying.ingredients import allergens_in
from kvqa.querying.membership import has, texts_with
from kvqa.querying.query import Condition, Unsettled
from kvqa.querying.vocabulary import Comparator, Content
from kvqa.text.dates import day_number, find_dates
from kvqa.text.units import convert, find_quantities

Range = tuple[float, float]
"""The lowest and the highest value that some words stand for: a number is one value, a month many days."""

_FIRST_ROWS = 20
MEMBERSHIP = (Comparator.HAS, Comparator.LACKS)
ORDERINGS = (Comparator.GT, Comparator.GE, Comparator.LT, Comparator.LE)
# Each comparison, and the end of a range that it is made with: "after May" is after its last day.
_ORDER: dict[Comparator, tuple[Callable[..., np.ndarray], int]] = {
    Comparator.GT: (operator.gt, 1),
    Comparator.GE: (operator.ge, 0),
    Comparator.LT: (operator.lt, 0),
    Comparator.LE: (operator.le, 1),
    Comparator.PAST: (operator.lt, 0),
    Comparator.FUTURE: (operator.ge, 0),
}


def values_of(column: Column, rows: np.ndarray) -> np.ndarray:
    """The numbers, days or flags in some rows, NaN for an empty cell. A filled cell that cannot be read is refused."""
    if column.ambiguity:
        raise Unsettled(f"{column.header} cannot be compared: {column.ambiguity}.")
    values = column.values[rows]
    if len(unread := rows[np.isnan(values) & (column.codes[rows] >= 0)]):
        raise Unsettled(f"{column.header} holds {column.text(int(unread[0]))!r}, which is not a plain {column.type}.")
    return values


def value_range(content: Content, unit: str, value: str) -> Range | None:
    """What the question's words come to in a column of numbers or dates. None if they are of another kind."""
    if content == Content.DATE:
        if len(periods := find_dates(value)) != 1:
            return None
        if periods[0].swapped is not None:
            raise Unsettled(f"{value} can be read with the day or the month first. Write the month as a word.")
        return periods[0].first, periods[0].last
    if len(quantities := find_quantities(value)) != 1:
        return None
    number = convert(quantities[0].value, quantities[0].unit, unit)
    return None if number is None else (number, number)


def meets(condition: Condition, rows: np.ndarray, compared_with: float | None = None) -> np.ndarray:
    """For each row, 1 if the condition holds and 0 if not; NaN if its cell is empty or does not settle it."""
    path, comparator, value = condition
    column = path.column
    if path.content == Content.TEXT:
        codes, places = np.unique(column.codes[rows], return_inverse=True)
        found = [_text_meets(condition, column.texts[code].as_py()) if code >= 0 else None for code in codes.tolist()]
        return np.array(found, float)[places]
    values = values_of(column, rows)
    if path.content == Content.FLAG:
        return values if comparator == Comparator.YES else 1 - values
    if comparator in (Comparator.PAST, Comparator.FUTURE):
        compared_with = day_number(date.today())
    elif compared_with is None and not value:
        compared_with = 0  # "Any left?"
    bounds = value_range(path.content, column.unit, value) if compared_with is None else (compared_with, compared_with)
    if bounds is None:
        raise Unsettled(f"{value} cannot be compared with {column.header}.")
    compared = np.floor(values) if path.content == Content.DATE and value else values
    return np.where(np.isnan(values), np.nan, _compare(comparator, compared, bounds))


def _compare(comparator: Comparator, values: np.ndarray, bounds: Range) -> np.ndarray:
    if comparator in MEMBERSHIP:
        return ((bounds[0] <= values) & (values <= bounds[1])) == (comparator == Comparator.HAS)
    compare, end = _ORDER[comparator]
    return compare(values, bounds[end])


def _text_meets(condition: Condition, cell: str) -> bool | None:
    path, comparator, value = condition
    if comparator in ORDERINGS:
        # A column of mixed text may still hold one measure in this cell: "size 5.5 inches".
        own = find_quantities(cell)
        bounds = value_range(Content.NUMBER, own[0].unit, value) if len(own) == 1 and own[0].unit else None
        return None if bounds is None else bool(_compare(comparator, np.array(own[0].value), bounds))
    found = has(path.column, cell, value)
    return None if found is None else found == (comparator == Comparator.HAS)


def rows_meeting(condition: Condition) -> np.ndarray:
    """The rows of the condition's table that meet it. An empty cell meets none."""
    column, rows = condition.path.column, np.arange(len(condition.path.table))
    if (
        condition.path.content != Content.TEXT
        or condition.comparator not in MEMBERSHIP
        or allergens_in(condition.value)
    ):
        # Text is judged cell by cell, so the first rows go first: a column that settles nothing is left at once.
        for part in (rows[:_FIRST_ROWS], rows):
            met = meets(condition, part)
            if len(open_ := part[np.isnan(met) & (column.codes[part] >= 0)]):
                name = condition.path.table.name(int(open_[0]))
                raise Unsettled(f"The cell of {name} does not settle whether {condition.words()}.")
        return rows[met == 1]
    if not len(found := texts_with(column, condition.value)):
        raise Unsettled(f"No row has {condition.value} under {column.header}.")
    having = np.isin(column.codes, found, kind="table")
    return rows[having if condition.comparator == Comparator.HAS else ~having & (column.codes >= 0)]
