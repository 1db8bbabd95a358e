import pytest
from hypothesis import given
from hypothesis import strategies as st

from kvqa.datasets.vqa_metric import normalise, vqa_accuracy


@pytest.mark.parametrize(
    "answer, expected",
    [
        ("The T-shirt.", "t shirt"),
        ("1,000 km/h", "1000 kmh"),
        ("3.5", "3.5"),
        ("None", "0"),
        ("twenty two", "twenty 2"),
        ("Im", "im"),
        ("dont\tgo", "don't go"),
        ("hed've", "he'd've"),
        ("somebody'd", "somebodyd"),
        ("t-shirt - red", "tshirt red"),
        ("10:30", "10:30"),
    ],
)
def test_answers_are_normalised_as_in_the_official_scorer(answer, expected):
    assert normalise(answer) == expected


def test_nothing_is_normalised_when_all_references_agree():
    assert vqa_accuracy("Dog", ("dog",) * 10) == 0
    assert vqa_accuracy("Dog", ("dog",) * 9 + ("cat",)) == 1


@given(st.sampled_from("xyz"), st.lists(st.sampled_from("wxyz"), min_size=1, max_size=12))
def test_accuracy_is_the_mean_over_leaving_one_reference_out(answer, references):
    scores = [min((references[:i] + references[i + 1 :]).count(answer) / 3, 1) for i in range(len(references))]
    assert vqa_accuracy(answer, tuple(references)) == pytest.approx(sum(scores) / len(scores))
