import pytest

from kvqa.datasets import Prediction, Submission, open_benchmark
from kvqa.errors import InputError


def record(id, **changes):
    return {
        "question_id": id,
        "image_id": 3,
        "question": "What is it for?",
        "choices": ["Rowing", "sleep", "tea", "luck"],
        "correct_choice_idx": 0,
        "direct_answers": ["rowing"] * 8 + ["fishing"] * 2,
        "difficult_direct_answer": False,
    } | changes


@pytest.fixture
def folder(save):
    return save("aokvqa_v1p0_val.json", [record("a"), record("b"), record("c", difficult_direct_answer=True)]).parent


def test_direct_answers_are_not_stemmed_and_difficult_ones_do_not_count(folder):
    aokvqa = open_benchmark("aokvqa", folder)
    questions = aokvqa.questions("val")
    assert [question.scored for question in questions] == [True, True, False]
    assert [aokvqa.score(questions[0], answer) for answer in ("Rowing.", "fishing", "row")] == [1, 2 / 3, 0]


def test_multiple_choice_counts_every_question(folder):
    aokvqa = open_benchmark("aokvqa", folder, choices=True)
    question = aokvqa.questions("val")[2]
    assert (question.scored, question.answers) == (True, {"Rowing": 1})
    assert [aokvqa.score(question, choice) for choice in question.choices] == [1, 0, 0, 0]
    assert aokvqa.submission({"c": Prediction("Rowing")}) == {"c": {"multiple_choice": "Rowing"}}


def test_both_tasks_are_scored_and_a_missing_prediction_is_zero(folder, save):
    both = {"direct_answer": "fishing", "multiple_choice": "Rowing"}
    path, aokvqa = save("p.json", {"a": both, "c": both}), open_benchmark("aokvqa", folder)
    assert aokvqa.grade(Submission(path)) == {
        "accuracy": 33.33,
        "questions": 2,
        "direct_answer": 33.33,
        "multiple_choice": 66.67,
        "without_a_prediction": 1,
    }
    assert aokvqa.grade(Submission(path, partial=True))["multiple_choice"] == 100


def test_the_test_split_can_be_asked_but_not_scored(folder, save):
    save("aokvqa_v1p0_test.json", [record("t", correct_choice_idx=None, direct_answers=None)])
    aokvqa = open_benchmark("aokvqa", folder)
    assert [(question.scored, question.answers) for question in aokvqa.questions("test")] == [(False, {})]
    with pytest.raises(InputError, match="question t has no labels"):
        aokvqa.grade(Submission(save("p.json", {"t": {"direct_answer": "x"}}), split="test"))


def test_bad_records_are_named(folder, save):
    with pytest.raises(InputError, match="p.json: question b: 'oars' is not among its choices"):
        open_benchmark("aokvqa", folder).grade(Submission(save("p.json", {"b": {"multiple_choice": "oars"}})))
    save("aokvqa_v1p0_val.json", [record("a", correct_choice_idx=4)])
    with pytest.raises(InputError, match="question a: correct_choice_idx 4"):
        open_benchmark("aokvqa", folder).questions("val")
