import json
import os
import shutil
import signal
import socket
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest

from kvqa.answerer import Answerer
from kvqa.batch.cluster import Cluster
from kvqa.batch.run import Summary, run_batch
from kvqa.errors import InputError, ModelError
from kvqa.home import DATA

from ..stand_ins import StandIn

ROOT = Path(__file__).parents[2]
DRIVER = """
import sys
from pathlib import Path
from kvqa.batch.cluster import Cluster
from kvqa.batch.run import run_batch
from tests.stand_ins import StandIn
cluster = Cluster("local", 0.5, *map(int, sys.argv[1:])) if sys.argv[1:] else None
run_batch(Path("q.jsonl"), Path("a.jsonl"), StandIn, cluster=cluster)
"""


@pytest.fixture
def folder(tmp_path, cases, monkeypatch):
    shutil.copy(cases / "photos" / "tiny.png", tmp_path / "cat.png")
    monkeypatch.chdir(tmp_path)
    return tmp_path


def write(*questions):
    rows = ({"image": "cat.png"} | (row if isinstance(row, dict) else {"question": row}) for row in questions)
    Path("q.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))


def run(make=StandIn, out="a.jsonl", **options):
    return run_batch(Path("q.jsonl"), Path(out), make, **options)


def lines(out="a.jsonl"):
    return [json.loads(line) for line in Path(out).read_bytes().splitlines()]


def drive(*arguments):
    environment = os.environ | {"PYTHONPATH": os.pathsep.join([str(ROOT), *sys.path])}
    return subprocess.run([sys.executable, "-c", DRIVER, *arguments], env=environment, capture_output=True, text=True)


def test_photos_are_found_beside_the_questions_file(folder, monkeypatch):
    write({"id": "x", "question": "Which?", "choices": ["a", "b"]}, "Why?")
    monkeypatch.chdir(folder.parent)
    assert run_batch(folder / "q.jsonl", folder / "new" / "a.jsonl", StandIn) == Summary(answered=2)
    assert [(line["id"], line["answer"]) for line in lines(folder / "new" / "a.jsonl")] == [
        ("x", "36x24 Which? mail starter a b"),
        (2, "36x24 Why? mail starter"),
    ]


def test_a_bad_row_costs_only_itself_and_is_tried_again(folder):
    write("A?", {"image": "late.png", "question": "B?"}, "crash", {"question": ""}, "down", "C\ud800?")
    assert run() == Summary(answered=2, failed=4)
    assert [line.get("error", "")[:14] for line in lines()] == ["", *(f"q.jsonl: row {n}" for n in (2, 3, 4, 5)), ""]
    assert "late.png" in lines()[1]["error"]

    shutil.copy("cat.png", "late.png")
    assert run() == Summary(kept=2, answered=1, failed=3)
    assert [line["id"] for line in lines()] == [1, 2, 3, 4, 5, 6]
    assert lines()[1]["answer"].startswith("36x24 B?")


def test_a_file_cut_anywhere_is_completed_without_asking_twice(folder):
    write("Ä?", {"question": "B?", "choices": ["x"]}, "C?")
    run()
    whole = Path("a.jsonl").read_bytes()
    end = whole.index(b"\n")
    for size in (*range(0, len(whole), 97), 3, whole.index("Ä".encode()) + 1, end, end + 1, len(whole)):
        Path("a.jsonl").write_bytes(whole[:size])
        answerer = StandIn()
        run(lambda answerer=answerer: answerer)
        assert Path("a.jsonl").read_bytes() == whole
        assert answerer.asked == ["Ä?", "B?", "C?"][whole[: size + 1].count(b"\n") :]


def test_a_killed_run_resumes(folder):
    write("A?", "B?", "die once", "D?")
    assert drive().returncode == -signal.SIGKILL
    assert run() == Summary(kept=2, answered=2)
    assert [line["id"] for line in lines()] == [1, 2, 3, 4]


def test_rows_may_be_added_moved_and_repeated(folder):
    a, b, c = ({"id": id, "question": question} for id, question in (("a", "A?"), ("b", "B?"), ("b", "C?")))
    write(a, b)
    run()
    write(c, b, a, c)
    assert run() == Summary(kept=2, answered=2)
    assert [line["question"] for line in lines()] == ["C?", "B?", "A?", "C?"]


def test_answers_of_another_run_are_neither_mixed_in_nor_lost(folder):
    write("A?")
    run()
    before = Path("a.jsonl").read_bytes()
    with pytest.raises(InputError, match="row 1 was answered with another"):
        run(partial(StandIn, reasoner="nsm"))
    write("Edited?")
    with pytest.raises(InputError, match="row 1 answers a question that is not in"):
        run()
    assert Path("a.jsonl").read_bytes() == before
    assert run(overwrite=True) == Summary(answered=1)
    assert [line["question"] for line in lines()] == ["Edited?"]


def test_a_replaced_photo_is_asked_about_again_and_one_that_has_gone_is_not(folder, cases):
    for name in ("replaced.png", "gone.png"):
        shutil.copy("cat.png", name)
    write("A?", {"image": "replaced.png", "question": "B?"}, {"image": "gone.png", "question": "C?"})
    run()
    shutil.copy(cases / "photos" / "reference.png", "replaced.png")
    Path("gone.png").unlink()
    Path("cat.png").touch()
    assert run() == Summary(kept=2, answered=1)
    assert [line["answer"].split()[0] for line in lines()] == ["36x24", "256x170", "36x24"]


def test_a_replaced_reference_photo_stops_a_run_from_resuming(folder, cases):
    def make():
        answerer = StandIn()
        answerer.fingerprint = Answerer("pets.csv", "none").fingerprint
        return answerer

    Path("pets.csv").write_text("name,owner,photo\nBiscuit,Ada,biscuit.png\n")
    shutil.copy("cat.png", "biscuit.png")
    write("A?")
    run(make)
    assert run(make) == Summary(kept=1)
    shutil.copy(cases / "photos" / "reference.png", "biscuit.png")
    with pytest.raises(InputError, match="another model, reasoner or knowledge"):
        run(make)


def test_about_reaches_the_answerer_and_tells_rows_apart(folder):
    write(*({"id": 1, "question": "Whose?", "about": name} for name in ("Biscuit", 613, None)))
    assert run() == Summary(answered=3)
    assert [(line.get("about"), line["answer"].partition("starter")[2]) for line in lines()] == [
        ("Biscuit", " about Biscuit"),
        ("613", " about 613"),
        (None, ""),
    ]
    assert run() == Summary(kept=3)


@pytest.mark.parametrize(("name", "answered", "bad_row"), [("q-commas.csv", 3, 4), ("q-deep.jsonl", 2, 2)])
def test_a_malformed_row_does_not_stop_the_batch(folder, cases, name, answered, bad_row):
    shutil.copytree(DATA / "samples", folder, dirs_exist_ok=True)
    questions = Path(shutil.copy(cases / "layouts" / name, folder))
    assert run_batch(questions, Path("a.jsonl"), StandIn) == Summary(answered=answered, failed=1)
    assert [f"row {bad_row}:" in line["error"] for line in lines() if "error" in line] == [True]


def test_choices_that_are_nested_too_deeply_cost_only_their_row(folder):
    write({"question": "A?", "choices": "[" * 10_000}, {"question": "B?", "choices": f"[{'9' * 5000}]"}, "C?")
    assert run() == Summary(answered=1, failed=2)


def test_other_files_are_not_written_over(folder):
    write("A?")
    Path("notes").write_text("my notes")
    with pytest.raises(InputError, match="not a line that kvqa batch wrote"):
        run(out="notes")
    with pytest.raises(InputError, match="is q.jsonl, which kvqa reads"):
        run(out="q.jsonl", overwrite=True)
    assert Path("notes").read_text() == "my notes" and lines("q.jsonl")[0]["question"] == "A?"


def test_a_file_without_questions_is_refused_before_any_work(folder):
    write({"prompt": "A?"})
    with pytest.raises(InputError, match="row 1: has no question"):
        run()
    assert not Path("a.jsonl").exists()


def test_two_runs_cannot_write_one_file(folder):
    class Meddling(StandIn):
        def ask(self, *request):
            with pytest.raises(InputError, match="another run is writing"):
                run()
            return super().ask(*request)

    write("A?")
    assert run(Meddling) == Summary(answered=1)


def test_a_model_that_keeps_failing_stops_the_run_but_not_for_good(folder):
    write(*(f"down {number}" for number in range(15)), "A?")
    with pytest.raises(ModelError, match="10 failures in a row.*server is down"):
        run()
    assert len(lines()) == 10
    assert run() == Summary(answered=1, failed=15)


def test_a_wrong_ray_address_is_refused_at_once(folder):
    write("A?")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        with pytest.raises(InputError, match="no Ray cluster answers"):
            run(cluster=Cluster(f"127.0.0.1:{closed.getsockname()[1]}"))
    with pytest.raises(InputError, match="HOST:PORT"):
        run(cluster=Cluster("nonsense"))


@pytest.mark.parametrize(
    ("options", "gpus", "allotted"),
    [
        ({}, 0, (8, 2, 0)),
        ({}, 2, (2, 2, 1)),
        ({"workers": 5}, 2, (5, 2, 1 / 3)),
        ({"gpus": 0.4}, 2, (4, 2, 0.4)),
        ({"gpus": 0}, 2, (8, 2, 0)),
    ],
)
def test_ray_workers_share_the_clusters_gpus(options, gpus, allotted, monkeypatch):
    monkeypatch.setattr("torch.backends.cuda.is_built", lambda: True)
    assert Cluster("auto", **options).allot({"CPU": 16, "GPU": gpus}) == allotted


def test_a_ray_worker_is_given_its_gpu(folder, monkeypatch):
    monkeypatch.setenv("RAY_OVERRIDE_RESOURCES", '{"GPU": 1}')
    write("gpu")
    done = drive("1", "1")
    assert done.returncode == 0, done.stderr
    assert lines()[0]["answer"].startswith("36x24 gpu 0 ")


def test_ray_gives_the_same_file_though_a_worker_is_killed(folder):
    rows = [*map(str, range(20)), "die once", {"image": "gone.png", "question": "B?"}, "crash", "declined"]
    write(*rows, {"id": "x", "question": "Which?", "choices": ["a"]})
    done = drive("2")
    assert (done.returncode, done.stdout) == (0, ""), done.stderr
    assert Path("died").exists()
    assert run(out="local.jsonl") == Summary(answered=23, failed=2)
    assert Path("a.jsonl").read_bytes() == Path("local.jsonl").read_bytes()


def test_a_row_that_always_kills_its_ray_worker_costs_only_itself(folder):
    write("A?", "die", "C?", "D?", "E?")
    done = drive("1")
    assert done.returncode == 0, done.stderr
    assert ["worker died" in line.get("error", "") for line in lines()] == [False, True, False, False, False]


def test_real_models_give_the_same_answers_on_ray(folder, home):
    cat, coffee = (str(DATA / "samples" / name) for name in ("cat.jpg", "coffee.jpg"))
    write(
        {"image": cat, "question": "What animal is this?"},
        {"image": "gone.png", "question": "Why?"},
        {"image": coffee, "question": "What is this drink made from?"},
    )
    command = [sys.executable, "-c", "from kvqa.cli.main import main; main()", "batch", "q.jsonl", "--out"]
    for arguments in (["a.jsonl"], ["ray.jsonl", "--ray", "local", "--ray-workers", "1"]):
        shutil.rmtree(home / "cache", ignore_errors=True)
        done = subprocess.run([*command, *arguments], capture_output=True, text=True)
        assert done.returncode == 1 and "2 answered, 1 failed" in done.stderr, done.stderr
    assert "cat" in lines()[0]["answer"].lower()
    assert [line.get("answer") for line in lines("ray.jsonl")] == [line.get("answer") for line in lines()]
