import json
from pathlib import Path

import pytest

from kvqa import Answerer
from kvqa.home import DATA

EXPORTS = Path(__file__).parents[1] / "cases" / "exports"
CASES = [json.loads(line) for line in (EXPORTS / "questions.jsonl").read_text(encoding="utf-8").splitlines()]


@pytest.fixture(scope="module")
def answerer():
    return Answerer([])


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_a_question_on_an_export_is_right(answerer, case):
    own = answerer.using([EXPORTS / name for name in case["knowledge"]])
    assert own.ask(DATA / "samples" / case["sample"], case["question"]).answer in (case["answers"] or [None])
