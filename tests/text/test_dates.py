from datetime import date

import pytest

from kvqa.text.dates import cell_date, find_dates, to_date

WEDNESDAY = date(2026, 3, 18)


@pytest.mark.parametrize(
    ("words", "first", "last"),
    [
        ("2024-01-05", "2024-01-05", "2024-01-05"),
        ("25/04/2024", "2024-04-25", "2024-04-25"),
        ("4/25/24", "2024-04-25", "2024-04-25"),
        ("3rd of May 2023", "2023-05-03", "2023-05-03"),
        ("May 3, 2023", "2023-05-03", "2023-05-03"),
        ("Feb 2024", "2024-02-01", "2024-02-29"),
        ("2015", "2015-01-01", "2015-12-31"),
        ("June", "2026-06-01", "2026-06-30"),
        ("yesterday", "2026-03-17", "2026-03-17"),
        ("last week", "2026-03-09", "2026-03-15"),
        ("last month", "2026-02-01", "2026-02-28"),
        ("the last month", "2026-02-18", "2026-03-18"),
        ("next year", "2027-01-01", "2027-12-31"),
        ("Friday", "2026-03-20", "2026-03-20"),
        ("last Wednesday", "2026-03-11", "2026-03-11"),
        ("three days ago", "2026-03-15", "2026-03-15"),
        ("last 30 days", "2026-02-16", "2026-03-18"),
        ("within a year", "2026-03-18", "2027-03-18"),
    ],
)
def test_a_period_is_found_with_its_span(words, first, last):
    text = f"Was it since {words}?"
    [period] = find_dates(text, WEDNESDAY)
    assert (text[period.start : period.end], str(to_date(period.first)), str(to_date(period.last))) == (
        words,
        first,
        last,
    )


def test_an_ambiguous_date_keeps_both_readings():
    [period] = find_dates("on 03/04/2024", WEDNESDAY)
    assert (to_date(period.first), to_date(period.swapped)) == (date(2024, 4, 3), date(2024, 3, 4))


@pytest.mark.parametrize("text", ["May I march to Jan?", "over 2000 kg or $1999", "LT-2024, 31/31/2024, 1987.34"])
def test_other_words_and_numbers_are_no_dates(text):
    assert find_dates(text, WEDNESDAY) == []


def test_a_year_of_two_digits_is_no_later_than_the_latest_year():
    assert [to_date(cell_date("04-Mar-45", latest)[0]).year for latest in (2026, 2050)] == [1945, 2045]
