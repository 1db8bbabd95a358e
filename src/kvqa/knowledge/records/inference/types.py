"""A column's type, from a sample of its cells and from its header."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import numpy as np
import pyarrow as pa

from kvqa.knowledge.arrays.terms import take
from kvqa.knowledge.records import headers
from kvqa.knowledge.records.column import Column, ColumnType
from kvqa.knowledge.records.headers import Words
from kvqa.knowledge.records.inference.cells import alias_lists
from kvqa.knowledge.records.inference.dates import as_dates, share_of_dates
from kvqa.knowledge.records.inference.flags import as_flags, holds_flags
from kvqa.knowledge.records.inference.numbers import as_numbers, header_unit, uses_decimal_comma
from kvqa.knowledge.records.inference.photos import holds_photos
from kvqa.knowledge.records.inference.texts import as_text, share
from kvqa.tabular.table import TEXT

# How many cells are looked at, evenly spread over the rows.
_SAMPLE = 300
# The share of those that must be of a type. Real columns hold a few slips and remarks such as "ask Ann".
_MOST = 0.7
# The share that must be numbers in one kind of unit.
_MOST_IN_ONE_UNIT = 0.4

_UNKNOWN = re.compile(r"(?i)[-–—?.]+|n/?a|n\.[ad]\.|nan|null|none|unknown|tb[acd]|#n/a|not (known|set|recorded)")
_URL = re.compile(r"(?i)(https?://|ftp://|urn:|www\.)\S+")
_CODE = re.compile(
    r"(?=.*\d)(?:[A-Z\d]+(?:[-_./: ][A-Z\d]+)*|[a-z\d]+(?:[-_.:][a-z\d]+)+|[a-z]{1,4}\d+|[a-f\d]{12,}|#\d+)"
)
_DIGIT = re.compile(r"\d")
_SLUG = re.compile(r"[a-z]+([-_][a-z]+)*")
_LETTER_UNIT = Words("current|amp|fuse|temp|temperature|rating")
_AREA = Words("area")
_NUMBER = Words("no|nr|num|number")
_COUNT = Words(r"inventory|(?:total|max|min|atomic) \w+")
# A time of day, or a name in capitals such as TOMATO SOUP 400G.
_NO_CODE = re.compile(r"^\d\d?:\d\d|[A-Z]{5} | [A-Z]{5}|[A-Z]{3} [A-Z]{3}")
_DATE = Words("date|dated|dob|day|expiry|expires|exp|due|born|created|updated|modified|on")
_NOT_AN_ID = Words(
    "size|grade|class|type|category|status|version|revision|rev|format|colou?r|country|currency|tax|language|term",
    "tags|year|time|dimension|standard|rating",
)


def typed_columns(columns: Sequence[Column], folder: Path | None) -> list[Column]:
    """The columns with their types and values. Photos are sought in `folder`, or nowhere if there is none."""
    samples = [_sampled(column) for column in columns]
    decimal_comma = uses_decimal_comma([cell for cells in samples for cell in cells])
    return [
        _typed(column, cells, folder, decimal_comma, is_first=column is columns[0])
        for column, cells in zip(columns, samples, strict=True)
    ]


def _sampled(column: Column) -> list[str]:
    """Filled cells, repeats included, or the members of lists. Marks for "unknown" tell nothing of the type."""
    codes = column.codes[column.codes >= 0]
    codes = codes[np.linspace(0, len(codes) - 1, min(_SAMPLE, len(codes))).astype(np.int64)]
    cells = (
        take(column.texts, codes) if column.members is None else take(column.members, codes).flatten()[: 4 * _SAMPLE]
    )
    return [cell for cell in cells.to_pylist() if not _UNKNOWN.fullmatch(cell)]


def _typed(column: Column, cells: list[str], folder: Path | None, decimal_comma: bool, is_first: bool) -> Column:
    header = column.header
    # A cell with several numbers or dates has no one value, so such cells must be few.
    single = column.members is None or len(column.members.flatten()) < 1.5 * len(column.texts)
    if single and cells and holds_flags(header, cells):
        return as_flags(column)
    if headers.ALIAS.are(header):
        return replace(column, type=ColumnType.LIST, members=alias_lists(column), given_apart=False, origins=None)
    if not cells:
        return column
    if holds_photos(header, cells, folder):
        return replace(column, type=ColumnType.PHOTO)
    if share(cells, _URL.match) >= _MOST:
        return replace(column, type=ColumnType.URL)
    may_be_value = single and share(cells, _DIGIT.search) >= _MOST
    if may_be_value and _is_date(header, cells):
        return as_dates(column)
    if headers.CONTACT.end(header) or (headers.CONTACT.within(header) and headers.IDENTIFIER.end(header)):
        return as_text(column, cells)
    if _is_called_an_id(header, cells) or _is_numbering(column, cells, is_first):
        return replace(column, type=ColumnType.ID)
    if may_be_value and _is_number(header, cells, decimal_comma):
        return as_numbers(column, decimal_comma)
    if _holds_codes(header, cells, is_first):
        return replace(column, type=ColumnType.ID)
    return as_text(column, cells)


def _is_number(header: str, cells: list[str], decimal_comma: bool) -> bool:
    """Cells in several kinds of unit, such as a size in grams or in litres, are numbers still."""
    sampled = Column(header, ColumnType.TEXT, pa.array(cells, TEXT), np.arange(len(cells), dtype=np.int32))
    column = as_numbers(sampled, decimal_comma)
    # 12A and 4c number a seat or a room, and are amperes or degrees only if the header suggests it.
    lettered = share(cells, re.compile(r"\d+[A-Fa-f]").fullmatch) > 1 - _MOST and not _LETTER_UNIT.within(header)
    if not header_unit(header) and (lettered or (column.unit and headers.PLACE.end(header) and not _AREA.end(header))):
        return False
    return bool(np.mean(~np.isnan(column.values)) >= (_MOST_IN_ONE_UNIT if column.unit or column.ambiguity else _MOST))


def _is_called_an_id(header: str, cells: list[str]) -> bool:
    if share(cells, lambda cell: len(cell) <= 64 and cell.count(" ") <= 4) < _MOST or header_unit(header):
        return False
    has_digits = share(cells, _DIGIT.search) >= 0.5
    if headers.PRINTED_CODE.end(header) or (headers.PRINTED_CODE.within(header) and headers.IDENTIFIER.within(header)):
        return has_digits or share(cells, lambda cell: cell.isupper() or " " not in cell) >= _MOST
    if not headers.IDENTIFIER.end(header) or _NOT_AN_ID.within(header):
        return False
    if share(cells, str.isdigit) >= _MOST and _COUNT.end(header):
        return False
    if share(cells, str.isdigit) >= _MOST and _NUMBER.are(header):
        # A column called `Number` numbers its rows if it only rises, and else counts something.
        return (
            all(len(a) < len(b) or (len(a) == len(b) and a < b) for a, b in pairwise(cells)) or min(map(len, cells)) > 2
        )
    return has_digits or share(cells, lambda cell: cell.isupper() or _SLUG.fullmatch(cell)) >= _MOST


def _is_date(header: str, cells: list[str]) -> bool:
    """20240131, 1998.12.1 and 01-02-03 also number things, versions and shelves, so the header decides."""
    if not _DATE.within(header):
        numbered = any(words.end(header) for words in (headers.IDENTIFIER, headers.PRINTED_CODE, headers.PLACE))
        doubtful = r"[\d.]+|\d\d?-\d\d?-\d\d" if numbered else r"\d+|\d\.\d+\.\d\d?|\d+\.\d\.\d\d?"
        if share(cells, re.compile(doubtful).fullmatch) >= _MOST:
            return False
    return share_of_dates(cells) >= _MOST


def _is_numbering(column: Column, cells: list[str], is_first: bool) -> bool:
    """Digits that are no amount: with leading zeros, or long, or first in the row and all different and as long."""
    header = column.header
    if (
        share(cells, str.isdigit) < _MOST
        or headers.AMOUNT.within(header)
        or header_unit(header)
        or _DATE.within(header)
    ):
        return False
    lengths = set(map(len, cells))
    leads = (
        is_first
        and column.distinctness == 1
        and len(lengths) == 1
        and min(lengths) >= 3
        and not _NOT_AN_ID.within(header)
    )
    return (
        leads
        or share(cells, re.compile(r"0\d").match) > 0.05
        or (min(lengths) >= 8 and max(lengths) - min(lengths) in (0, 1, 4, 5))
    )


def _holds_codes(header: str, cells: list[str], is_first: bool) -> bool:
    """Codes such as V-101 under any header, but for those that say where a thing is or what sort it is."""
    if (headers.PLACE.end(header) and not is_first) or _NOT_AN_ID.end(header):
        return False
    codes = share(cells, lambda cell: _CODE.fullmatch(cell) and not _NO_CODE.search(cell))
    return codes >= 0.9 or (codes >= 0.6 and all(cell.isupper() and " " not in cell for cell in cells))
