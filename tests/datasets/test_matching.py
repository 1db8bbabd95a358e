import pytest
from hypothesis import given
from hypothesis import strategies as st

from kvqa.datasets import Question
from kvqa.datasets.matching import cites_gold, plain
from kvqa.graphs.facts import Fact


@pytest.mark.parametrize(
    "one, other",
    [
        ("Côte d’Ivoire", "cote d'ivoire"),
        ("ca. 180 g", "180g"),
        ("The T-shirt", "t shirt"),
        ("0,42", "0.42"),
        ("1,000", "1000"),
    ],
)
def test_spellings_of_one_answer_match(one, other):
    assert plain(one) == plain(other)


@pytest.mark.parametrize(
    "one, other",
    [
        ("1.5 l", "15 l"),
        ("-18", "18"),
        ("1 2", "12"),
        ("A", "the"),
        ("B+", "B-"),
        ("A+", "A"),
        ("C++", "C#"),
        ("+", "-"),
        ("東京", "京都"),
    ],
)
def test_different_answers_do_not_match(one, other):
    assert plain(one) != plain(other)


@given(st.from_regex(r"[b-z]{4,8}( [a-z0-9]{1,8}){0,2}", fullmatch=True))
def test_case_articles_and_end_marks_never_matter(text):
    assert plain(f" The {text.upper()}! ") == plain(text)


def test_every_gold_fact_must_be_cited():
    gold = (("Pear", "origin", "Peru"), ("Peru", "capital", "Lima"))
    asked = {"id": "1", "uid": "x:1", "text": "?", "image": "a.jpg"}
    cited = [Fact(head.lower(), relation.title(), tail, "concept", "t.csv:2") for head, relation, tail in gold]
    assert cites_gold(Question(**asked, facts=gold), cited) is True
    assert cites_gold(Question(**asked, facts=gold), cited[:1]) is False
    assert cites_gold(Question(**asked), cited) is None
