import pytest

from kvqa.datasets import Prediction, Submission, open_benchmark
from kvqa.errors import InputError

QUESTIONS = "OpenEnded_mscoco_train2014_questions.json"


@pytest.fixture
def okvqa(save, tmp_path):
    humans = [("sailing", "sail")] * 6 + [("sails", "sail")] * 2 + [("regattas", "regat")] * 2
    answers = [{"raw_answer": raw, "answer": stem} for raw, stem in humans]
    ids = [{"question_id": image * 10 + 5, "image_id": image} for image in (20, 21)]
    save(QUESTIONS, {"questions": [{**id, "question": "Which sport?"} for id in ids]})
    annotations = [{**id, "question_type": "four", "answers": answers} for id in ids]
    save("mscoco_train2014_annotations.json", {"annotations": annotations, "question_types": {"four": "Sports"}})
    return open_benchmark("OK-VQA", tmp_path)


def test_questions_carry_natural_answers_with_their_scores(okvqa):
    question = okvqa.questions("train")[0]
    assert (question.uid, question.image, question.kind) == ("okvqa:205", "000000000020", "Sports")
    assert question.answers == {"sailing": 1, "sails": 1, "regattas": 0.6}
    assert [okvqa.score(question, answer) for answer in ("Sailing.", "regattas", "golf", None)] == [1, 0.6, 0, 0]


def test_dev_and_fit_divide_the_training_photos(okvqa):
    assert [[question.id for question in okvqa.questions(split)] for split in ("dev", "fit")] == [["205"], ["215"]]
    with pytest.raises(InputError, match="no split 'test3'"):
        okvqa.questions("test3")


@pytest.mark.parametrize("name", ["COCO_train2014_000000000020.jpg", "train2017/000000000020.jpg"])
def test_photos_are_found_under_either_name_and_missing_ones_stay_listed(okvqa, save, tmp_path, name):
    photo = save(f"images/{name}", "")
    assert [question.photo for question in okvqa.questions("train", tmp_path / "images")] == [photo, None]


def test_a_submission_is_stemmed_and_scored_as_it_stands(okvqa, save):
    submitted = okvqa.submission({"205": Prediction("Sailing"), "215": Prediction("regattas")})
    assert submitted == [{"question_id": 205, "answer": "sail"}, {"question_id": 215, "answer": "regat"}]
    assert okvqa.grade(Submission(save("p.json", submitted), split="train"))["accuracy"] == 80
    natural = save("p.json", [{"question_id": 215, "answer": "sailing"}])
    assert okvqa.grade(Submission(natural, split="train", partial=True))["accuracy"] == 0
    assert okvqa.grade(Submission(natural, split="train", partial=True, natural=True))["accuracy"] == 100


@pytest.mark.parametrize(
    "second, message",
    [
        ([], "no record for question 215"),
        ([{"question_id": 9, "answer": "x"}], "record 2: question 9 is not in"),
        ([{"question_id": 205, "answer": "x"}], "record 2: question 205 appears twice"),
        ([{"question_id": 215}], r"record 2 \(question 215\), answer: field required"),
        (["sail"], "record 2: should be a JSON object"),
    ],
)
def test_a_bad_submission_names_the_record(okvqa, save, second, message):
    with pytest.raises(InputError, match=f"p.json: .*{message}"):
        okvqa.grade(Submission(save("p.json", [{"question_id": 205, "answer": "x"}, *second]), split="train"))


@pytest.mark.parametrize(
    "last, message", [((216, 21), "question 215 is not in"), ((215, 7), "215 is on another image")]
)
def test_questions_and_annotations_that_differ_are_refused(okvqa, save, last, message):
    asked = [{"question_id": id, "image_id": image, "question": "?"} for id, image in ((205, 20), last)]
    save(QUESTIONS, {"questions": asked})
    with pytest.raises(InputError, match=message):
        okvqa.questions("train")
