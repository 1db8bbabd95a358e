import json
import os
import shutil
from dataclasses import replace

import pytest
from click.testing import CliRunner

from kvqa.cli.report import report
from kvqa.errors import InputError
from kvqa.evaluation.folder import read_run
from kvqa.evaluation.running import evaluate
from kvqa.evaluation.summary import compare


def run_report(*arguments):
    return CliRunner().invoke(report, list(map(str, arguments)), catch_exceptions=False).stdout


def test_the_report_says_what_was_left_out(scripted, task, out):
    evaluate(scripted(), task, out)
    text = " ".join(run_report(out).split())
    assert "5 of 7 questions scored. Left out: 1 without a photo or a recorded scene, 1 that failed." in text
    assert "Accuracy (95% interval) 60.00" in text


def test_two_runs_are_compared_on_their_common_questions(scripted, task, out, tmp_path):
    evaluate(scripted(), task, out / "a")
    (tmp_path / "0.jpg").unlink()
    evaluate(scripted(always="Rome"), task, out / "b")
    paired = json.loads(run_report(out / "a", out / "b", "--json"))["comparison"]
    assert [paired[key] for key in ("questions", "accuracies", "difference", "better", "worse")] == [
        4,
        [50, 25],
        25,
        2,
        1,
    ]
    assert "Difference +0.00 (95% interval +0.0 to +0.0)" in run_report(out / "a", out / "a")


def test_multiple_choice_is_not_compared_with_open_answers(scripted, task, out):
    evaluate(scripted(), task, out / "a")
    evaluate(scripted(), replace(task, choices=True), out / "b")
    with pytest.raises(InputError, match="multiple choice"):
        compare(read_run(out / "a"), read_run(out / "b"))


@pytest.mark.skipif(not shutil.which("chromium") and "CI" not in os.environ, reason="needs Chromium")
def test_the_page_shows_errors_as_text_with_photos_and_filters_them(scripted, task, out, tmp_path):
    from playwright.sync_api import sync_playwright

    evaluate(scripted(), task, out)
    (tmp_path / "3.jpg").unlink()
    run_report(out, "--html", out / "errors.html")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.goto((out / "errors.html").as_uri())
        assert page.locator("h3").all_inner_texts() == ["Where is <b>it</b>?", "Where was it?"]
        assert "<script>document.title=1</script> vases.csv:2" in page.locator("article").first.inner_text()
        assert page.evaluate("[...document.images].map(image => image.naturalWidth)") == [256]
        page.select_option("#cause", "Declined")
        assert page.locator("h3:visible").all_inner_texts() == ["Where was it?"]
        page.fill("#words", "no such words")
        assert page.inner_text("#shown") == "0 shown"
