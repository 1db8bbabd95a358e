"""A workbook's numbers and dates as the spreadsheet displays them."""

import re
from datetime import date, datetime, time, timedelta
from decimal import ROUND_HALF_UP, Context, Decimal
from functools import lru_cache

_TOKEN = re.compile(r'"[^"]*"|\\.|[_*].|\[[^\]]*\]|general|am/pm|e[+-]0+|y+|m+|d+|h+|s+|.', re.IGNORECASE)
_DIGITS = ("0", "#", "?")
_DEFAULT_DATES = ("General", "mm-dd-yy", "m/d/yy h:mm", "yyyy-mm-dd h:mm:ss", "YYYY-MM-DD HH:MM:SS")
"""Formats that nobody chose: the computer's own, and libraries' defaults. These dates are written in ISO order."""
_ROUNDING = Context(prec=400, rounding=ROUND_HALF_UP)


def displayed(value: object, pattern: str | None) -> str:
    """The text of a cell with this value and number format."""
    if value is None or isinstance(value, str):
        return value or ""
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float):
        return _number(value, pattern or "General")
    if isinstance(value, timedelta):
        minutes, seconds = divmod(round(value.total_seconds()), 60)
        return f"{minutes // 60}:{minutes % 60:02}" + (f":{seconds:02}" if "s" in (pattern or "s") else "")
    if isinstance(value, time):
        return _moment(datetime.combine(date.min, value), pattern or "hh:mm:ss")
    if isinstance(value, datetime) and pattern and pattern not in _DEFAULT_DATES:
        return _moment(value, pattern)
    return str(value).removesuffix(" 00:00:00")


@lru_cache(maxsize=256)
def _sections(pattern: str) -> list[list[str]]:
    """A format's tokens, for positive numbers, negative ones and zero."""
    sections: list[list[str]] = [[]]
    for token in _TOKEN.findall(pattern):
        sections.append([]) if token == ";" else sections[-1].append(token)
    return sections


def _literal(token: str) -> str:
    """What a token that stands for no digit shows: quoted text, an escaped character, a currency sign or padding."""
    if token[0] == "[":
        return token[2:-1].split("-")[0] if token[1:2] == "$" else ""
    return {'"': token[1:-1], "\\": token[1:], "_": "", "*": "", "@": ""}.get(token[0], token)


def _number(value: float, pattern: str) -> str:
    general = str(value) if isinstance(value, int) else format(Decimal(f"{value:.15g}"), "f")
    sections = _sections(pattern)
    section = 1 if value < 0 and len(sections) > 1 else 2 if value == 0 and len(sections) > 2 else 0
    tokens = sections[section]
    sign = "-" if value < 0 and section == 0 else ""
    digits = [place for place, token in enumerate(tokens) if token in _DIGITS]
    if not digits:
        shown = "".join(general.lstrip("-") if t.lower() == "general" else _literal(t) for t in tokens).strip()
        return sign + shown if shown else general
    start = digits[0] - (tokens[digits[0] - 1 : digits[0]] == ["."])
    before, body, after = tokens[:start], tokens[start : digits[-1] + 1], tokens[digits[-1] + 1 :]
    if ("/" in body and "?" in body) or after[:1] in ([","], ["/"]):
        return general
    point = body.index(".") if "." in body else len(body)
    whole, fraction = body[:point], body[point + 1 :]
    places = sum(token in _DIGITS for token in fraction)
    if after and after[0][:2].upper() in ("E+", "E-"):
        return f"{value:.{places}E}"
    number = abs(Decimal(general)) * (100 if "%" in tokens else 1)
    units, _, decimals = format(_ROUNDING.quantize(number, Decimal(1).scaleb(-places)), "f").partition(".")
    units = units.lstrip("0").zfill(whole.count("0"))
    units = f"{int(units):,}" if units and "," in whole else _spread(units, [token for token in whole if token != ","])
    decimals = decimals.rstrip("0").ljust(fraction.count("0"), "0")
    text = units + (f".{decimals}" if decimals else "") or ("" if section == 2 else "0")
    return sign + "".join([*map(_literal, before), text, *map(_literal, after)]).strip()


def _spread(units: str, tokens: list[str]) -> str:
    """Digits laid into a pattern such as `000-0000`, from the right."""
    left, shown = list(units), []
    for token in reversed(tokens):
        shown.append((left.pop() if left else "") if token in _DIGITS else _literal(token))
    return "".join(left + shown[::-1])


def _moment(value: datetime, pattern: str) -> str:
    tokens = _sections(pattern)[0]
    codes = [token.lower() for token in tokens]
    hour = (value.hour - 1) % 12 + 1 if "am/pm" in codes else value.hour
    names = {"yy": "%y", "mmm": "%b", "mmmm": "%B", "ddd": "%a", "dddd": "%A", "am/pm": "%p"}
    fields = [place for place, code in enumerate(codes) if code[0] in "ymdhs"]
    shown = []
    for place, code in enumerate(codes):
        if code in names:
            shown.append(value.strftime(names[code]))
        elif place in fields:
            order = fields.index(place)
            # `m` is minutes after hours or before seconds, and else the month.
            after_hours = order > 0 and codes[fields[order - 1]][0] == "h"
            before_seconds = order + 1 < len(fields) and codes[fields[order + 1]][0] == "s"
            month = value.minute if after_hours or before_seconds else value.month
            number = {"y": value.year, "m": month, "d": value.day, "h": hour, "s": value.second}[code[0]]
            shown.append(str(number).zfill(min(len(code), 2)))
        else:
            shown.append(_literal(tokens[place]))
    return "".join(shown)
