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


@pytest.mark.parametrize("file", ["triples.csv", "reference.csv"])
def test_commonsense_can_be_declared_and_is_remembered(run, file):
    assert "48 facts (commonsense)" in run("add", file, "--commonsense").stdout
    assert "(commonsense)" in run("add", file).stdout and "(commonsense)" not in run("add", file, "--own").stdout


def test_add_and_list_say_what_was_understood(run, write):
    toys = write("toys.csv", "Code,Toy,Maker,Price ($),Photo\nT-1,Kite,M-1,9,kite.jpg\nT-2,Drum,M-2,3,\nTotal,,,12,\n")
    makers = write("makers.csv", "Maker ID,Name\nM-1,Acme\nM-2,Zenith\n")
    for output in (run("add", toys, makers, "--name", "shop").stdout, run("list", "shop").stdout):
        lines = [line.strip() for line in output.splitlines()]
        assert {"toys.csv: 2 rows, named by Toy", "number: Price ($)", "join: Maker is Maker ID in makers.csv"} < set(
            lines
        )
        assert "row 4 is a total" in output and "1 reference photo(s) not found" in output


def test_a_folder_is_added_under_its_name_with_the_name_column_given(run, write, tmp_path):
    write("my.shop/toys.csv", "Toy,Holder\nKite,Ana Ruiz\n")
    write("my.shop/broken.xlsx", "not a workbook")
    result = run("add", tmp_path / "my.shop", "--name-column", "Holder")
    assert result.exit_code == 0 and "named by Holder" in result.stdout and "broken.xlsx" in result.stderr
    assert Store.names() == ["my-shop"]


def test_a_value_shows_the_things_that_have_it_up_to_the_limit(run, write):
    result = run("show", "red", "--knowledge", write("t.csv", "Name,Colour\nKite,Red\nDrum,Red\n"), "--limit", 1)
    assert result.stdout == "Kite / Colour = Red  [t.csv:2]\n" and "1 more" in result.stderr


def test_a_wrongly_taught_photo_is_forgotten(run):
    run("add", "reference.csv", "--name", "museum")
    run("teach", "Fox Mask", "../photos/reference.png", "../photos/grey.jpg", "--name", "museum")
    assert run("forget", "Fox Mask", "--name", "museum").exit_code == 2
    assert run("forget", "fox mask", "../photos/grey.jpg", "--name", "museum").exit_code == 0
    [photo] = json.loads(run("show", "Fox Mask", "--name", "museum", "--json").stdout)["photos"]
    assert photo.endswith(".png")


def test_a_damaged_store_does_not_hide_the_others(run):
    for name in "ab":
        run("add", "reference.csv", "--name", name)
    next(Store("a").folder.glob("*.arrow")).unlink()
    result = run("list", "a", "b", "--json")
    assert result.exit_code == 1 and list(json.loads(result.stdout)) == ["b"] and "add it again" in result.stderr


def test_taught_photos_of_a_renamed_thing_are_pointed_out(run, write):
    run("add", write("t.csv", "Name,Colour\nKite,red\n"))
    run("teach", "Kite", "../photos/reference.png", "--name", "t")
    assert "No table lists 'Kite' now" in run("add", write("t.csv", "Name,Colour\nBox Kite,red\n")).stderr
