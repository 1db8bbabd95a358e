import json

import pytest

from kvqa.datasets import Submission, open_benchmark
from kvqa.errors import InputError

ROWS = [
    {"id": 1, "image": "a.jpg", "question": "Where?", "answers": ["Perú", "Lima"], "facts": [["Pear", "from", "Perú"]]},
    {"id": 2, "image": "b.jpg", "question": "Price?", "answers": []},
]
CSV = (
    "ID;Image;Question;Answers;Facts\r\n"
    '1;a.jpg;Where?;Perú | Lima;"[[""Pear"", ""from"", ""Perú""]]"\r\n2;b.jpg;Price?;;\r\n'
)


def lines(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


@pytest.fixture
def benchmark(tmp_path):
    (tmp_path / "a.jpg").touch()
    return open_benchmark(lines(tmp_path / "q.jsonl", ROWS))


def test_a_spreadsheet_gives_the_same_questions(benchmark, tmp_path):
    (tmp_path / "q.csv").write_bytes(CSV.encode("utf-8-sig"))
    assert open_benchmark(tmp_path / "q.csv").questions("all") == benchmark.questions("all")
    assert [question.photo for question in benchmark.questions("all")] == [tmp_path / "a.jpg", None]


def test_declining_is_right_only_without_answers(benchmark):
    where, price = benchmark.questions("all")
    assert [benchmark.score(where, answer) for answer in ("peru.", "Chile", None)] == [1, 0, 0]
    assert [benchmark.score(price, answer) for answer in ("5", "", None)] == [0, 0, 1]


def test_another_files_question_with_the_same_id_is_unlabelled_and_has_another_uid(benchmark, tmp_path):
    other = open_benchmark(lines(tmp_path / "r.jsonl", [{"id": 1, "image": "a.jpg", "question": "Who?"}]))
    [question] = other.questions("all")
    assert not question.scored
    assert question.uid != benchmark.questions("all")[0].uid


def test_a_failed_row_of_a_batch_is_not_a_right_refusal(benchmark, tmp_path):
    path = lines(tmp_path / "p.jsonl", [{"id": "1", "answer": "Lima"}, {"id": "2", "error": "b.jpg: not there"}])
    assert benchmark.grade(Submission(path)) == {"accuracy": 50, "questions": 2}


@pytest.mark.parametrize(
    "change, message",
    [
        ({"question": " "}, "has no question"),
        ({"id": 1}, "id 1 is already in row 1"),
        ({"answers": [["x"]]}, "answers: should be a list of texts"),
        ({"facts": [["x", "y"]]}, "facts: record 1"),
    ],
)
def test_a_bad_row_is_named(tmp_path, change, message):
    with pytest.raises(InputError, match=f"q.jsonl: row 2: {message}"):
        open_benchmark(lines(tmp_path / "q.jsonl", [ROWS[0], ROWS[1] | change])).questions("all")


def test_an_unknown_name_lists_the_benchmarks():
    with pytest.raises(InputError, match=r"gqa: neither a benchmark \(okvqa, aokvqa, fvqa\)"):
        open_benchmark("gqa")


def test_a_prediction_without_an_answer_field_is_not_taken_for_declining(benchmark, save):
    with pytest.raises(InputError, match="p.json: record 2: .*no answer field"):
        benchmark.grade(Submission(save("p.json", [{"id": 1, "answer": "Lima"}, {"id": 2, "prediction": "5"}])))
