import multiprocessing
import os
import resource

import pytest

from kvqa.knowledge.base import Knowledge
from kvqa.knowledge.importing import cache

TABLE = "Name,Colour\nKite,red\n"


def test_an_unchanged_file_is_read_once(home, write):
    path = write("t.csv", TABLE)
    Knowledge.open([path])
    [entry] = home.rglob("*.arrow")
    written = entry.stat().st_mtime_ns
    Knowledge.open([str(path)])
    assert entry.stat().st_mtime_ns == written


def test_an_edit_is_followed_even_if_size_and_time_are_unchanged(home, write, stored):
    path = write("t.csv", TABLE)
    before, status = Knowledge.open([path]), path.stat()
    write("t.csv", TABLE.replace("red", "tan"))
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert stored(path) == {"tan": "t.csv:2"}
    assert before.catalogue.tables[0].fact(0, 1).tail == "red"
    assert len(list(home.rglob("*.arrow"))) == 1


@pytest.mark.parametrize(
    "damage", [lambda saved: b"", lambda saved: saved[:-100], lambda saved: saved.replace(b"red", b"tan")]
)
def test_a_damaged_entry_is_made_again(home, write, stored, damage):
    path = write("t.csv", TABLE)
    stored(path)
    [entry] = home.rglob("*.arrow")
    saved = entry.read_bytes()
    entry.unlink()
    entry.write_bytes(damage(saved))
    assert stored(path) == {"red": "t.csv:2"}
    assert [entry.read_bytes() for entry in home.rglob("*.arrow")] == [saved]


def test_a_cache_that_cannot_be_made_is_skipped(home, write, stored):
    (home / "cache").touch()
    assert stored(write("t.csv", TABLE)) == {"red": "t.csv:2"}


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_full_cache_is_skipped(home, write, stored):
    path = write("t.csv", TABLE)

    def opened():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))
        assert stored(path) == {"red": "t.csv:2"}

    process = multiprocessing.get_context("fork").Process(target=opened)
    process.start()
    process.join()
    assert process.exitcode == 0 and not any(map(os.path.isfile, (home / "cache").rglob("*")))


def test_a_workbooks_pictures_are_kept_and_made_again(home, cases):
    def pictures():
        return {
            photo: photo.read_bytes() for photo in cache.imported(cases / "layouts/embedded.xlsx").contents.photos()
        }

    first = pictures()
    assert first and all(home in photo.parents for photo in first)
    next(iter(first)).write_bytes(b"")
    assert pictures() == first


def test_what_was_used_longest_ago_goes_first(home, write, monkeypatch):
    old, used, new = (write(f"{name}.csv", TABLE) for name in "abc")
    Knowledge.open([used, old])
    for entry in home.rglob("*.arrow"):
        os.utime(entry.parent, (0, 0))
    monkeypatch.setattr(cache, "_CAPACITY", 2.5 * entry.stat().st_size)
    Knowledge.open([used, new])
    assert sorted(b"a.csv" in entry.read_bytes() for entry in home.rglob("*.arrow")) == [False, False]


def test_what_was_left_out_is_said_when_the_file_is_read(home, write, caplog):
    Knowledge.open([write("t.csv", "Name,Price,Photo\nKite,9,kite.jpg\nDrum,3,\nTotal,12,\n")])
    assert "t.csv: row 4 is a total" in caplog.text and "kite.jpg" in caplog.text
