"""The dates in a column's cells, read in the one order that fits the whole column."""

import re
from dataclasses import replace
from datetime import date

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kvqa.knowledge.arrays.terms import strings
from kvqa.knowledge.records.column import Column, ColumnType
from kvqa.knowledge.records.headers import Words
from kvqa.text.dates import YEARS_AHEAD, cell_date

_TIME = (
    r"(?is)^(?P<date>.*?)(?:(?:T|,? +| at )(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,]\d+)?)?"
    r" ?(?P<half>[ap]\.?m\.?)? ?(?:Z|[A-Z]{3,4}|\([A-Z0-9+:]+\))? ?(?:[+-]\d\d:?(?:\d\d)?)?)?$"
)
_ORDER = re.compile(r"(?i)\b(?:(?P<day>dd?)\W?mm?|mm?\W?dd?)\W?yy")
_PAST = Words("born|birth|dob|d o b|died|death|acquired|purchased|bought|made|built|created|collected|founded|last")
# A spreadsheet's count of days, from 1954 to 2064, as a cell that has lost its format shows it.
_SERIAL = r"^[2-5]\d{4}(\.\d+)?$"
_SERIAL_OF_1970 = 25569
_SURELY_A_DATE = Words("(?<!to )date|dob|expiry|expires|^date \\w+")
_SECONDS_A_DAY = 86400


def share_of_dates(header: str, cells: list[str]) -> float:
    """The share of the cells that are a date in either order."""
    days = pc.extract_regex(pa.array(cells), _TIME).field("date")
    return float(np.mean(~np.isnan(_readings(days, header)).all(axis=0)))


def as_dates(column: Column) -> Column:
    """One date like 25/04/2024 shows that the whole column has the day first. If none does, the header may."""
    parts = pc.extract_regex(column.texts, _TIME)
    days = parts.field("date").dictionary_encode()
    readings = _readings(days.dictionary, column.header)
    day_first, month_first = readings[0], readings[1]
    shows_day_first = bool((np.isnan(month_first) & ~np.isnan(day_first)).any())
    shows_month_first = bool((np.isnan(day_first) & ~np.isnan(month_first)).any())
    unsure = np.flatnonzero(np.abs(day_first - month_first) > 0)
    example = days.dictionary[unsure[0]].as_py() if len(unsure) else ""
    order = _ORDER.search(column.header)

    values = np.where(np.isnan(day_first), month_first, day_first)
    doubt = ""
    if shows_day_first and shows_month_first:
        doubt = "the column holds dates in both orders"
    elif shows_month_first or (order and not order["day"] and not shows_day_first):
        values = month_first
    # Where points part a date's numbers, the day comes first by every country's custom.
    elif not (shows_day_first or order or "." in example):
        doubt = "no date in the column shows which"
    ambiguity = ""
    if doubt and example:
        values[unsure] = np.nan
        ambiguity = f"{example} may have the day or the month first, and {doubt}"
    parsed = values[days.indices.to_numpy()] + _time_of_day(parts)
    return replace(column, type=ColumnType.DATE, parsed=parsed, ambiguity=ambiguity)


def _readings(days: pa.Array, header: str) -> np.ndarray:
    """[2, N] each text's day with the day first and with the month first; NaN where that is no date."""
    latest_year = date.today().year + (0 if _PAST.within(header) else YEARS_AHEAD)
    spelt = pc.replace_substring_regex(days, r"^(\d{4})(\d\d)(\d\d)$", r"\1-\2-\3")
    readings = np.array([cell_date(text, latest_year) for text in strings(spelt)], float).reshape(-1, 2).T
    if _SURELY_A_DATE.end(header):
        serial = np.asarray(pc.match_substring_regex(days, _SERIAL))
        readings[:, serial] = days.filter(serial).cast(pa.float64()).to_numpy() - _SERIAL_OF_1970
    return readings


def _time_of_day(parts: pa.StructArray) -> np.ndarray:
    """As a fraction of the day, by the clock that the cell was written in."""
    hour, minute, second = (
        pc.utf8_lpad(parts.field(name), 1, "0").cast(pa.int32()).to_numpy() for name in ("hour", "minute", "second")
    )
    morning, afternoon = (np.asarray(pc.starts_with(parts.field("half"), half, ignore_case=True)) for half in "ap")
    hour = np.where(morning | afternoon, hour % 12 + 12 * afternoon, hour)
    return np.minimum(hour * 3600 + minute * 60 + second, _SECONDS_A_DAY - 1) / _SECONDS_A_DAY
