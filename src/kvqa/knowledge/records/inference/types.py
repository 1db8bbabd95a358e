"""A column's type, from a sample of its cells and from its header."""

import re
from collections.abc import Sequence
from dataclasses import replace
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
from kvqa.knowledge.records.inference.ids import holds_codes, is_called_an_id, is_numbering
from kvqa.knowledge.records.inference.numbers import as_numbers, header_unit, uses_decimal_comma
from kvqa.knowledge.records.inference.photos import holds_photos
from kvqa.knowledge.records.inference.texts import MOST, as_text, share
from kvqa.tabular.table import TEXT

# How many cells are looked at, evenly spread over the rows.
_SAMPLE = 300
# A cell with several numbers or dates has no one value, so cells must hold fewer than this on average.
_MOST_VALUES = 1.5
# The share that must be numbers in one kind of unit.
_MOST_IN_ONE_UNIT = 0.4

_UNKNOWN = re.compile(
    r"(?i)[-–—?.]+|n/?a|n\.[ad]\.|nan|null|none|unknown|tb[acd]|not (known|set|recorded)"
    r"|#n/a|#[a-z/0]+[!?]|-?inf(inity)?"
)
_URL = re.compile(r"(?i)(https?://|ftp://|urn:|www\.)\S+")
_DIGIT = re.compile(r"\d")
_LETTER_UNIT = Words("current|amp|fuse|temp|temperature|rating")
_AREA = Words("area")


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
    single = column.members is None or len(column.members.flatten()) < _MOST_VALUES * len(column.texts)
    if single and cells and holds_flags(header, cells):
        return as_flags(column)
    if headers.ALIAS.are(header):
        return replace(column, type=ColumnType.LIST, members=alias_lists(column), given_apart=False, origins=None)
    if not cells:
        return column
    if holds_photos(header, cells, folder):
        return replace(column, type=ColumnType.PHOTO)
    if share(cells, _URL.match) >= MOST:
        return replace(column, type=ColumnType.URL)
    may_be_value = single and share(cells, _DIGIT.search) >= MOST
    if may_be_value and _is_date(header, cells):
        return as_dates(column)
    if headers.CONTACT.end(header) or (headers.CONTACT.within(header) and headers.IDENTIFIER.end(header)):
        return as_text(column, cells)
    if is_called_an_id(header, cells) or is_numbering(column, cells, is_first):
        return replace(column, type=ColumnType.ID)
    if may_be_value and _is_number(header, cells, decimal_comma):
        return as_numbers(column, decimal_comma)
    if holds_codes(header, cells, is_first):
        return replace(column, type=ColumnType.ID)
    return as_text(column, cells)


def _is_number(header: str, cells: list[str], decimal_comma: bool) -> bool:
    """Cells in several kinds of unit, such as a size in grams or in litres, are numbers still."""
    sampled = Column(header, ColumnType.TEXT, pa.array(cells, TEXT), np.arange(len(cells), dtype=np.int32))
    column = as_numbers(sampled, decimal_comma)
    # 12A and 4c number a seat or a room, and are amperes or degrees only if the header suggests it.
    lettered = share(cells, re.compile(r"\d+[A-Fa-f]").fullmatch) > 1 - MOST and not _LETTER_UNIT.within(header)
    if not header_unit(header) and (lettered or (column.unit and headers.PLACE.end(header) and not _AREA.end(header))):
        return False
    return bool(np.mean(~np.isnan(column.values)) >= (_MOST_IN_ONE_UNIT if column.unit or column.ambiguity else MOST))


def _is_date(header: str, cells: list[str]) -> bool:
    """20240131, 1998.12.1 and 01-02-03 also number things, versions and shelves, so the header decides."""
    if not headers.DATE.within(header):
        numbered = any(words.end(header) for words in (headers.IDENTIFIER, headers.PRINTED_CODE, headers.PLACE))
        doubtful = r"[\d.]+|\d\d?-\d\d?-\d\d" if numbered else r"\d+|\d\.\d+\.\d\d?|\d+\.\d\.\d\d?"
        if share(cells, re.compile(doubtful).fullmatch) >= MOST:
            return False
    return share_of_dates(header, cells) >= MOST
