"""Wording for the notes that say what was left out or guessed."""

from collections.abc import Iterable, Sequence

_LISTED = 5
"""More items than this would not fit on a line."""
_QUOTED_CHARACTERS = 60
"""Enough to recognise a row by."""


def listed(items: Sequence[object]) -> str:
    """`4, 9 and 12`; of a long list, the first few."""
    shown = [str(item) for item in items[:_LISTED]] + [f"{len(items) - _LISTED:,} more"] * (len(items) > _LISTED)
    return f"{', '.join(shown[:-1])} and {shown[-1]}" if len(shown) > 1 else shown[0]


def rows_are(numbers: Sequence[object]) -> str:
    return f"rows {listed(numbers)} are" if len(numbers) > 1 else f"row {numbers[0]} is"


def quoted(cells: Iterable[str]) -> str:
    text = ", ".join(cells)
    return repr(text if len(text) <= _QUOTED_CHARACTERS else f"{text[:_QUOTED_CHARACTERS]}…")


def left_out(numbers: Sequence[object], what: str, cells: Iterable[str]) -> str:
    """`row 4 is a total and was left out ('Total, 12')`, quoting the cells of the first row."""
    return f"{rows_are(numbers)} {what} and {'were' if len(numbers) > 1 else 'was'} left out ({quoted(cells)})"
