"""The numbers in a column's cells, read by the whole column's decimal mark and in one unit."""

import re
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kvqa.knowledge.arrays.terms import strings
from kvqa.knowledge.records.column import Column, ColumnType
from kvqa.text.numbers import COMMA_DECIMAL, POINT_DECIMAL
from kvqa.text.units import CURRENCIES, MONEY_SCALES, convert, find_quantities, unit_symbol
from kvqa.text.words import lemma

_NUMBER = r"^(?P<before>\D*?)(?P<digits>\.?\d(?:[\d.,' ’\x{a0}\x{202f}]*\d)?(?:[eE][-+]?\d+)?)(?P<after>.*)$"
_GROUP_MARK = r"(\d)[ '’\x{a0}\x{202f}](\d\d\d)"
_BEFORE = re.compile(
    r"(?i)(?:ca\.? ?|c\. ?|approx\.? ?|about |[~≈] ?)?(?P<open>\(?)(?P<sign>[-−+]?)(?P<unit>[^-−+]*)(?P<later>[-−]?)"
)
_COUNTED = re.compile(r" ([a-z]{2,12})\.?")
_RATE = re.compile(r" ?(?:/|\bper\b) ?")
# As the last word of a header these are more often something else: `Year`, `Stock Min`, `Checked In`, `Last Cal`.
_NO_UNIT = re.compile(r"(?i)year|yr|month|mo|week|wk|day|hour|second|min|in|cal|bar|degree|cc|cup|[a-fh-ln-z]")
# Cells like "6 ft 8" are read one by one, which is too slow for more distinct cells than this.
_MOST_COMPOUNDS = 20_000
_LONGEST_COMPOUND = 40


def as_numbers(column: Column, decimal_comma: bool = False) -> Column:
    """In the header's unit, or else the cells' commonest. A cell in a unit that cannot be converted is unknown.

    `decimal_comma` decides for a column of nothing but numbers like 1,234 and 1.234.
    """
    texts = column.texts
    if pc.any(is_wide := pc.match_substring_regex(texts, "[０-９]")).as_py():
        texts = pc.if_else(is_wide, pc.utf8_normalize(texts, "NFKC"), texts)
    before, digits, after = (pc.fill_null(part, "") for part in pc.extract_regex(texts, _NUMBER).flatten())
    values, ambiguity = _digit_values(digits, decimal_comma)
    affixes = pc.binary_join_element_wise(before, after, pa.scalar("\n", before.type)).dictionary_encode()
    readings = [_factor_and_unit(*text.rsplit("\n", 1)) for text in strings(affixes.dictionary)]
    units: dict[str, int] = {}
    which = affixes.indices.to_numpy()
    values *= np.array([factor for factor, _ in readings])[which]
    unit_of = np.array([units.setdefault(unit, len(units)) for _, unit in readings])[which]

    unread = np.flatnonzero(np.isnan(values) & np.asarray(pc.not_equal(digits, "")))
    if len(unread) <= _MOST_COMPOUNDS and not ambiguity:
        for place, text in zip(unread, strings(column.texts.take(unread)), strict=True):
            for start, end, value, unit in find_quantities(text[:_LONGEST_COMPOUND])[:1]:
                if (start, end) == (0, len(text)):
                    values[place], unit_of[place] = value, units.setdefault(unit, len(units))

    counts = np.bincount(unit_of[~np.isnan(values)], minlength=len(units))
    used = sorted((unit for unit in units if unit and counts[units[unit]]), key=lambda unit: -counts[units[unit]])
    unit = header_unit(column.header) or next(iter(used), "")
    scale, offset = np.ones(len(units)), np.zeros(len(units))
    for other in used:
        zero, million = np.array([convert(0, other, unit), convert(1e6, other, unit)], float)
        scale[units[other]], offset[units[other]] = (million - zero) / 1e6, zero
    # Rounded, so that 1.1 kg is 1100 g and not 1100.0000000000002.
    converted = scale[unit_of] != 1
    values[converted] = np.round(values * scale[unit_of] + offset[unit_of], 9)[converted]
    return replace(column, type=ColumnType.NUMBER, parsed=values, unit=unit, ambiguity=ambiguity)


def uses_decimal_comma(cells: list[str]) -> bool:
    """Whether more of these cells are numbers that only a decimal comma explains than only a decimal point."""
    marks = [re.fullmatch(r"\D{0,4}(?:[\d.,]{1,20}([.,])\d\d?|0([.,])\d+)\D{0,5}", cell) for cell in cells]
    found = [match[1] or match[2] for match in marks if match]
    return found.count(",") > found.count(".")


def header_unit(header: str) -> str:
    """The unit in a header like `Wt (kg)`, `weight_kg`, `Price, EUR`, `kcal/100g` or `Days`, as it is written there."""
    bare = re.sub(r"(?<=[a-z]{3})(?=[A-Z])|[_,]", " ", re.sub(r"[(\[].*", "", header)).strip()
    words = re.findall(r"[$€£%]|[^\s$€£%]+", bare)
    unbracketed = [bare, *words[-1:], *(word for word in words[:1] if word in "$€£%")]
    candidates = [inner.strip().removeprefix("in ") for inner in re.findall(r"[(\[]([^()\[\]]+)[)\]]", header)]
    candidates += [text for text in unbracketed if not _NO_UNIT.fullmatch(text) and text not in ("G", "M")]
    unit = next(filter(_unit, candidates), "")
    # A capital that only begins a word is no part of the unit: `Kcal`, `Days`.
    return unit.lower() if unit.istitle() and unit[1:].islower() and _unit(unit).islower() else unit


def _digit_values(digits: pa.Array, decimal_comma: bool) -> tuple[np.ndarray, str]:
    """The values, and why some cannot be read if the column mixes both decimal marks."""
    while pc.any(pc.match_substring_regex(digits, _GROUP_MARK)).as_py():
        digits = pc.replace_substring_regex(digits, _GROUP_MARK, r"\1\2")
    by_point, by_comma = (
        np.asarray(pc.match_substring_regex(digits, rf"^(?:{form})(?:[eE][-+]?\d+)?$"))
        for form in (POINT_DECIMAL, COMMA_DECIMAL)
    )
    only_point, only_comma = by_point & ~by_comma, by_comma & ~by_point
    either = by_point & by_comma & np.asarray(pc.match_substring_regex(digits, "[.,]"))
    ambiguity = ""
    if only_point.any() and only_comma.any() and either.any():
        example = digits[int(either.argmax())]
        ambiguity = f"{example} may be a decimal or in thousands, as the column uses both decimal marks"
        by_point, by_comma = by_point & ~either, only_comma
    elif only_comma.any() or (decimal_comma and not only_point.any()):
        by_point = only_point
    values = np.full(len(digits), np.nan)
    for cells, thousands in ((by_comma & ~by_point, "."), (by_point, ",")):
        plain = pc.replace_substring(pc.replace_substring(digits.filter(cells), thousands, ""), ",", ".")
        values[cells] = plain.cast(pa.float64()).to_numpy()
    return np.where(np.isfinite(values), values, np.nan), ambiguity


def _factor_and_unit(before: str, after: str) -> tuple[float, str]:
    """What the text around a number's digits means. The factor is NaN where it makes the cell no number."""
    lead = _BEFORE.fullmatch(before)
    if not lead or bool(lead["open"]) != after.endswith(")"):
        return np.nan, ""
    # Accountants write a negative amount in brackets, and some countries a whole one as "12,-".
    sign = -1 if lead["open"] or lead["later"] or lead["sign"] in ("-", "−") else 1
    after = re.sub(r"[,.:]-$", "", after.removesuffix(")"))
    suffix = after.strip()
    if lead["unit"].strip():
        currency = unit_symbol(lead["unit"]) or ""
        scale = 1 if not suffix or _unit(suffix) in CURRENCIES else MONEY_SCALES.get(suffix.lower(), np.nan)
        return (sign * scale, currency) if currency in CURRENCIES else (np.nan, "")
    unit = _unit(suffix) or (lemma(counted[1]) if (counted := _COUNTED.fullmatch(after)) else "")
    return (np.nan, "") if suffix and (not unit or unit in MONEY_SCALES.keys() - {"m"}) else (sign, unit)


def _unit(text: str) -> str:
    """The symbol of a unit, or of a rate such as `$/hr` or `kcal per 100 g`."""
    first, *per = _RATE.split(text, maxsplit=1)
    symbol = unit_symbol(first)
    is_rate = symbol and per and re.fullmatch(r"[\w ]{1,12}", per[0])
    return unit_symbol(text) or (f"{symbol}/{per[0]}" if is_rate else "")
