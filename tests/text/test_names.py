from hypothesis import given
from hypothesis import strategies as st

from kvqa.text.names import name_key


def test_case_width_spacing_and_apostrophes_do_not_count():
    assert name_key("  Ferryman’s\u00a0 ＢＥＬＬ\n") == "ferryman's bell"
    assert name_key("Stra\u00dfe Ve\u0301lmora") == "strasse v\u00e9lmora"


@given(st.text())
def test_a_key_is_its_own_key(text):
    assert name_key(name_key(text)) == name_key(text)
