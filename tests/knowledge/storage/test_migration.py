"""`format1/museum` is a store that kvqa made in format 1, and `facts.jsonl` its own export. The sources are gone."""

import json
import os
import shutil
from pathlib import Path

import pytest
from PIL import Image

from kvqa.errors import InputError
from kvqa.knowledge.base import Knowledge
from kvqa.knowledge.importing.adding import remove
from kvqa.knowledge.storage import store
from kvqa.knowledge.storage.contents import Contents

FIXTURES = Path(__file__).parent / "format1"
COLOURS = {"red": (255, 0, 0), "tan": (210, 180, 140), "blue": (0, 0, 255), "green": (0, 128, 0), "black": (0, 0, 0)}


@pytest.fixture
def museum(home):
    return Path(shutil.copytree(FIXTURES / "museum", home / "knowledge" / "museum"))


@pytest.fixture
def check_whole(facts_in):
    def check_whole():
        knowledge = Knowledge.open(["museum"])
        exported = map(json.loads, (FIXTURES / "facts.jsonl").read_text(encoding="utf-8").splitlines())
        assert sorted(facts_in(knowledge)) == sorted(
            (f["head"], f["relation"], f["tail"], f["origin"]) for f in exported
        )
        assert colours(knowledge, "Flyer") == ["red", "green"]
        assert colours(knowledge, "Drum") == ["tan"] and colours(knowledge, "Bandalore") == ["blue"]
        assert list(map(colour, knowledge.taught["Sledge"])) == ["black"]
        assert all(map(knowledge.catalogue.called, ["Bare", "Hoop", "Horloge des marées"]))
        graph = knowledge.commonsense
        assert graph.around(graph.find(["kite"]), 9).weight.tolist() == [2, 1] and graph.find(["color lip"]).all()

    return check_whole


def colour(photo):
    return {pixel: name for name, pixel in COLOURS.items()}[Image.open(photo).getpixel((0, 0))]


def colours(knowledge, name):
    photos = (photo for record in knowledge.catalogue.called(name) for photo in knowledge.catalogue.photos(record))
    return list(dict.fromkeys(colour(photo) for photo in photos if photo.exists()))


def files(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def move_source(museum, name, path):
    manifest = museum / "manifest.json"
    manifest.write_text(manifest.read_text().replace(json.dumps(f"/tmp/museum/{name}"), json.dumps(str(path))))


def test_every_fact_origin_and_photo_survives_and_is_migrated_once(museum, check_whole):
    check_whole()
    migrated = files(museum)
    assert json.loads(migrated["manifest.json"])["format"] == 2 and len(migrated) == len(files(FIXTURES / "museum"))
    check_whole()
    assert files(museum) == migrated


def test_rows_of_one_name_come_apart_again(museum):
    catalogue = Knowledge.open(["museum"]).catalogue
    [log] = (table for table in catalogue.tables if table.source == "log.csv")
    assert ["Biscuit", "2024-01-01", "5.2 kg"] in [[c.text(row) for c in log.columns] for row in range(len(log))]
    [toys] = (table for table in catalogue.tables if table.source == "toys.csv")
    assert toys.columns[toys.name_column].header == "Toy" and "Empty" in [column.header for column in toys.columns]


def test_a_read_only_store_opens_whole(museum, check_whole, monkeypatch):
    def refuse(*_):
        raise OSError(30, "Read-only file system")

    monkeypatch.setattr(store, "FileLock", refuse)
    check_whole()
    assert files(museum) == files(FIXTURES / "museum")


def test_a_migration_that_fails_midway_loses_nothing(museum, check_whole, monkeypatch):
    def save_three(contents, path, room=iter(range(3)), save=Contents.save):  # noqa: B008
        if next(room, None) is None:
            raise OSError(28, "No space left on device")
        save(contents, path)

    with monkeypatch.context() as patch:
        patch.setattr(Contents, "save", save_three)
        check_whole()
    assert files(museum) == files(FIXTURES / "museum")
    check_whole()


def test_a_damaged_segment_is_named_and_can_be_removed(museum, facts_in):
    segment = json.loads((museum / "manifest.json").read_text())["files"]["/tmp/museum/log.csv"]["segment"]
    os.truncate(museum / segment, 100)
    with pytest.raises(InputError, match="log.csv is missing or damaged"):
        Knowledge.open(["museum"])
    remove(store.Store("museum"), ["log.csv"])
    assert len(facts_in(Knowledge.open(["museum"]))) == 114 - 8


def test_adding_a_table_again_keeps_the_old_copies_of_its_lost_photos(museum, write, add):
    table = write("toys.csv", "Toy,Photo,Colours\nKite,kite.png,red\nDrum,,tan\n")
    move_source(museum, "toys.csv", table)
    add(table, store="museum")
    knowledge = Knowledge.open(["museum"])
    assert sorted(colours(knowledge, "Kite")) == ["green", "red"] and colours(knowledge, "Drum") == []


@pytest.mark.parametrize(("written", "changed"), [(0, False), (2**33, True)])
def test_a_source_written_after_its_segment_gives_a_notice(museum, write, written, changed):
    move_source(museum, "sense.csv", path := write("sense.csv", "head,relation,tail\n"))
    os.utime(path, (written, written))
    assert bool(Knowledge.open(["museum"]).notices) == changed
