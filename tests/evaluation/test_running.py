import json
import shutil
from dataclasses import replace

import pytest

from kvqa.batch.resumable import exclusive
from kvqa.datasets import open_benchmark
from kvqa.errors import InputError, ModelError
from kvqa.evaluation.folder import read_run
from kvqa.evaluation.running import evaluate
from kvqa.evaluation.summary import summarise


def test_the_figures_match_a_case_worked_by_hand(scripted, task, out):
    summary = evaluate(scripted(), task, out)
    expected = {
        "questions": 5,
        "accuracy": 60,
        "wrong": 20,
        "ceiling": 80,
        "calibration_error": 31,  # (5 + 15 + 65 + 25 + 45) / 5, each in a bin of its own
        "confident_half": 66.67,
        "right_citing_gold": 50,
        "declined_unanswerable": 100,
        "declined_answerable": 25,
        "official": {"accuracy": 60, "questions": 5},
    }
    assert {key: summary[key] for key in expected} == expected
    assert {kind: group["accuracy"] for kind, group in summary["by_kind"].items()} == {
        "maker": 100,
        "place": 0,
        "price": 100,
    }
    assert json.loads((out / "summary.json").read_text()) == summary == summarise(read_run(out))
    assert json.loads((out / "predictions.json").read_text())[1] == {"id": "1", "answer": "bo"}


def test_every_question_is_accounted_for(scripted, task, out):
    learned = open_benchmark(task.benchmark).questions("all")[1].uid
    summary = evaluate(scripted(trained_on=[learned]), task, out)
    assert summary["questions"] + sum(summary["left_out"].values()) == summary["in_split"] == 7
    coverage = read_run(out).coverage
    assert (coverage.trained_on, coverage.missing) == (["1"], {"absent": "absent.jpg"})
    assert "cut short" in coverage.failed["damaged"]


def test_a_stopped_run_goes_on_from_its_last_whole_row(scripted, task, out):
    with pytest.raises(ModelError):
        evaluate(scripted(stop=ModelError("the server is down")), task, out)
    with (out / "rows.jsonl").open("a") as rows:
        rows.write('{"id": "2", "quest')
    assert summarise(read_run(out))["left_out"]["not_yet_asked"] == 4
    answerer = scripted()
    assert evaluate(answerer, task, out)["accuracy"] == 60
    assert [request.photo.stem for request in answerer.asked] == ["2", "3", "4", "damaged"]
    assert [row.id for row in read_run(out).rows] == ["0", "1", "2", "3", "4"]


def test_a_replaced_photo_is_asked_about_again(scripted, task, out, tmp_path, cases):
    evaluate(scripted(), task, out)
    shutil.copyfile(cases / "photos" / "tiny.png", tmp_path / "1.jpg")
    evaluate(answerer := scripted(), task, out)
    assert [request.photo.stem for request in answerer.asked] == ["1", "damaged"]
    assert [row.scene.caption.split()[0] for row in read_run(out).rows] == ["256", "36", "256", "256", "256"]


def test_about_is_handed_on(scripted, task, out):
    task.benchmark.write_text('{"image": "0.jpg", "question": "Who made it?", "about": "Vase", "answers": ["Ada"]}')
    evaluate(answerer := scripted(), task, out)
    assert [request.about for request in answerer.asked] == ["Vase"]


def test_a_folder_with_other_settings_is_refused_and_kept(scripted, task, out):
    evaluate(scripted(), task, out, {"proposals": True})
    before = {path: path.read_bytes() for path in out.glob("*.json*")}
    with pytest.raises(InputError, match='answerer was "one", not "two"'):
        evaluate(scripted("two"), task, out, {"proposals": True})
    with pytest.raises(InputError, match="proposals was true, not false"):
        evaluate(scripted(), task, out, {"proposals": False})
    task.benchmark.write_text(task.benchmark.read_text().replace("Oslo", "Bern"))
    with pytest.raises(InputError, match="questions was"):
        evaluate(scripted(), task, out, {"proposals": True})
    assert {path: path.read_bytes() for path in out.glob("*.json*")} == before


def test_other_peoples_files_and_running_runs_are_left_alone(scripted, task, out):
    out.mkdir()
    (out / "predictions.json").write_text("mine")
    with exclusive(out / "rows.jsonl"), pytest.raises(InputError, match="another run is writing"):
        evaluate(scripted(), task, out)
    with pytest.raises(InputError, match="predictions.json that kvqa eval did not write"):
        evaluate(scripted(), task, out)
    assert (out / "predictions.json").read_text() == "mine"


def test_the_seed_picks_the_sample(scripted, task, out):
    def sample(name, seed):
        answerer = scripted()
        evaluate(answerer, replace(task, limit=3, seed=seed), out / name)
        return tuple(request.photo.stem for request in answerer.asked)

    assert len(sample("a", 0)) == 3
    assert sample("b", 0) == sample("c", 0)
    assert len({sample(str(seed), seed) for seed in range(4)}) > 1


def test_recorded_scenes_stand_in_for_photos_and_choices_are_handed_on(scripted, task, out, tmp_path):
    (tmp_path / "s.jsonl").write_text('{"image": "absent.jpg", "objects": [{"name": "vase"}]}')
    task, answerer = replace(task, scenes=[tmp_path / "s.jsonl"]), scripted()
    assert evaluate(answerer, task, out / "open")["left_out"]["missing"] == 6
    evaluate(answerer, replace(task, choices=True), out / "choices")
    assert [(r.photo.entities, r.choices) for r in answerer.asked] == [(("vase",), ()), (("vase",), ("Ada", "Bo"))]


def test_a_run_without_any_photo_is_refused_before_it_starts(scripted, task, out, cases):
    with pytest.raises(InputError, match=r"none of the 7 questions has a photo \(the first needs 0.jpg\)"):
        evaluate(scripted(), replace(task, images=cases), out)
    assert not out.exists()
