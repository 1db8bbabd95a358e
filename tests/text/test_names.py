import pytest
from hypothesis import given
from hypothesis import strategies as st

from kvqa.text.names import find_words, forename_first, name_key, phrase_key


def test_case_width_spacing_and_apostrophes_do_not_count():
    assert name_key("  Ferryman’s\u00a0 ＢＥＬＬ\n") == "ferryman's bell"
    assert name_key("Stra\u00dfe Ve\u0301lmora") == "strasse v\u00e9lmora"


@given(st.text())
def test_a_key_is_its_own_key(text):
    assert name_key(name_key(text)) == name_key(text)


@pytest.mark.parametrize(
    ("name", "asked"),
    [
        ("Grevy's Zebra", "grevys zebras"),
        ("Crème Brûlée", "creme brulee"),
        ("Skarnøy", "skarnoy"),
        ("Salt & Pepper", "salt and pepper"),
        ("Ring-tailed Lemur", "ring tailed lemur"),
        ("Blueberry", "blueberries"),
        ("Oat Cookie", "oat cookies"),
        ("School Bus", "school buses"),
        ("Wine Glass", "wine glasses"),
        ("Tomatoes", "tomato"),
        ("Tool Box", "tool boxes"),
        ("Brioche", "brioches"),
        ("Mouse", "MOUSE"),
    ],
)
def test_spellings_of_a_name_share_a_key(name, asked):
    assert phrase_key(name) == phrase_key(asked)


@pytest.mark.parametrize(("one", "other"), [("Lock", "locked"), ("Pine", "pin"), ("Cars", "care"), ("☕", "🍵")])
def test_other_words_have_other_keys(one, other):
    assert phrase_key(one) != phrase_key(other)


def test_a_word_ends_before_its_possessive():
    assert list(find_words("Zoë’s mug")) == [(0, 3, "zoe"), (6, 9, "mug")]


def test_a_surname_first_is_turned_round():
    assert forename_first("Vell, Orla") == forename_first("Vell, Orla (1880-1951)") == "Orla Vell"
    assert forename_first("Orla Vell") is None and forename_first("salt, oil, flour") is None
