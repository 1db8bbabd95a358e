import pytest

from kvqa.text.units import convert, find_quantities


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("over five kilos?", [("five kilos", 5, "kg")]),
        ("under $20 or 15 euros", [("$20", 20, "$"), ("15 euros", 15, "€")]),
        ("EUR 40, £1.2m", [("EUR 40", 40, "€"), ("£1.2m", 1.2e6, "£")]),
        ("500ml at -18°C", [("500ml", 500, "ml"), ("-18°C", -18, "°C")]),
        ("a 9-year-old", [("9-year", 9, "years")]),
        ("6 ft 6 tall", [("6 ft 6", 6.5, "ft")]),
        ("1 h 30 min", [("1 h 30 min", 1.5, "h")]),
        ("20 square metres, 12%", [("20 square metres", 20, "m²"), ("12%", 12, "%")]),
        ("are 3 in stock, and is 4 a lot?", [("3", 3, ""), ("4", 4, "")]),
    ],
)
def test_quantities_are_found_with_their_units(text, found):
    assert [(text[q.start : q.end], q.value, q.unit) for q in find_quantities(text)] == found


@pytest.mark.parametrize(
    ("value", "unit", "to", "converted"),
    [
        (2, "t", "kg", 2000),
        (1, "ft", "in", 12),
        (212, "°F", "C", 100),
        (2, "weeks", "days", 14),
        (90, "min", "hrs", 1.5),
        (5, "", "kg", 5),
        (40, "€", "EUR", 40),
        (20, "lb", "£", 20),
        (50, "cents", "$", 0.5),
        (80, "$", "$/hr", 80),
        (500, "mg", "g/100 g", 0.5),
        (1, "kg", "m", None),
        (1, "$", "€", None),
        (1, "£", "lb", None),
    ],
)
def test_conversion(value, unit, to, converted):
    assert convert(value, unit, to) == converted
