import json
import multiprocessing
import os
import resource
import shutil
import signal
import sys

import pytest

from kvqa.errors import InputError
from kvqa.knowledge.base import Knowledge
from kvqa.knowledge.importing.files import import_file
from kvqa.knowledge.storage.store import Store

pytestmark = [pytest.mark.usefixtures("home"), pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")]
Process = multiprocessing.get_context("fork").Process


def add(*paths):
    return Store("shop").add({Store.source(path): import_file(path) for path in paths})


@pytest.fixture
def stored(triples):
    return lambda: {tail: origin for (_, _, tail), origin in triples(Knowledge.open(["shop"]).tables).items()}


def test_adding_a_file_again_replaces_its_facts_and_no_others(write, stored):
    add(write("a.csv", "Name,Colour\nKite,red\n"), write("b.csv", "Name,Size\nKite,big\n"))
    add(write("a.csv", "Name,Colour\nDrum,tan\n"))
    assert stored() == {"tan": "a.csv:2", "big": "b.csv:2"}
    assert len(list(Store("shop").folder.glob("*.arrow"))) == 2


def test_files_of_one_name_are_told_apart(write, stored):
    first = write("north/stock.csv", "Name,Colour\nKite,red\n")
    add(first)
    first.unlink()
    add(write("south/stock.csv", "Name,Colour\nDrum,tan\n"))
    assert stored() == {"red": "stock.csv:2", "tan": "south/stock.csv:2"}
    with pytest.raises(InputError, match="could be"):
        Store("shop").remove(["stock.csv"])


def test_photos_outlive_their_folder_and_a_moved_table_replaces_itself(write, tmp_path, stored):
    write("old/kite.jpg", "listed")
    add(write("old/t.csv", "Name,Photo,Colour\nKite,kite.jpg,red\n"))
    before = Knowledge.open(["shop"]).fingerprint
    assert Store("shop").teach("kite", [write("old/more.jpg", "taught")]) == "Kite"
    assert Knowledge.open(["shop"]).fingerprint != before
    shutil.move(tmp_path / "old", tmp_path / "new")

    def photos():
        return [photo.read_text() for photo in Knowledge.open(["shop"]).tables.entities()[0].photos]

    assert photos() == ["listed", "taught"]
    add(write("new/t.csv", "Name,Photo,Colour\nKite,kite.jpg,tan\n"))
    assert photos() == ["listed", "taught"] and stored() == {"tan": "t.csv:2"}


def test_a_kill_at_any_step_leaves_the_old_store_or_the_new(write, stored):
    """The import is killed at its first file operation, then at its second, and so on until it finishes."""
    old = write("t.csv", "Name,Colour\nKite,red\n")
    segments = {str(old): import_file(old)}
    write("kite.jpg", "photo")
    update = {str(old): import_file(write("t.csv", "Name,Colour,Photo\nKite,tan,kite.jpg\n"))}

    def killed_at(step):
        steps = iter(range(step))

        def count(event, _):
            if event.startswith(("open", "os.", "shutil.")) and event != "os.kill" and next(steps, None) is None:
                os.kill(os.getpid(), signal.SIGKILL)

        sys.addaudithook(count)
        Store("shop").add(update)

    seen = []
    for step in range(500):
        Store("shop").add(segments)
        assert len(list(Store("shop").folder.iterdir())) == 2
        process = Process(target=killed_at, args=(step,))
        process.start()
        process.join()
        [colour] = stored()
        seen.append(colour)
        assert len(Knowledge.open(["shop"]).tables.entities()[0].photos) == (colour == "tan")
        if process.exitcode == 0:
            break
    assert seen == sorted(seen) and seen.count("red") > 10 and seen[-1] == "tan"


def test_a_full_disk_leaves_the_store_as_it_was(write):
    add(write("a.csv", "Name,Colour\nKite,red\n"))
    before = {path: path.read_bytes() for path in Store("shop").folder.iterdir()}
    large = write("a.csv", "Name,Colour\n" + "".join(f"Kite {number},tan\n" for number in range(2000)))
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)

    def refused():
        resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, limits[1]))
        with pytest.raises(InputError, match="the store is unchanged"):
            add(large)

    process = Process(target=refused)
    process.start()
    process.join()
    assert process.exitcode == 0
    assert {path: path.read_bytes() for path in Store("shop").folder.iterdir()} == before


def test_imports_at_once_lose_nothing_and_readers_never_fail(write, stored):
    add(write("first.csv", "Name,Colour\nKite,first\n"))

    def keep_adding(writer):
        for version in range(5):
            add(write(f"{writer}.csv", f"Name,Colour\nKite,{writer}.{version}\n"))

    processes = [Process(target=keep_adding, args=(writer,)) for writer in range(3)]
    for process in processes:
        process.start()
    while any(process.is_alive() for process in processes):
        assert "first" in stored()
    assert set(stored()) == {"first", "0.4", "1.4", "2.4"}


def test_a_later_format_is_refused_and_left_alone(write):
    path = write("a.csv", "Name,Colour\nKite,red\n")
    add(path)
    (Store("shop").folder / "manifest.json").write_text(json.dumps({"format": 99}))
    with pytest.raises(InputError, match="format 99"):
        add(path)
    assert len(list(Store("shop").folder.iterdir())) == 2


@pytest.mark.parametrize("name", ["starter", "..", "a/b", ""])
def test_unusable_names_are_refused(name):
    with pytest.raises(InputError):
        Store(name)
