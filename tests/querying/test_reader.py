import pytest

from kvqa.querying.reader import question_reader
from kvqa.querying.vocabulary import Tag


@pytest.mark.parametrize(
    ("question", "trait", "expected"),
    [
        ("Which of these animals cannot fly?", "is_negated", True),
        ("Which of these animals can fly?", "is_negated", False),
        ("What is its serial no.?", "is_negated", False),
        ("What does the sign say?", "is_about_writing", True),
        ("Which team is named on his shirt?", "is_about_writing", True),
        ("Where do people store this food?", "is_about_writing", False),
    ],
)
def test_a_trait_is_read_from_the_meaning_and_not_from_a_word(question, trait, expected):
    assert getattr(question_reader().read(question), trait) == expected


def test_the_words_that_point_at_a_thing_are_found():
    (span,) = question_reader().read("How much does the one on the left cost?").spans(Tag.POINTER)
    assert span.text.endswith("one on the left")


@pytest.mark.parametrize("question", ["7" * 2000, "😀" * 700, "​?", "We moved it again. " * 100 + "Who made it?"])
def test_any_text_within_the_limit_is_read(question):
    reading = question_reader().read(question)
    assert reading.tags.shape[0] == len(question)
    assert reading.source.sum() == pytest.approx(1)
