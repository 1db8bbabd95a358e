"""The numbers, dates and flags in a column's cells, each read by the convention of the whole column."""

import re
from collections import Counter
from dataclasses import replace
from datetime import date

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kvqa.knowledge.arrays.terms import strings
from kvqa.knowledge.records.column import Column, ColumnType
from kvqa.text.dates import cell_date
from kvqa.text.numbers import COMMA_DECIMAL, POINT_DECIMAL
from kvqa.text.units import CURRENCIES, convert, find_quantities, unit_symbol

FLAGS = dict.fromkeys("y yes true t x ✓ ✔ ✔️ ✅ ☑ checked on ja oui si sí sim wahr vrai 1 1.0".split(), 1.0)  # noqa: SIM905
FLAGS |= dict.fromkeys("n no false f ✗ ✘ ❌ ☐ unchecked off nein nej nee non não falsch faux 0 0.0".split(), 0.0)  # noqa: SIM905

_TIME = (
    r"(?i)^(?P<date>.*?)(?:(?:T|,? +| at )(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,]\d+)?)?"
    r" ?(?P<half>[ap]\.?m\.?)? ?(?:Z|[A-Z]{3,4}|\([A-Z0-9+:]+\))? ?(?:[+-]\d\d:?(?:\d\d)?)?)?$"
)
_NUMBER = r"^(?P<before>\D*?)(?P<digits>\.?\d(?:[\d.,' ’\x{a0}\x{202f}]*\d)?(?:[eE][-+]?\d+)?)(?P<after>.*)$"
_GROUP_MARK = r"(\d)[ '’\x{a0}\x{202f}](\d\d\d)"
_BEFORE = re.compile(
    r"(?i)(?:ca?\.? ?|approx\.? ?|about |[~≈] ?)?(?P<open>\(?)(?P<sign>[-−+]?) ?(?P<unit>[^-−+]*?) ?(?P<later>[-−]?)"
)
_COUNTED = re.compile(r" ([a-z]{2,12})\.?")
_RATE = re.compile(r" ?(?:/|\bper\b) ?")
# Cells like "6 ft 8" are read one by one, which is too slow for more distinct cells than this.
_MOST_COMPOUNDS = 20_000


def as_flags(column: Column) -> Column:
    """Yes is 1 and no is 0. Anything else, such as "traces", is unknown."""
    parsed = np.array([FLAGS.get(text.casefold().rstrip("."), np.nan) for text in strings(column.texts)])
    return replace(column, type=ColumnType.FLAG, parsed=parsed)


def as_dates(column: Column) -> Column:
    """One date like 25/04/2024 shows that the whole column has the day first. If none does, the header may."""
    parts = pc.extract_regex(pc.replace_substring(column.texts, "\n", " "), _TIME)
    days = parts.field("date").dictionary_encode()
    texts, today = days.dictionary.to_pylist(), date.today()
    spelt = (re.sub(r"^(\d{4})(\d\d)(\d\d)$", r"\1-\2-\3", text) for text in texts)
    day_first, month_first = np.array([cell_date(text, today) for text in spelt], float).reshape(-1, 2).T
    only_day_first, only_month_first = (
        np.isnan(b) & ~np.isnan(a) for a, b in [(day_first, month_first), (month_first, day_first)]
    )
    unsure = np.flatnonzero(np.abs(day_first - month_first) > 0)
    order = re.search(r"(?i)\b(?:(dd?)\W?mm?|mm?\W?dd?)\W?yy", column.header)
    values, ambiguity = np.where(np.isnan(day_first), month_first, day_first), ""
    if only_day_first.any() != only_month_first.any() or (order and not only_day_first.any()):
        is_month_first = only_month_first.any() or bool(order and not order[1] and not only_day_first.any())
        values = month_first if is_month_first else day_first
    # Where points part a date's numbers, the day comes first by every country's custom.
    elif len(unsure) and (only_day_first.any() or "." not in texts[unsure[0]]):
        values[unsure] = np.nan
        why = "the column holds dates in both orders" if only_day_first.any() else "no date in the column shows which"
        ambiguity = f"{texts[unsure[0]]} may have the day or the month first, and {why}"
    return replace(
        column, type=ColumnType.DATE, parsed=values[days.indices.to_numpy()] + _time_of_day(parts), ambiguity=ambiguity
    )


def _time_of_day(parts: pa.StructArray) -> np.ndarray:
    """As a fraction of the day, by the clock that the cell was written in."""
    hour, minute, second = (
        pc.utf8_lpad(parts.field(n), 1, "0").cast(pa.int32()).to_numpy() for n in ("hour", "minute", "second")
    )
    morning, afternoon = (_mask(pc.starts_with(parts.field("half"), half, ignore_case=True)) for half in "ap")
    hour = np.where(morning | afternoon, hour % 12 + 12 * afternoon, hour)
    return np.minimum(hour * 3600 + minute * 60 + second, 86399) / 86400


def as_numbers(column: Column, decimal_comma: bool = False) -> Column:
    """In the header's unit, or else the cells' commonest. A cell in a unit that cannot be converted is unknown.

    `decimal_comma` decides for a column of nothing but numbers like 1,234 and 1.234.
    """
    parts = pc.extract_regex(column.texts, _NUMBER)
    before, digits, after = (pc.fill_null(field, "") for field in parts.flatten())
    values, ambiguity = _digit_values(digits, decimal_comma)
    affixes = pc.binary_join_element_wise(before, after, pa.scalar("\0", before.type)).dictionary_encode()
    readings = [_sign_and_unit(*text.split("\0", 1)) for text in strings(affixes.dictionary)]
    which = affixes.indices.to_numpy()
    values *= np.array([sign for sign, _ in readings])[which]
    units = list(dict.fromkeys(unit for _, unit in readings))
    unit_of = np.array([units.index(unit) for _, unit in readings] if len(units) < 100 else [0] * len(readings))[which]
    if len(units) >= 100:
        values[:] = np.nan
    if (
        len(unread := np.flatnonzero(np.isnan(values) & _mask(pc.not_equal(digits, "")))) <= _MOST_COMPOUNDS
        and not ambiguity
    ):
        for place, text in zip(unread, strings(column.texts.take(unread)), strict=True):
            found = find_quantities(text[:40])
            if len(found) == 1 and (found[0].start, found[0].end) == (0, len(text)):
                units += [found[0].unit] * (found[0].unit not in units)
                values[place], unit_of[place] = found[0].value, units.index(found[0].unit)
    counts = Counter(dict(zip(units, np.bincount(unit_of[~np.isnan(values)], minlength=len(units)), strict=True)))
    unit = header_unit(column.header) or next((unit for unit, count in counts.most_common() if unit and count), "")
    for number, other in enumerate(units):
        if other and other != unit and counts[other]:
            zero, one = convert(0, other, unit), convert(1, other, unit)
            cells = unit_of == number
            values[cells] = np.nan if zero is None or one is None else np.round(zero + values[cells] * (one - zero), 9)
    return replace(column, type=ColumnType.NUMBER, parsed=values, unit=unit, ambiguity=ambiguity)


def shows_decimal_comma(texts: list[str]) -> bool:
    """Whether some of these cells are numbers that only a decimal comma explains."""
    return any(re.fullmatch(r"\D{0,4}(?:[\d.]+,\d\d?|0,\d+)\D{0,5}", text) for text in texts)


def _digit_values(digits: pa.Array, decimal_comma: bool) -> tuple[np.ndarray, str]:
    if pc.any(pc.match_substring_regex(digits, _GROUP_MARK)).as_py():
        for _ in range(2):
            digits = pc.replace_substring_regex(digits, _GROUP_MARK, r"\1\2")
    by_point, by_comma = (
        _mask(pc.match_substring_regex(digits, rf"^(?:{form})(?:[eE][-+]?\d+)?$"))
        for form in (POINT_DECIMAL, COMMA_DECIMAL)
    )
    only_point, only_comma = by_point & ~by_comma, by_comma & ~by_point
    either = by_point & by_comma & _mask(pc.match_substring_regex(digits, "[.,]"))
    ambiguity = ""
    if only_point.any() and only_comma.any() and either.any():
        ambiguity = (
            f"{digits[int(either.argmax())]} may be a decimal or in thousands, as the column holds both kinds of number"
        )
        by_point, by_comma = by_point & ~either, only_comma
    elif only_comma.any() or (decimal_comma and not only_point.any()):
        by_point = only_point
    values = np.full(len(digits), np.nan)
    for cells, thousands in ((by_comma & ~by_point, "."), (by_point, ",")):
        plain = pc.replace_substring(pc.replace_substring(digits.filter(cells), thousands, ""), ",", ".")
        values[cells] = plain.cast(pa.float64()).to_numpy()
    return np.where(np.isfinite(values), values, np.nan), ambiguity


def _sign_and_unit(before: str, after: str) -> tuple[float, str]:
    """What stands around a number's digits. The sign is NaN where that makes the cell no number."""
    lead = _BEFORE.fullmatch(before)
    if not lead or bool(lead["open"]) != after.endswith(")"):
        return np.nan, ""
    after = after.removesuffix(")").removesuffix(",-").removesuffix(":-").removesuffix(".-")
    currency, counted = unit_symbol(lead["unit"]), _COUNTED.fullmatch(after)
    unit = _unit(after.strip()) or (counted[1].removesuffix("s") + "s" if counted and not lead["unit"] else "")
    if (lead["unit"] and currency not in CURRENCIES) or (after.strip() and not unit):
        return np.nan, ""
    # Accountants write a negative amount in brackets.
    negative = lead["open"] or lead["later"] or lead["sign"] in ("-", "−")
    return -1.0 if negative else 1.0, unit if unit in CURRENCIES else currency or unit


def _unit(text: str) -> str:
    """The symbol of a unit, or of a rate such as `$/hr` or `kcal per 100 g`."""
    first, *per = _RATE.split(text, maxsplit=1)
    symbol = unit_symbol(first)
    return unit_symbol(text) or (
        f"{symbol}/{per[0]}" if symbol and per and re.fullmatch(r"[\w ]{1,12}", per[0]) else ""
    )


def header_unit(header: str) -> str:
    """The unit in a header like `Wt (kg)`, `weight_kg`, `Price, EUR`, `kcal/100g` or `Days`; else empty."""
    for inner in re.findall(r"[(\[]([^()\[\]]+)[)\]]", header):
        if unit := _unit(inner.strip().removeprefix("in ")):
            return unit
    bare = re.sub(r"(?<=[a-z]{3})(?=[A-Z])|[_,]", " ", re.sub(r"[(\[].*", "", header))
    words = re.findall(r"[$€£%]|[^\s$€£%]+", bare)
    if unit := _unit(" ".join(words)) if len(bare.strip()) > 1 or bare in "$€£%" else "":
        return "" if bare.strip().lower() in _NO_UNITS else unit
    for word in [*words[-1:], *(word for word in words[:1] if word in "$€£%")]:
        if word.lower() not in _NO_UNITS and (len(word) > 1 or word in "$€£%gm") and (unit := _unit(word)):
            return unit
    return ""


# As the last word of a header these are more often something else: `Year`, `Stock Min`, `Checked In`, `Last Cal`.
_NO_UNITS = frozenset(
    {"year", "yr", "month", "week", "wk", "day", "hour", "second", "min", "in", "cal", "bar", "degree", "mo", "cc"}
)


def _mask(flags: pa.Array) -> np.ndarray:
    return flags.to_numpy(zero_copy_only=False)
