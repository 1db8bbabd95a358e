"""A workbook's numbers and dates as the spreadsheet displays them, or plainly where that cannot be done exactly."""

import operator
import re
from datetime import datetime, timedelta
from decimal import ROUND_HALF_UP, Context, Decimal
from functools import lru_cache
from math import isfinite
from typing import NamedTuple

LOCAL_DATES = dict.fromkeys((*range(27, 32), 36, *range(50, 59)), "mm-dd-yy") | dict.fromkeys(range(32, 36), "h:mm:ss")
"""The built-in formats for dates and times whose pattern depends on the computer's language."""
_DEFAULT_DATES = ("general", "mm-dd-yy", "m/d/yy", "m/d/yy h:mm", "yyyy-mm-dd h:mm:ss", "yyyy-mm-dd hh:mm:ss")
"""Formats that nobody chose: the computer's own, and libraries' defaults. These dates are written in ISO order."""
_TOKEN = re.compile(r'"[^"]*"|\\.|[_*].|\[[^\]]*\]|general|am/pm|a/p|e[+-]0+|y+|m+|d+|h+|s+|.', re.IGNORECASE)
_DATE_FIELD = re.compile(r"y+|m+|d+|h+|s+", re.IGNORECASE)
_ELAPSED = re.compile(r"\[(h+|m+|s+)\]", re.IGNORECASE)
_CONDITION = re.compile(r"\[(<=|>=|<>|<|>|=) *(-?\d+\.?\d*)\]")
_COMPARISONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge, "=": operator.eq}
_ENGLISH = re.compile(r"\[\$-(\w*09|en-\w+)\]", re.IGNORECASE)
_NAMES = {"mmm": "%b", "mmmm": "%B", "ddd": "%a", "dddd": "%A", "am/pm": "%p"}
_DIGITS = ("0", "#", "?")
_ROUNDING = Context(prec=400, rounding=ROUND_HALF_UP)
_LAST_DAY = 2_957_000
"""Days from 1904 to the end of the year 9999, less a little."""


@lru_cache(maxsize=65_536)
def displayed(value: float, pattern: str, from_1904: bool = False) -> str:
    """The text of a cell with this number and number format. Dates are numbers of days."""
    if pattern == "General" or not isfinite(value):
        return _plain(value)
    if not _is_date(pattern):
        return _number(value, pattern) or _plain(value)
    if not 0 <= value < _LAST_DAY:
        return _plain(value)
    elapsed = timedelta(milliseconds=round(value * 86_400_000))
    if _ELAPSED.search(pattern):
        return _duration(elapsed, with_seconds="s" in pattern.lower())
    # Excel counts a 29 February 1900, which there was not.
    epoch = datetime(1904, 1, 1) if from_1904 else datetime(1899, 12, 31 if value < 60 else 30)
    return _moment(epoch + elapsed, pattern) or (_iso(epoch + elapsed) if value >= 1 else _duration(elapsed, True))


def displayed_date(value: datetime, pattern: str) -> str:
    return _moment(value, pattern) or _iso(value)


def _plain(value: float) -> str:
    text = f"{value:.15g}"
    if "e" not in text:
        return text
    return str(int(value)) if 1 < abs(value) < 2**53 else format(Decimal(text), "f")


def _iso(value: datetime) -> str:
    return value.isoformat(" ", "seconds").removesuffix(" 00:00:00")


def _duration(elapsed: timedelta, with_seconds: bool) -> str:
    minutes, seconds = divmod(elapsed.total_seconds(), 60)
    shown = f"{minutes // 60:.0f}:{minutes % 60:02.0f}"
    return f"{shown}:{seconds:06.3f}".rstrip("0").rstrip(".") if with_seconds else shown


@lru_cache(maxsize=256)
def _sections(pattern: str) -> list[list[str]]:
    """A format's tokens, for positive numbers, negative ones and zero, or for each of its conditions."""
    sections: list[list[str]] = [[]]
    for token in _TOKEN.findall(pattern):
        sections.append([]) if token == ";" else sections[-1].append(token)
    return sections[:3]


@lru_cache(maxsize=256)
def _is_date(pattern: str) -> bool:
    """Some programs write a unit without quotes, as in `0.0 m`; a date has digits only after its seconds."""
    tokens = _sections(re.sub(r"(?i)(?<=s)\.0+", "", pattern))[0]
    return any(_DATE_FIELD.fullmatch(token) or _ELAPSED.fullmatch(token) for token in tokens) and not any(
        token.lower() in (*_DIGITS, "general") for token in tokens
    )


def _literal(token: str) -> str:
    """What a token that stands for no digit shows: quoted text, an escaped character, a currency sign or padding."""
    if token[0] == "[":
        return token[2:-1].split("-")[0] if token[1:2] == "$" else ""
    return {'"': token[1:-1], "\\": token[1:], "_": "", "*": "", "@": ""}.get(token[0], token)


@lru_cache(maxsize=256)
def _conditions(pattern: str) -> list[re.Match[str] | None]:
    """The condition of each section, if any has one."""
    tests = [next(filter(None, map(_CONDITION.fullmatch, tokens)), None) for tokens in _sections(pattern)]
    return tests if any(tests) else []


def _section(value: float, pattern: str) -> int | None:
    """The section that shows this number, if one is sure to."""
    count, tests = len(_sections(pattern)), _conditions(pattern)
    if not tests:
        return 1 if value < 0 and count > 1 else 2 if value == 0 and count > 2 else 0
    for place, test in enumerate(tests if value >= 0 else ()):  # spreadsheets disagree on the sign under a condition
        if _COMPARISONS.get(test[1], operator.ne)(value, float(test[2])) if test else place == count - 1:
            return place
    return None


class _Digits(NamedTuple):
    """How a section lays out a number."""

    before: str
    after: str
    whole: list[str]
    """The tokens before the decimal point."""
    least_whole: int
    least_decimals: int
    step: Decimal
    scale: int


@lru_cache(maxsize=256)
def _digits(pattern: str, section: int) -> _Digits | None:
    """None for fractions, thousands shown as units, and exponents."""
    tokens = _sections(pattern)[section]
    digits = [place for place, token in enumerate(tokens) if token in _DIGITS]
    if not digits:
        return None
    start = digits[0] - (tokens[digits[0] - 1 : digits[0]] == ["."])
    before, body, after = tokens[:start], tokens[start : digits[-1] + 1], tokens[digits[-1] + 1 :]
    whole, fraction = (body[: body.index(".")], body[body.index(".") + 1 :]) if "." in body else (body, [])
    only_digits = {*fraction} <= {*_DIGITS} and ("," not in whole or {*whole} <= {*_DIGITS, ","})
    if not only_digits or "/" in body or tokens.count("%") > 1 or re.match(r"(?i)[,/]|e[+-]", "".join(after[:1])):
        return None
    least_whole = sum(token in _DIGITS for token in whole[whole.index("0") :]) if "0" in whole else 0
    return _Digits(
        before="".join(map(_literal, before)),
        after="".join(map(_literal, after)),
        whole=whole,
        least_whole=least_whole,
        least_decimals=fraction.count("0"),
        step=Decimal(1).scaleb(-len(fraction)),
        scale=100 if "%" in tokens else 1,
    )


def _number(value: float, pattern: str) -> str:
    """Empty where the format cannot be followed exactly, or shows no value, as for a zero shown as a dash."""
    if (section := _section(value, pattern)) is None:
        return ""
    sign = "-" if value < 0 and section == 0 else ""
    if not (layout := _digits(pattern, section)):
        tokens = _sections(pattern)[section]
        shown = "".join(_plain(abs(value)) if t.lower() == "general" else _literal(t) for t in tokens).strip()
        return sign + shown if not {*tokens} & {*_DIGITS} and re.search(r"[^\W_]|[✓✔✗✘]", shown) else ""
    rounded = _ROUNDING.quantize(Decimal(_plain(abs(value))) * layout.scale, layout.step)
    units, _, decimals = format(rounded, "f").partition(".")
    units = units.lstrip("0").zfill(layout.least_whole)
    decimals = decimals.rstrip("0").ljust(layout.least_decimals, "0")
    if not (units or decimals):
        return ""
    units = (units and f"{int(units):,}") if "," in layout.whole else _spread(units, layout.whole)
    shown = f"{layout.before}{units}{decimals and '.'}{decimals}{layout.after}".strip()
    if value < 0 and not (sign or re.search(r"[-−(▼]|CR|DR", shown)):  # only a colour marks it as negative
        sign = "-"
    return sign + shown if rounded else shown


def _spread(units: str, tokens: list[str]) -> str:
    """Digits laid into a pattern such as `000-0000`, from the right."""
    left, shown = list(units), []
    for token in reversed(tokens):
        shown.append((left.pop() if left else "") if token in _DIGITS else _literal(token))
    return "".join(left + shown[::-1])


def _moment(value: datetime, pattern: str) -> str:
    return _date_template(pattern).format(value, short_year=value.year % 100, hour_12=(value.hour - 1) % 12 + 1)


@lru_cache(maxsize=256)
def _date_template(pattern: str) -> str:
    """For `str.format`. Empty for other calendars, names in other languages, and parts of a second."""
    if pattern.lower() in _DEFAULT_DATES or not _is_date(pattern):
        return ""
    tokens = _sections(pattern)[0]
    codes = [token.lower() for token in tokens]
    foreign = any(token.startswith("[$-") and not _ENGLISH.fullmatch(token) for token in tokens)
    other_calendar = re.search(r"\[\$-[0-9A-Fa-f]{5,}\]", pattern) or {"g", "e", "b", "a"} & {*codes}
    if other_calendar or {"mmmmm", "a/p", "0"} & {*codes} or (foreign and _NAMES.keys() & codes):
        return ""
    fields = [place for place, code in enumerate(codes) if _DATE_FIELD.fullmatch(code)]
    template = []
    for place, code in enumerate(codes):
        if code in _NAMES:
            template.append(f"{{0:{_NAMES[code]}}}")
        elif place in fields:
            order = fields.index(place)
            # `m` is minutes after hours or before seconds, and else the month.
            after_hours = order > 0 and codes[fields[order - 1]][0] == "h"
            before_seconds = order + 1 < len(fields) and codes[fields[order + 1]][0] == "s"
            field = {
                "y": "0.year" if len(code) > 2 else "short_year",
                "m": "0.minute" if after_hours or before_seconds else "0.month",
                "d": "0.day",
                "h": "hour_12" if "am/pm" in codes else "0.hour",
                "s": "0.second",
            }[code[0]]
            template.append(f"{{{field}:0{min(len(code), 2)}}}")
        else:
            template.append(_literal(tokens[place]).replace("{", "{{").replace("}", "}}"))
    return "".join(template)
