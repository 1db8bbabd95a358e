"""Units of measure and currencies: their spellings, quantities in a text, and conversion."""

import re
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from kvqa.text.numbers import find_numbers

if TYPE_CHECKING:
    from pint import UnitRegistry

# A symbol, what Pint calls it, and its other spellings. Pint's own parser would read "C" as coulombs and "a" as years.
_MEASURES = """
    µg microgram ug mcg μg; mg milligram; g gram gr gramme gm; kg kilogram kgs kilo; t tonne; oz ounce; lb pound lbs;
    mm millimeter millimetre; cm centimeter centimetre; m meter metre; km kilometer kilometre kms;
    in inch inches " ″; ft foot feet ' ′; yd yard; mi mile;
    cm² cm**2 cm2; m² m**2 m2 sqm sq_m square_metre square_meter; km² km**2 km2; ft² ft**2 ft2 sqft sq_ft square_feet;
    ha hectare; acre acre; ml milliliter millilitre; cl centiliter centilitre; dl deciliter decilitre;
    l liter litre ltr; cm³ cm**3 cm3 cc; m³ m**3 m3 cubic_metre cubic_meter; fl_oz fluid_ounce floz; gal gallon;
    ms millisecond; s second sec secs; min minute mins; h hour hr hrs; days day d; weeks week wk wks;
    months month mo mos mth mths; years year yr yrs;
    km/h km/hour kph kmh; mph mile/hour; m/s m/s; kn knot; rpm rpm; Hz hertz; kHz kilohertz; MHz megahertz;
    GHz gigahertz; W watt; kW kilowatt; hp horsepower bhp; V volt; kV kilovolt; A ampere amp amps; mA milliampere;
    Ah ampere_hour; mAh milliampere_hour; Wh watt_hour; kWh kilowatt_hour; J joule; kJ kilojoule;
    kcal kilocalorie calorie cal cals; N newton; Nm newton*meter; bar bar; psi psi; kPa kilopascal; lm lumen;
    lx lux; MW megawatt; Ω ohm; µm micrometer um μm micron; ppm ppm; tsp teaspoon; tbsp tablespoon; cup cup; ct carat;
    °C degC c ℃ ºc celsius degrees_c degrees_celsius deg_c centigrade;
    °F degF f ℉ ºf fahrenheit degrees_f degrees_fahrenheit deg_f;
    kB kilobyte; MB megabyte; GB gigabyte; TB terabyte; % percent per_cent pct
"""
_CURRENCIES = """
    $ usd us$ dollar buck; € eur euro; £ gbp quid; ¥ jpy yen; ₹ inr rs rupee; kr krona kronor krone kroner;
    SEK; NOK; DKK; CHF franc; CAD ca$ c$; AUD au$ a$; NZD nz$; CNY rmb yuan; PLN zł; CZK kč; BRL r$; ZAR; MXN; ₩ krw
"""
# The signs that several currencies share, and the words for which the other unit decides what is meant.
_MAY_MEAN = {
    "$": ("CAD", "AUD", "NZD", "MXN"),
    "kr": ("SEK", "NOK", "DKK"),
    "¥": ("CNY",),
    "lb": ("£",),
    "degrees": ("°C", "°F"),
}
MONEY_SCALES = {"k": 1e3, "m": 1e6, "bn": 1e9, "thousand": 1e3, "million": 1e6, "billion": 1e9}
"""What may follow an amount of money: $1.2m."""
_CENTS = {"cents": ("$", "€", "CAD", "AUD", "NZD"), "pence": ("£",)}


def _entries(table: str) -> list[list[str]]:
    return [entry.split() for entry in table.split(";")]


_PINT_NAMES = {symbol.replace("_", " "): name for symbol, name, *_ in _entries(_MEASURES)}
CURRENCIES = frozenset(symbol for symbol, *_ in _entries(_CURRENCIES))
_SYMBOLS = {
    spelling.replace("_", " ").lower(): entry[0].replace("_", " ")
    for entry in _entries(f"{_MEASURES}; {_CURRENCIES}; degrees degree ° deg; cents cent ¢; pence p")
    for spelling in entry
}
_AFTER = [
    re.compile(rf"[ -]?({words})") for words in (r"[^\W\d]+ [^\W\d]+\b", r"[°º]?[^\W\d]+[23]?(?:/\w+)?\b", r"[^\w\s]")
]
_SUFFIX = re.compile(r"[A-Za-z]+")
_BEFORE = re.compile(r"(?<![^\W\d])([A-Za-z]{0,3}[$€£¥₹₩]?)\.? ?$")
# After a number these are more often words than units: "3 in stock", "is 4 a lot".
_ALSO_WORDS = re.compile(r" (in|a) \w")


class Quantity(NamedTuple):
    """The characters `start:end` of a text: a number, and its unit's symbol or an empty text."""

    start: int
    end: int
    value: float
    unit: str


def unit_symbol(spelling: str) -> str | None:
    """`kg` for `Kilos`, `€` for `EUR`; None for what is no known unit."""
    key = " ".join(spelling.lower().replace(".", "").split())
    return _SYMBOLS.get(key) or (_SYMBOLS.get(key.removesuffix("s")) if len(key) > 3 else None)


def find_quantities(text: str) -> list[Quantity]:
    """Every number of a text, with its unit if it has one. `6 ft 2 in` and `1 h 30 min` are one quantity each."""
    found: list[Quantity] = []
    for start, end, value in find_numbers(text):
        unit = ""
        before = _BEFORE.search(text, max(start - 6, 0), start)
        if before and (symbol := unit_symbol(before[1])) in CURRENCIES:
            start, unit = before.start(), symbol or ""
            if (scale := _SUFFIX.match(text, end)) and scale[0].lower() in MONEY_SCALES:
                end, value = scale.end(), value * MONEY_SCALES[scale[0].lower()]
        elif not _ALSO_WORDS.match(text, end):
            for after in filter(None, (pattern.match(text, end) for pattern in _AFTER)):
                if symbol := unit_symbol(after[1]):
                    end, unit = after.end(), symbol
                    break
        last = found[-1] if found and not text[found[-1].end : start].strip() else None
        rest = convert(value, unit or ("in" if last.unit == "ft" else ""), last.unit) if last and last.unit else None
        if last and rest is not None and rest < 1 and (unit or last.unit == "ft") and unit != last.unit:
            found[-1] = Quantity(last.start, end, last.value + rest, last.unit)
        else:
            found.append(Quantity(start, end, value, unit))
    return found


def convert(value: float, unit: str, to: str) -> float | None:
    """The value in another unit; None if they measure different things or are two currencies.

    A value without a unit is taken to be in the other. Of a rate such as `$/hr` or `g/100 g`, the first part will do.
    """
    unit, to = (unit_symbol(name) or name for name in (unit, to))
    if not unit or not to or unit.lower().removesuffix("s") == to.lower().removesuffix("s"):
        return value
    if to in _MAY_MEAN.get(unit, ()) or (unit in CURRENCIES and unit in _MAY_MEAN.get(to, ()) and to != "lb"):
        return value
    if to in _CENTS.get(unit, ()):
        return value / 100
    if unit in _PINT_NAMES and to in _PINT_NAMES:
        quantity = _registry().Quantity(value, _PINT_NAMES[unit])
        if not quantity.is_compatible_with(_PINT_NAMES[to]):
            return None
        # Twelve digits, so that 1 ft is 12 in and not 12.000000000000002.
        return float(f"{quantity.to(_PINT_NAMES[to]).magnitude:.12g}")
    first, *per = re.split(r" ?/ ?| per ", to, maxsplit=1)
    return convert(value, unit, first) if per and first and to not in _PINT_NAMES and "/" not in unit else None


@cache
def _registry() -> "UnitRegistry":
    from pint import UnitRegistry

    return UnitRegistry()
