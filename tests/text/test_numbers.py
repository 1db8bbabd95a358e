import pytest

from kvqa.text.numbers import find_numbers


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("over 1,200.50 or 1.234,5?", {"1,200.50": 1200.5, "1.234,5": 1234.5}),
        ("1,5 or .5, then 7.", {"1,5": 1.5, ".5": 0.5, "7": 7}),
        ("below -18 at night", {"-18": -18}),
        ("two hundred and five or twenty-one", {"two hundred and five": 205, "twenty-one": 21}),
        ("between three and four", {"three": 3, "four": 4}),
        ("a dozen, 2 million, 50k", {"a dozen": 12, "2 million": 2e6, "50k": 5e4}),
        ("two point five", {"two point five": 2.5}),
        ("half a kilo, two and a half", {"half a": 0.5, "two and a half": 2.5}),
        ("1 1/2 or 2½", {"1 1/2": 1.5, "2½": 2.5}),
        ("a 9-year-old", {"9": 9}),
        ("AP-310, B12, 10:30, 2024-01-05, 03/04/2024", {}),
        ("9" * 5000, {}),
    ],
)
def test_numbers_are_found_with_their_spans(text, found):
    assert {text[number.start : number.end]: number.value for number in find_numbers(text)} == found
