import pytest

from kvqa.text.codes import as_ean, code_key


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("LT-0042", "lt oo42"),
        ("KD19 RWE", "KD19RWE"),
        ("036000291452", "0036000291452"),
        ("36000291452", "0 36000 29145 2"),
        ('="9780306406157"', "978-0-306-40615-7"),
        ("12.0", "12"),
    ],
)
def test_spellings_of_a_code_share_a_key(one, other):
    assert code_key(one) == code_key(other)


@pytest.mark.parametrize(
    ("one", "other"), [("LT-0042", "LT-0043"), ("1987.3.4", "1987.34"), ("007", "7"), ("B8", "88")]
)
def test_other_codes_have_other_keys(one, other):
    assert code_key(one) != code_key(other)


@pytest.mark.parametrize(
    ("short", "ean"),
    [
        ("0306406152", "9780306406157"),
        ("080442957X", "9780804429573"),
        ("04252614", "0042100005264"),
        ("01234565", "0012345000065"),
        ("0306406153", None),
        ("04252615", None),
    ],
)
def test_short_barcodes_have_an_ean_if_their_check_digit_is_right(short, ean):
    assert as_ean(short) == ean
