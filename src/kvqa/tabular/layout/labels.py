"""Telling a column's label from a value."""

import re
from functools import lru_cache
from importlib.resources import files

from kvqa.tabular.grid import Line

_HEADER_WORDS = frozenset(files("kvqa").joinpath("data/header-words.txt").read_text(encoding="utf-8").split())
_LABEL_CHARACTERS = 80
"""Longer text is a remark, not a label."""
_VALUE_SHARE = 0.7
"""A column of numbers may have a few remarks among them."""
_MONTH = r"jan|feb|mar|apr|may|jun|jul|aug|sept?|oct|nov|dec|january|february|march|april|june|july|august|\w+[mo]ber"
_QUANTITY = re.compile(r"[-+−(~<>≈]? ?([A-Z]{3} |[A-Z]{0,2}[$£€¥₹] ?)?-?\.?\d[\d.,'’\s:/-]*(\s?[^\d\s]{1,5}\.?)?\)?")
_OTHER_VALUE = re.compile(
    rf"(?i)(\d+\w*\.?[ -])?({_MONTH})\.?[ -]\d[\d ,:.a-z]*|\d{{4}}-\d\d-\d\dT.*|yes|no|true|false|=.+|https?://\S+"
)
_PERIOD = re.compile(
    rf"(?i)(fy ?)?(19|20)\d\d([-/]\d\d){{0,2}}|({_MONTH})([ -]\d+)?"
    r"|(mon|tues?|wed(nes)?|thu(rs)?|fri|sat(ur)?|sun)(day)?"
    r"|(q|h|w|week|day|month) ?\d+( \d+)?|per .+"
)
_UNKNOWN = re.compile(r"(?i)[-–—?.x]+|n/?a|n\.a\.|#n/a|nan|null|none|nil|unknown|tb[acd]|poa|free|missing|pending")
_REMARK = re.compile(
    r"(?i)[*†‡]+\s*\S|# \S|//|[©¹²³]|\[\d\] |\(\d+ rows?|(sources?|notes?|n\.?b\.?|key|legend|totals?|remarks?) ?:"
    r"|(last )?(generated|exported|printed|updated|prepared|created|downloaded)( ?:| (on|by|at|in|from)\b| \d|$)"
    r"|page \d+( of \d+)?$|end of (report|list|file|data)|\d+ (rows?|records?)\b|(notes?|legend|totals?)$"
)


def is_value(cell: str) -> bool:
    """Whether it is a number, a quantity, a date, a yes or no, a formula or a link."""
    return len(cell) <= _LABEL_CHARACTERS and bool(_QUANTITY.fullmatch(cell) or _OTHER_VALUE.fullmatch(cell))


def is_unknown(cell: str) -> bool:
    """Whether it only stands in for a value: `n/a`, `-`."""
    return bool(_UNKNOWN.fullmatch(cell))


def is_period(cell: str) -> bool:
    """Whether it could head a column of figures: `2024`, `March`, `Q1`, `per 100 g`."""
    return bool(_PERIOD.fullmatch(cell))


def is_label(cell: str) -> bool:
    """Whether it could name a column."""
    return len(cell) <= _LABEL_CHARACTERS and (is_period(cell) or is_header_word(cell) or not is_value(cell))


def is_remark(cell: str) -> bool:
    """Whether it begins as footnotes and the lines above a report do."""
    return cell.endswith(":") or bool(_REMARK.match(cell))


@lru_cache(maxsize=4096)
def is_header_word(cell: str) -> bool:
    """Whether it is made only of words that often name columns: `Unit price (EUR)`, `serial_no`."""
    if len(cell) > _LABEL_CHARACTERS:
        return False
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", re.sub(r"[(\[].*", "", cell))
    words = re.findall(r"[^\W_]+|#", spaced.casefold())
    return bool(words) and all(word in _HEADER_WORDS or word.removesuffix("s") in _HEADER_WORDS for word in words)


def reads_as_header(line: Line) -> bool:
    """Whether its words alone mark it as a header."""
    words = sum(is_header_word(cell) for cell in line.values())
    periods = sum(is_period(cell) for cell in line.values()) if len(line) > 2 else 0
    known = words + periods * (words > 0 and periods > 1)
    return known >= max(2, len(line) / 2) and all(map(is_label, line.values()))


def holds_values(lines: list[Line], column: int) -> bool | None:
    """Whether a column holds numbers, dates and the like in these rows. None if they leave it empty."""
    cells = [line[column] for line in lines if column in line and not is_unknown(line[column])]
    return sum(map(is_value, cells)) > _VALUE_SHARE * len(cells) if cells else None


def heads_values(line: Line, column: int, lines: list[Line]) -> bool:
    """Whether this cell is a word where the other rows have numbers or dates."""
    return not (is_value(line[column]) or is_unknown(line[column])) and bool(holds_values(lines, column))
