"""A column's type, from a sample of its cells and from its header."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import numpy as np
import pyarrow as pa

from kvqa.knowledge.arrays.terms import take
from kvqa.knowledge.records import headers
from kvqa.knowledge.records.column import Column, ColumnType
from kvqa.knowledge.records.headers import Words, header_key
from kvqa.knowledge.records.inference.cells import LINK, alias_lists, lists_of, split_list
from kvqa.knowledge.records.inference.photos import holds_photos
from kvqa.knowledge.records.inference.values import as_dates, as_flags, as_numbers, header_unit, shows_decimal_comma
from kvqa.text.names import forename_first

# How many cells are looked at, evenly spread over the rows.
_SAMPLE = 300
# The share of those that must be of a type. Real columns hold a few slips and remarks such as "ask Ann".
_MOST = 0.7
# A cell with more words than this, on average, is prose and no label.
_PROSE_WORDS = 12
# A list's members have no more words than this, on average.
_MEMBER_WORDS = 3.5

_UNKNOWN = re.compile(r"(?i)[-–—?.]+|n/?a|n\.[ad]\.|nan|null|none|unknown|tb[acd]|#n/a|not (known|set|recorded)")
_URL = re.compile(r"(?i)(https?://|ftp://|urn:|www\.)\S+")
_CODE = re.compile(
    r"(?=.*\d)(?:[A-Z\d]+(?:[-_./: ][A-Z\d]+)*|[a-z\d]+(?:[-_.:][a-z\d]+)+|[a-z]{1,4}\d+|[a-f\d]{12,}|#\d+)"
)
_DIGIT = re.compile(r"\d")
_SLUG = re.compile(r"[a-z]+([-_][a-z]+)*")
_NUMBER = Words("no|nr|num|number")
_COUNT = Words(r"inventory|(?:total|max|min|atomic) \w+")
# A time of day, or a name in capitals such as TOMATO SOUP 400G.
_NO_CODE = re.compile(r"^\d\d?:\d\d|[A-Z]{5} | [A-Z]{5}|[A-Z]{3} [A-Z]{3}")
_DATE = Words("date|dated|dob|day|expiry|expires|exp|due|born|created|updated|modified|on")
_FLAG = Words(r"^(?:is|has|can|was|contains|needs|requires) \w+", r"active|visible|req|ok|free|\w{3,}(?:ed|able)$")
_LIST = Words(
    "ingredient|allergen|tag|keyword|label|categorie|accessorie|include|feature|material|colou?r|size|option|genre",
    "topic|subject|language|kit|content|diet|additive|skill|amenitie",
)
_NOT_AN_ID = Words(
    "size|grade|class|type|category|status|version|revision|rev|format|colou?r|country|currency|tax|language|term",
    "tags|year|time|dimension|standard|rating",
)


def typed_columns(columns: Sequence[Column], folder: Path | None) -> list[Column]:
    """The columns with their types and values. Photos are sought in `folder`, or nowhere if there is none."""
    samples = [_sampled(column) for column in columns]
    decimal_comma = any(map(shows_decimal_comma, samples))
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
    if single and cells and _is_flag(header, cells):
        return as_flags(column)
    if headers.ALIAS.are(header):
        return replace(column, type=ColumnType.LIST, members=alias_lists(column), given_apart=False, origins=None)
    if not cells:
        return column
    if holds_photos(header, cells, folder):
        return replace(column, type=ColumnType.PHOTO)
    if _share(cells, _URL.match) >= _MOST:
        return replace(column, type=ColumnType.URL)
    may_be_value = single and _share(cells, _DIGIT.search) >= _MOST
    if may_be_value and _is_date(header, cells):
        return as_dates(column)
    if headers.CONTACT.end(header) or (headers.CONTACT.within(header) and headers.IDENTIFIER.end(header)):
        return _as_text(column, cells)
    if _is_called_an_id(header, cells) or _is_numbering(column, cells, is_first):
        return replace(column, type=ColumnType.ID)
    if may_be_value and _is_number(header, cells, decimal_comma):
        return as_numbers(column, decimal_comma)
    if _holds_codes(header, cells, is_first):
        return replace(column, type=ColumnType.ID)
    return _as_text(column, cells)


def _share(cells: Sequence[str], test: Callable[[str], object]) -> float:
    return sum(map(bool, map(test, cells))) / max(len(cells), 1)


def _read(reader: Callable[[Column], Column], header: str, cells: list[str]) -> Column:
    texts = pa.array(cells, pa.large_string())
    return reader(Column(header, ColumnType.TEXT, texts, np.arange(len(cells), dtype=np.int32)))


def _reads_as(reader: Callable[[Column], Column], header: str, cells: list[str]) -> bool:
    column = _read(reader, header, cells)
    return bool(cells) and (bool(column.ambiguity) or np.mean(~np.isnan(column.values)) >= _MOST)


def _is_flag(header: str, cells: list[str]) -> bool:
    spellings = {cell.casefold() for cell in cells}
    asks = header.endswith("?") or _FLAG.within(header)
    if any(cell[0].isdigit() for cell in spellings):
        counts = headers.AMOUNT.within(header) or headers.IDENTIFIER.end(header) or header_unit(header)
        binary = spellings <= {"0", "1", "0.0", "1.0"}
        return binary and (asks or (len(spellings) == 2 and not counts))
    # F beside M is a sex, and N beside S a direction.
    if any(len(cell) == 1 and cell.isalpha() and cell not in "ynxtf" for cell in spellings) or spellings == {"f"}:
        return asks and _reads_as(as_flags, header, cells)
    known = ~np.isnan(_read(as_flags, header, cells).values)
    return known.mean() >= 0.5 and not headers.PLACE.end(header)


def _is_number(header: str, cells: list[str], decimal_comma: bool) -> bool:
    """Cells in several kinds of unit, such as a size in grams or in litres, are numbers still."""
    column = _read(lambda column: as_numbers(column, decimal_comma), header, cells)
    # 12A and 4b number a seat or a room, unless the header says what they measure.
    lettered = _share(cells, re.compile(r"\d+[A-Fa-f]").fullmatch) > 0.3 and not header_unit(header)
    if lettered and not re.search(r"(?i)current|amp|fuse|temp|rating", header):
        return False
    if headers.PLACE.end(header) and column.unit and not re.search(r"(?i)area", header):
        return False
    return bool(column.ambiguity) or np.mean(~np.isnan(column.values)) >= (0.4 if column.unit else _MOST)


def _is_called_an_id(header: str, cells: list[str]) -> bool:
    if _share(cells, lambda cell: len(cell) <= 64 and cell.count(" ") <= 4) < _MOST or header_unit(header):
        return False
    has_digits = _share(cells, _DIGIT.search) >= 0.5
    if headers.PRINTED_CODE.end(header) or (headers.PRINTED_CODE.within(header) and headers.IDENTIFIER.within(header)):
        return has_digits or _share(cells, lambda cell: cell.isupper() or " " not in cell) >= _MOST
    if not headers.IDENTIFIER.end(header) or _NOT_AN_ID.within(header):
        return False
    if _share(cells, str.isdigit) >= _MOST and _COUNT.end(header):
        return False
    if _share(cells, str.isdigit) >= _MOST and _NUMBER.are(header):
        # A column called `Number` numbers its rows if it only rises, and else counts something.
        return (
            all(len(a) < len(b) or (len(a) == len(b) and a < b) for a, b in pairwise(cells)) or min(map(len, cells)) > 2
        )
    return has_digits or _share(cells, lambda cell: cell.isupper() or _SLUG.fullmatch(cell)) >= _MOST


def _is_date(header: str, cells: list[str]) -> bool:
    """20240131 and 1998.12.1 are also how things are numbered, so the header decides."""
    if not _DATE.within(header):
        numbered = headers.IDENTIFIER.end(header) or headers.PRINTED_CODE.end(header) or _NOT_AN_ID.end(header)
        if _share(cells, str.isdigit) >= _MOST or (
            numbered and _share(cells, re.compile(r"[\d.]+").fullmatch) >= _MOST
        ):
            return False
    return _reads_as(as_dates, header, cells)


def _is_numbering(column: Column, cells: list[str], is_first: bool) -> bool:
    """Digits that are no amount: with leading zeros, or long, or first in the row and all different and as long."""
    header = column.header
    if (
        _share(cells, str.isdigit) < _MOST
        or headers.AMOUNT.within(header)
        or header_unit(header)
        or _DATE.within(header)
    ):
        return False
    lengths = set(map(len, cells))
    leads = is_first and column.distinctness == 1 and len(lengths) == 1 and min(lengths) >= 5
    return (
        leads
        or _share(cells, re.compile(r"0\d").match) > 0.05
        or (min(lengths) >= 8 and max(lengths) - min(lengths) in (0, 1, 4, 5))
    )


def _holds_codes(header: str, cells: list[str], is_first: bool) -> bool:
    """Codes such as V-101 under any header, but for those that say where a thing is or what sort it is."""
    if (headers.PLACE.end(header) and not is_first) or _NOT_AN_ID.end(header):
        return False
    codes = _share(cells, lambda cell: _CODE.fullmatch(cell) and not _NO_CODE.search(cell))
    return codes >= 0.9 or (codes >= 0.6 and all(cell.isupper() and " " not in cell for cell in cells))


def _as_text(column: Column, cells: list[str]) -> Column:
    header = column.header
    words = np.mean([len(LINK.sub("", cell).split()) for cell in cells])
    if column.given_apart:
        return replace(column, type=ColumnType.LIST if words <= _PROSE_WORDS else ColumnType.LONG_TEXT)
    if _is_list(column, cells):
        return replace(column, type=ColumnType.LIST, members=lists_of(column.texts, split_list))
    if any(map(LINK.search, cells)):
        return replace(column, members=lists_of(column.texts, lambda text: [LINK.sub("", text)]))
    is_prose = words > _PROSE_WORDS or (headers.REMARK.end(header) and (words > 3 or not re.search("(?i)desc", header)))
    return replace(column, type=ColumnType.LONG_TEXT if is_prose else ColumnType.TEXT)


def _is_list(column: Column, cells: list[str]) -> bool:
    """Short members, in a fair share of the cells, that are not a surname and a forename, or a town and its state."""
    header = column.header
    lists = [split_list(cell[:2000]) for cell in cells]
    several = [members for members in lists if len(members) > 1]
    if not several or (headers.REMARK.end(header) and not _LIST.are(header_key(header).removesuffix(" text"))):
        return False
    if _LIST.end(header_key(header).removesuffix(" text")) or any(len(LINK.findall(cell)) > 1 for cell in cells):
        return True
    members = [member for members in several for member in members]
    if np.mean([len(member.split()) for member in members]) > _MEMBER_WORDS or len(several) < 0.15 * len(cells):
        return False
    parted = [cell for cell, members in zip(cells, lists, strict=True) if len(members) > 1]
    if _share(parted, lambda cell: cell.endswith(".") and cell.count(" ") > 6) > 0.5:
        return False
    if _share(parted, re.compile(r";|^\[").search) >= _MOST:
        return True
    is_pair = _share(parted, lambda cell: (name := forename_first(cell.rstrip(","))) and name.istitle()) >= _MOST
    # Members of a list come again in other cells, and alone or in another place.
    firsts, later = {members[0] for members in lists}, {member for members in several for member in members[1:]}
    return not headers.PLACE.within(header) and (
        not is_pair or (bool(firsts & later) and not headers.PERSON.within(header))
    )
