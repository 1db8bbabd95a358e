import csv
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kvqa.batch.questions import Row, read_rows
from kvqa.errors import InputError


def rows_of(folder, name, text, encoding="utf-8"):
    (folder / name).write_bytes(text.encode(encoding))
    return list(read_rows(folder / name))


def test_a_spreadsheet_is_read_as_saved(tmp_path):
    text = "ID;Image;Question ;Choices\r\n007;photos\\été.jpg;Red, or not?;yes|no\r\n;;;\r\n;b.jpg;Why?;\r\n"
    assert rows_of(tmp_path, "q.csv", text, "utf-16") == [
        Row(2, "007", "photos/été.jpg", "Red, or not?", ("yes", "no")),
        Row(4, 4, "b.jpg", "Why?"),
    ]


def test_a_malformed_json_line_costs_only_itself(tmp_path):
    good = '{"id": 0, "Image": "a.jpg", "question": "Why?"}'
    rows = rows_of(tmp_path, "q.jsonl", f'{good}\n{{"id": 1, "ima\n\n[1]\n{{"id": "x", "image": "a.jpg"}}\n{good}')
    assert [(row.number, row.id, row.question) for row in rows] == [
        (1, 0, "Why?"),
        (2, 2, ""),
        (4, 4, ""),
        (5, "x", ""),
        (6, 0, "Why?"),
    ]
    assert "row 2: not valid JSON" in rows[1].error and "row 5: has no question" in rows[3].error


def test_a_row_with_too_many_cells_costs_only_itself(tmp_path):
    rows = rows_of(tmp_path, "q.csv", "image,question\na.jpg,Who?\nb.jpg,Red, or not?\nc.jpg,Why?\n")
    assert [row.question for row in rows] == ["Who?", "", "Why?"]
    assert "row 3" in rows[1].error


def test_an_unclosed_quote_refuses_the_file(tmp_path):
    with pytest.raises(InputError, match="row 3"):
        rows_of(tmp_path, "q.csv", 'image,question\na.jpg,Who?\nb.jpg,"Red?\nc.jpg,Why?\n')


@given(st.lists(st.text('ab é猫,;\t"\n', min_size=1).map(lambda text: f"Q{text}?"), min_size=1, max_size=5))
def test_csv_and_json_lines_give_the_same_questions(tmp_path_factory, questions):
    folder = tmp_path_factory.mktemp("questions")
    with (folder / "q.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([("image", "question"), *(("a.jpg", question) for question in questions)])
    (folder / "q.jsonl").write_text("\n".join(json.dumps({"image": "a.jpg", "question": text}) for text in questions))
    for name in ("q.csv", "q.jsonl"):
        assert [row.question for row in read_rows(folder / name)] == questions
