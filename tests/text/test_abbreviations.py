import pytest

from kvqa.text.abbreviations import spelt_out


@pytest.mark.parametrize(
    ("header", "words"),
    [
        ("Last Svc", "last service"),
        ("S/N", "serial number"),
        ("qtyAvail", "quantity available"),
        ("Min Age", "min age"),
    ],
)
def test_a_header_is_spelt_out_where_its_meaning_is_sure(header, words):
    assert spelt_out(header) == words
