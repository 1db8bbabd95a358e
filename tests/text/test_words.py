import pytest
from hypothesis import given
from hypothesis import strategies as st

from kvqa.text.words import answer_key, denies, lemma, spoken


@pytest.mark.parametrize(
    ("word", "expected"),
    [
        ("ponies", "pony"),
        ("men", "man"),
        ("racing", "race"),
        ("swinging", "swing"),
        ("hoping", "hope"),
        ("running", "run"),
        ("grass", "grass"),
        ("left", "left"),
    ],
)
def test_lemma(word, expected):
    assert lemma(word) == expected


def test_spellings_of_one_answer_share_a_key_and_other_words_do_not():
    assert answer_key("Racing.") == answer_key("the races")
    assert answer_key("Two") == answer_key("2")
    assert answer_key("skateboarder") != answer_key("skateboard")
    assert answer_key("1.10") != answer_key("1.1")


@given(st.text(min_size=1))
def test_no_answer_has_an_empty_key(text):
    assert answer_key(text)


def test_relations_are_spoken_as_words():
    assert {spoken(name) for name in ("AtLocation", "at_location", "AT  LOCATION")} == {"at location"}


def test_negation_is_found_in_contractions_but_not_inside_words():
    assert denies("can’t eat")
    assert denies(spoken("NotCapableOf"))
    assert not denies("has notes")
