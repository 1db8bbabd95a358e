import pytest

from kvqa.datasets import Prediction, Submission, open_benchmark
from kvqa.errors import InputError
from kvqa.graphs.facts import Fact


@pytest.fixture(params=["", "new_dataset_release"])
def fvqa(request, save, tmp_path):
    """The layout of the authors' archive, opened at its root or at the folder of the questions."""
    asked = {"question": "What makes waffles?", "answer": "A waffle iron.", "fact": ["kb/7"], "kb_source": "conceptnet"}
    questions = {str(n): {**asked, "img_file": f"{n}.JPEG"} for n in range(1, 6)}
    save("new_dataset_release/all_qs_dict_release.json", questions)
    fact = {"e1_label": "waffle iron", "r": "UsedFor", "e2_label": "waffle"}
    save("new_dataset_release/all_fact_triples_release.json", {"kb/7": fact, "kb/8": {**fact, "r": "IsA"}})
    (tmp_path / "Name_Lists").mkdir()
    (tmp_path / "Name_Lists" / "test_list_0.txt").write_bytes(b"1.JPEG\r\n2.JPEG\r\n3.JPEG\r\n4.JPEG\r\n")
    (tmp_path / "Name_Lists" / "test_list_1.txt").write_text("5.JPEG\n6.JPEG\n")
    return open_benchmark("fvqa", tmp_path / request.param)


def test_a_split_holds_the_questions_on_its_photos(fvqa):
    questions = fvqa.questions("test0")
    assert [question.uid for question in questions] == ["fvqa:1", "fvqa:2", "fvqa:3", "fvqa:4"]
    assert (questions[0].fact_ids, questions[0].facts) == (("kb/7",), (("waffle iron", "UsedFor", "waffle"),))
    assert [fvqa.score(questions[0], answer) for answer in ("Waffle irons", "iron", None)] == [1, 0, 0]


def test_top_answers_and_supporting_facts_are_scored_by_rank(fvqa, save):
    by_id = Fact("an iron", "is for", "waffles", "concept", "facts.json:kb/7")
    by_text = Fact("Waffle iron", "used for", "waffle", "concept", "starter")
    other = Fact("waffle iron", "IsA", "waffle", "concept", "facts.json:kb/8")
    predictions = {
        "1": Prediction("waffle iron", (), (by_id,)),
        "2": Prediction("pan", ("pot", "waffle iron"), (other, other, by_text)),
        "3": Prediction("pan", ("pot", "wok", "waffle iron"), (other, other, other, by_id)),
        "4": Prediction(None),
    }
    assert fvqa.grade(Submission(save("p.json", fvqa.submission(predictions)), split="test0")) == {
        "accuracy": 25,
        "questions": 4,
        "top1": 25,
        "top3": 50,
        "fact_recall_at_1": 25,
        "fact_recall_at_3": 50,
    }


def test_mismatched_files_name_the_record(fvqa, save):
    with pytest.raises(InputError, match="test_list_1.txt: line 2: no question .* is on 6.JPEG"):
        fvqa.questions("test1")
    with pytest.raises(InputError, match="p.json: record 1: question 5 is not in split test0"):
        fvqa.grade(Submission(save("p.json", [{"question_id": 5, "answer": "x"}]), split="test0"))


def test_the_published_splits_have_their_known_sizes(data):
    fvqa = open_benchmark("fvqa", data / "fvqa")
    assert [len(fvqa.questions(f"test{n}")) for n in range(5)] == [2778, 2928, 2929, 2984, 2875]
