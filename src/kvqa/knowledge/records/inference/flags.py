"""Columns of yes and no."""

from dataclasses import replace

import numpy as np

from kvqa.knowledge.arrays.terms import strings
from kvqa.knowledge.records import headers
from kvqa.knowledge.records.column import Column, ColumnType
from kvqa.knowledge.records.headers import Words
from kvqa.knowledge.records.inference.numbers import header_unit

_YES = "y yes true t x ✓ ✔ ✔️ ✅ ☑ checked on ja oui si sí sim wahr vrai 1 1.0"
_NO = "n no false f ✗ ✘ ❌ ☐ unchecked off nein nej nee non não falsch faux 0 0.0"
_VALUES = dict.fromkeys(_YES.split(), 1.0) | dict.fromkeys(_NO.split(), 0.0)
_TICKS = frozenset("✓ ✔ ✔️ ✅ ☑".split())  # noqa: SIM905
_ASKING = Words(r"^(?:is|has|can|was|contains|needs|requires) \w+", r"active|visible|req|ok|free|\w{3,}(?:ed|able)$")


def holds_flags(header: str, cells: list[str]) -> bool:
    """At least half of the cells say yes or no. Ones and zeros are flags unless the header says what they count."""
    spellings = set(map(_spelling, cells))
    asks = header.endswith("?") or _ASKING.within(header)
    if any(spelling[:1].isdigit() for spelling in spellings):
        counts = headers.AMOUNT.within(header) or headers.IDENTIFIER.end(header) or header_unit(header)
        return spellings <= _VALUES.keys() and (asks or (len(spellings) == 2 and not counts))
    # F beside M is a sex, N beside S a direction, and NO a country.
    letters = {spelling for spelling in spellings if len(spelling) == 1 and spelling.isalpha()}
    if not asks and (letters - _VALUES.keys() or spellings == {"f"} or headers.PLACE.end(header)):
        return False
    return 2 * sum(_spelling(cell) in _VALUES for cell in cells) >= len(cells)


def as_flags(column: Column) -> Column:
    """Yes is 1 and no is 0. Anything else, such as "traces", is unknown."""
    spellings = list(map(_spelling, strings(column.texts)))
    # An X is a mark for yes, but beside ticks it is a cross.
    values = _VALUES | {"x": 0.0} if _TICKS.intersection(spellings) else _VALUES
    return replace(column, type=ColumnType.FLAG, parsed=np.array([values.get(text, np.nan) for text in spellings]))


def _spelling(cell: str) -> str:
    return cell.casefold().rstrip(".")
