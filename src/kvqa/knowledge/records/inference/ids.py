"""Telling ids and codes from amounts and words."""

import re
from itertools import pairwise

from kvqa.knowledge.records import headers
from kvqa.knowledge.records.column import Column
from kvqa.knowledge.records.headers import Words
from kvqa.knowledge.records.inference.numbers import header_unit
from kvqa.knowledge.records.inference.texts import MOST, share

# No amount is written with a leading zero, so a few such cells are enough.
_LEADING_ZEROS = 0.05
# Barcodes have 8, 12 or 13 digits, and few amounts have as many.
_BARCODE_DIGITS = 8
# Shorter numbers are more often counts.
_ID_DIGITS = 3
# Where the header says nothing, nearly every cell must look like a code.
_NEARLY_ALL = 0.9
_NEARLY_ALL_IN_CAPITALS = 0.6

_SHORT = re.compile(r"(?s)(?=.{1,64}$)(\S+ ){0,4}\S+")
_CODE = re.compile(
    r"(?=.*\d)(?:[A-Z\d]+(?:[-_./: ][A-Z\d]+)*|[a-z\d]+(?:[-_.:][a-z\d]+)+|[a-z]{1,4}\d+|[a-f\d]{12,}|#\d+)"
)
# A time of day, or a name in capitals such as TOMATO SOUP 400G.
_NO_CODE = re.compile(r"^\d\d?:\d\d|[A-Z]{5} | [A-Z]{5}|[A-Z]{3} [A-Z]{3}")
_SLUG = re.compile(r"[a-z]+([-_][a-z]+)*")
_NUMBER = Words("no|nr|num|number")
_COUNT = Words(r"inventory|(?:total|max|min|atomic) \w+")
_NOT_AN_ID = Words(
    "size|grade|class|type|category|status|version|revision|rev|format|colou?r|country|currency|tax|language|term",
    "tags|year|time|dimension|standard|rating",
)


def is_called_an_id(header: str, cells: list[str]) -> bool:
    """Whether the header says so, and the cells allow it."""
    if share(cells, _SHORT.fullmatch) < MOST or header_unit(header):
        return False
    has_digits = share(cells, re.compile(r"\d").search) >= 0.5
    if headers.PRINTED_CODE.end(header) or (headers.PRINTED_CODE.within(header) and headers.IDENTIFIER.within(header)):
        return has_digits or share(cells, lambda cell: cell.isupper() or " " not in cell) >= MOST
    if not headers.IDENTIFIER.end(header) or _NOT_AN_ID.within(header):
        return False
    if share(cells, str.isdigit) < MOST:
        return has_digits or share(cells, lambda cell: cell.isupper() or _SLUG.fullmatch(cell)) >= MOST
    # A column called `Number` numbers its rows if it only rises, and else counts something.
    rises = all((len(a), a) < (len(b), b) for a, b in pairwise(cells))
    return not _COUNT.end(header) and (not _NUMBER.are(header) or rises or min(map(len, cells)) >= _ID_DIGITS)


def is_numbering(column: Column, cells: list[str], is_first: bool) -> bool:
    """Digits that are no amount: with leading zeros, or like barcodes, or first in the row and all different."""
    header = column.header
    measures = headers.AMOUNT.within(header) or headers.DATE.within(header) or header_unit(header)
    if measures or share(cells, str.isdigit) < MOST:
        return False
    lengths = set(map(len, cells))
    leads = is_first and column.distinctness == 1 and not _NOT_AN_ID.within(header)
    if len(lengths) == 1 and min(lengths) >= (_ID_DIGITS if leads else _BARCODE_DIGITS):
        return True
    return lengths <= {8, 12, 13, 14} or share(cells, re.compile(r"0\d").match) > _LEADING_ZEROS


def holds_codes(header: str, cells: list[str], is_first: bool) -> bool:
    """Codes such as V-101 under any header, but for those that say where a thing is or what sort it is."""
    if (headers.PLACE.end(header) and not is_first) or _NOT_AN_ID.end(header):
        return False
    in_capitals = all(cell.isupper() and " " not in cell for cell in cells)
    codes = share(cells, lambda cell: _CODE.fullmatch(cell) and not _NO_CODE.search(cell))
    return codes >= (_NEARLY_ALL_IN_CAPITALS if in_capitals else _NEARLY_ALL)
