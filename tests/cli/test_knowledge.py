import json

import pytest
from click.testing import CliRunner

from kvqa.cli.main import main
from kvqa.knowledge.storage.store import Store


@pytest.fixture
def run(home, cases, monkeypatch):
    monkeypatch.chdir(cases / "tables")
    return lambda *arguments: CliRunner().invoke(main, ["knowledge", *map(str, arguments)])


def test_a_store_is_added_listed_shown_and_removed(run):
    assert "3 facts" in run("add", "shared-entity-a.csv", "shared-entity-b.csv", "--name", "museum").stdout
    assert [file["facts"] for file in json.loads(run("list", "--json").stdout)["museum"].values()] == [3, 3]
    assert run("show", "tide clock").stdout.splitlines() == [
        "Tide Clock / Gallery = Clock Room  [shared-entity-a.csv:3]",
        "Tide Clock / Condition = fragile  [shared-entity-b.csv:2]",
    ]
    run("remove", "museum", "shared-entity-a.csv")
    assert run("show", "tide clock", "--name", "museum").stdout.count("\n") == 1
    assert "nearest: Tide Clock" in run("show", "clock", "--name", "museum").stderr
    run("remove", "museum")
    assert Store.names() == [] and not Store("museum").folder.exists()


def test_an_export_can_be_added_again(run, tmp_path):
    run("add", "markup-and-formula.csv", "--name", "a")
    run("export", "a", "--out", tmp_path / "out.csv")
    assert run("export", "a").stdout == (tmp_path / "out.csv").read_text()
    run("add", tmp_path / "out.csv")
    assert json.loads(run("show", "Tide Clock", "--name", "out", "--json").stdout)["facts"][0]["tail"] == "=1+1"


def test_one_bad_file_adds_nothing(run):
    result = run("add", "reference.csv", "refuse-unclosed-quote.csv", "--name", "museum")
    assert result.exit_code == 1 and result.stderr.count("\n") == 1 and "row 6" in result.stderr
    assert Store.names() == []


def test_only_real_photos_of_known_entities_are_taught(run):
    run("add", "reference.csv", "--name", "museum")
    assert "refuse-text.jpg" in run("teach", "Fox Mask", "../photos/refuse-text.jpg", "--name", "museum").stderr
    assert "nearest: Fox Mask" in run("teach", "Fox", "../photos/reference.png", "--name", "museum").stderr
    assert run("teach", "fox mask", "../photos/reference.png", "--name", "museum").exit_code == 0
    assert len(json.loads(run("show", "Fox Mask", "--name", "museum", "--json").stdout)["photos"]) == 1


def test_commonsense_can_be_declared(run):
    assert "(commonsense)" in run("add", "triples.csv", "--commonsense").stdout
