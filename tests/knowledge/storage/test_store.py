import json
import multiprocessing
import os
import resource
import signal
import sys
from pathlib import Path

import pytest

from kvqa.errors import InputError
from kvqa.knowledge.base import Knowledge
from kvqa.knowledge.importing import adding
from kvqa.knowledge.storage.manifest import Options
from kvqa.knowledge.storage.store import Store

pytestmark = [pytest.mark.usefixtures("home"), pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")]
Process = multiprocessing.get_context("fork").Process


def test_a_kill_at_any_step_leaves_the_old_store_or_the_new(write, stored, photos_of):
    """The import is killed at its first file operation, then at its second, and so on until it finishes."""
    store = Store("shop")
    old = adding.read_files(store, [write("t.csv", "Name,Colour\nKite,red\n")], Options())
    write("kite.jpg", "photo")
    new = adding.read_files(store, [write("t.csv", "Name,Colour,Photo\nKite,tan,kite.jpg\n")], Options())

    def killed_at(step):
        steps = iter(range(step))

        def count(event, _):
            if event.startswith(("open", "os.", "shutil.")) and event != "os.kill" and next(steps, None) is None:
                os.kill(os.getpid(), signal.SIGKILL)

        sys.addaudithook(count)
        adding.add(store, new)

    seen = []
    for step in range(500):
        adding.add(store, old)
        assert len(list(store.folder.iterdir())) == 2
        process = Process(target=killed_at, args=(step,))
        process.start()
        process.join()
        [colour] = stored()
        seen.append(colour)
        assert photos_of("Kite") == ["photo"] * (colour == "tan")
        if process.exitcode == 0:
            break
    assert seen == sorted(seen) and seen.count("red") > 10 and seen[-1] == "tan"


def test_a_full_disk_leaves_the_store_as_it_was(write, add):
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


def test_imports_at_once_lose_nothing_and_readers_never_fail(write, add, stored):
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


def test_a_mapped_file_need_not_be_replaced_or_deleted(write, add, stored, monkeypatch):
    """Windows refuses both while any process has the file mapped."""
    add(write("a.csv", "Name,Colour\nKite,red\n"))
    mapped = set(Store("shop").folder.glob("*.arrow"))

    def refusing(operation):
        def refuse(*paths, **options):
            if Path(paths[-1]) in mapped:
                raise PermissionError(13, "Access is denied")
            return operation(*paths, **options)

        return refuse

    monkeypatch.setattr(Path, "replace", refusing(Path.replace))
    monkeypatch.setattr(Path, "unlink", refusing(Path.unlink))
    add(write("a.csv", "Name,Colour\nKite,red\n"))
    add(write("a.csv", "Name,Colour\nKite,tan\n"))
    assert set(stored()) == {"tan"}
    mapped.clear()
    add(write("a.csv", "Name,Colour\nKite,blue\n"))
    assert len(list(Store("shop").folder.glob("*.arrow"))) == 1


@pytest.mark.parametrize("damage", [Path.unlink, lambda path: os.truncate(path, 500)])
def test_a_damaged_file_is_named_and_adding_it_again_mends_it(write, add, stored, photos_of, damage):
    photo, table = write("kite.jpg", "photo"), write("a.csv", "Name,Colour,Photo\nKite,red,kite.jpg\n")
    add(table)
    photo.unlink()
    damage(next(Store("shop").folder.glob("*.arrow")))
    with pytest.raises(InputError, match="a.csv is missing or damaged; add it again"):
        Knowledge.open(["shop"])
    add(table)
    assert set(stored()) == {"red"} and photos_of("Kite") == ["photo"]


@pytest.mark.parametrize(("manifest", "cause"), [({"format": 99}, "format 99"), ([], "damaged")])
def test_a_manifest_that_cannot_be_read_is_refused_and_left_alone(write, add, manifest, cause):
    path = write("a.csv", "Name,Colour\nKite,red\n")
    additions = adding.read_files(Store("shop"), [path], Options())
    add(path)
    (Store("shop").folder / "manifest.json").write_text(json.dumps(manifest))
    with pytest.raises(InputError, match=cause):
        adding.add(Store("shop"), additions)
    assert len(list(Store("shop").folder.iterdir())) == 2


def test_a_store_can_move_with_its_home(write, add, photos_of, home, tmp_path, monkeypatch):
    photo = write("kite.jpg", "photo")
    add(write("a.csv", "Name,Photo\nKite,kite.jpg\n"))
    photo.unlink()
    monkeypatch.setenv("KVQA_HOME", str(home.rename(tmp_path / "moved")))
    assert photos_of("Kite") == ["photo"]


@pytest.mark.parametrize("name", ["starter", "..", "a/b", ""])
def test_unusable_names_are_refused(name):
    with pytest.raises(InputError):
        Store(name)


def test_many_documents_open_from_one_bundle_and_as_well_without_it(home, write, monkeypatch):
    monkeypatch.setattr("kvqa.knowledge.storage.store.WORTH_BUNDLING", 2)
    store = Store("notes")
    paths = [write(f"{name}.md", f"# {name}\n\nOil the {name} weekly. Dry it.") for name in ("saw", "axe", "hoe")]
    adding.add(store, adding.read_files(store, paths, Options()))
    adding.remove(store, ["axe.md"])

    def passages():
        documents = Knowledge.open(["notes"]).documents
        return [documents.passage(number) for number in range(len(documents))]

    bundle, direct = store.folder / store.manifest().bundle, Knowledge.open(paths[::2]).documents
    assert b"the saw" in bundle.read_bytes() and b"the axe" not in bundle.read_bytes()
    assert passages() == [direct.passage(0), direct.passage(1)]
    bundle.unlink()
    bundle.write_bytes(b"damaged")
    assert passages() == [direct.passage(0), direct.passage(1)]
