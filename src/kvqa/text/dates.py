"""Dates in a cell or a question, as days since 1970."""

import re
from collections.abc import Iterator
from datetime import date, timedelta
from typing import NamedTuple

from dateutil.relativedelta import relativedelta

from kvqa.text.units import find_quantities

_EPOCH = date(1970, 1, 1)
_MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
_WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday".split()  # noqa: SIM905
_MONTH = rf"(?P<month>{'|'.join(_MONTHS)}|{'|'.join(month[:3] for month in _MONTHS)}|sept)(?![a-z])\.?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_YEAR = r"(?P<year>[12]\d{3})"
_FORMS = [
    re.compile(
        rf"(?<![\w/.-])(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? )?{form}(?!\w|[-/.:]\d)", re.IGNORECASE | re.ASCII
    )
    for form in (
        rf"{_YEAR}(?P<mark>[-/.])(?P<month>\d\d?)(?P=mark)(?P<day>\d\d?)",
        r"(?P<day>\d\d?)(?P<either>[-/.]) ?(?P<month>\d\d?)(?P=either) ?(?P<year>[12]\d{3}|\d\d)",
        rf"{_DAY}(?: of |\. |[-/ ])?{_MONTH}(?:,? |[-/])?{_YEAR}",
        rf"{_DAY}[-/ ]{_MONTH}[-/ ]'?(?P<year>\d\d)",
        rf"{_MONTH}[- ]{_DAY}(?:, ?|[- ]){_YEAR}",
        rf"{_MONTH}-{_DAY}-(?P<year>\d\d)",
        rf"{_YEAR}[- ]{_MONTH}[- ]{_DAY}",
        rf"{_MONTH}(?: of |,? |[-/]){_YEAR}",
        rf"{_YEAR}-(?P<month>\d\d)",
        rf"(?P<month>\d\d?)/{_YEAR}",
        rf"{_DAY}(?: of)? {_MONTH}",
        rf"{_MONTH} (?:the )?{_DAY}",
        _MONTH,
        r"(?P<year>1[5-9]\d\d|2[01]\d\d)",
    )
]
_NEAR_DAYS = {"yesterday": -1, "today": 0, "tonight": 0, "tomorrow": 1}
_STEPS = {"last": -1, "past": -1, "previous": -1, "this": 0, "next": 1, "coming": 1}
_RELATIVE = re.compile(
    rf"\b(?:(?P<near>{'|'.join(_NEAR_DAYS)})"
    rf"|(?:(?P<rolling>the) )?(?P<step>{'|'.join(_STEPS)}) (?P<period>week|month|year)"
    rf"|(?:(?P<which>last|this|next) )?(?P<weekday>{'|'.join(_WEEKDAYS)}))\b",
    re.IGNORECASE | re.ASCII,
)
_BEFORE_MONTH = re.compile(r"(?i)\b(in|since|by|before|after|until|during|from|of|last|this|next|and|between) $")
_LEADING = re.compile(
    r"\b(?:(?P<back>last|past|previous)|(?P<ahead>next|coming|within)|in) $", re.IGNORECASE | re.ASCII
)
YEARS_AHEAD = 25
"""How far ahead a year of two digits may be: further than most expiry dates, and nearer than most births."""


class Period(NamedTuple):
    """The characters `start:end` of a text, and the days `first` to `last` that they name, both included."""

    start: int
    end: int
    first: int
    last: int
    swapped: int | None = None
    """For a date like 03/04/2024, `first` reads it with the day first, and this with the month first."""
    has_year: bool = True
    """If not, the year is today's."""


def day_number(day: date) -> int:
    return (day - _EPOCH).days


def to_date(days: float) -> date:
    return _EPOCH + timedelta(days // 1)


def cell_date(text: str, latest_year: int) -> tuple[int | None, int | None]:
    """The day that a whole cell names, read with the day first and with the month first; None where that is no date.

    A month is its first day. A year alone, or a day without a year, is no date. `latest_year` sets the century of
    a year of two digits.
    """
    for form in _FORMS:
        if (match := form.fullmatch(text)) and {"year", "month"} <= match.groupdict().keys():
            return _readings(match.groupdict(), latest_year)
    return None, None


def find_dates(text: str, today: date | None = None) -> list[Period]:
    """The days, months, years and periods such as "last week" that a text names, in order and without overlaps."""
    today = today or date.today()
    found = sorted(
        [*_written(text, today), *_relative(text, today), *_counted(text, today)], key=lambda p: (p[0], -p[1])
    )
    periods: list[Period] = []
    for period in found:
        if not periods or period.start >= periods[-1].end:
            periods.append(period)
    return periods


def _readings(parts: dict[str, str], latest_year: int) -> tuple[int | None, int | None]:
    year = int(parts["year"])
    if year < 100:
        year += 2000 if 2000 + year <= latest_year else 1900
    name, day = parts.get("month", "1").lower(), int(parts.get("day", 1))
    month = int(name) if name.isdigit() else [full[:3] for full in _MONTHS].index(name[:3]) + 1
    as_written = _day(year, month, day)
    return as_written, _day(year, day, month) if "either" in parts else as_written


def _day(year: int, month: int, day: int) -> int | None:
    try:
        return day_number(date(year, month, day))
    except ValueError:
        return None


def _written(text: str, today: date) -> Iterator[Period]:
    measured = {quantity.start + shift for quantity in find_quantities(text) if quantity.unit for shift in (0, 1)}
    for match in (match for form in _FORMS for match in form.finditer(text)):
        parts = match.groupdict()
        if parts.keys() == {"year"} and match.start() in measured:
            continue
        # "May I", "march" and "Jan" alone are no months.
        if parts.keys() == {"month"} and not _BEFORE_MONTH.search(text, max(match.start() - 9, 0), match.start()):
            continue
        readings = _readings({"year": str(today.year)} | parts, today.year + YEARS_AHEAD)
        days = [day for day in dict.fromkeys(readings) if day is not None]
        if days:
            length = relativedelta(days=1) if "day" in parts else relativedelta(months=1 if "month" in parts else 12)
            swapped = days[1] if len(days) > 1 and parts.get("either") != "." else None
            yield Period(*match.span(), days[0], day_number(to_date(days[0]) + length) - 1, swapped, "year" in parts)


def _relative(text: str, today: date) -> Iterator[Period]:
    """Days and periods named from today: "last month" is a month of the calendar, and "the last month" ends now."""
    for match in _RELATIVE.finditer(text):
        near, rolling, step, period, which, weekday = ((group or "").lower() for group in match.groups())
        if near:
            first = last = today + timedelta(_NEAR_DAYS[near])
        elif weekday:
            ahead = (_WEEKDAYS.index(weekday) - today.weekday()) % 7
            first = last = today + timedelta(ahead - 7 if which == "last" else ahead or 7 * (which == "next"))
        elif rolling:
            first, last = sorted([today, today + _length(_STEPS[step], period + "s")])
        else:
            starts = {"week": today - timedelta(today.weekday()), "month": today.replace(day=1)}
            first = starts.get(period, today.replace(month=1, day=1)) + _length(_STEPS[step], period + "s")
            last = first + _length(1, period + "s") - timedelta(1)
        yield Period(*match.span(), day_number(first), day_number(last))


def _counted(text: str, today: date) -> Iterator[Period]:
    """Days such as "three days ago" and "in two weeks", and periods such as "last 30 days" and "within a year"."""
    # "A year" is "1 year", and every character keeps its place.
    for start, end, count, unit in find_quantities(re.sub(r"(?i)\ba(?= (day|week|month|year)\b)", "1", text)):
        if unit not in ("days", "weeks", "months", "years") or not 0 <= count < 1000:
            continue
        now, leading = day_number(today), _LEADING.search(text, max(start - 10, 0), start)
        before, after = (day_number(today + _length(sign * count, unit)) for sign in (-1, 1))
        if text[end : end + 4].lower() == " ago":
            yield Period(start, end + 4, before, before)
        elif leading:
            days = (before, now) if leading["back"] else (now, after) if leading["ahead"] else (after, after)
            yield Period(leading.start(), end, *days)


def _length(count: float, unit: str) -> relativedelta:
    if unit in ("days", "weeks"):
        return relativedelta(days=round(count * (7 if unit == "weeks" else 1)))
    return relativedelta(months=round(count * (12 if unit == "years" else 1)))
