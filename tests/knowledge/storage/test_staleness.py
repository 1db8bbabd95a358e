import os

import pytest

from kvqa.knowledge.base import Knowledge

pytestmark = pytest.mark.usefixtures("home")
TABLE = "Name,Colour,Photo\nKite,red,kite.jpg\n"


def test_an_edited_source_gives_a_notice_until_it_is_added_again(write, add, caplog):
    add(path := write("t.csv", TABLE))
    status = path.stat()
    write("t.csv", TABLE.replace("red", "tan"))
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    [notice] = Knowledge.open(["shop"]).notices
    assert f"kvqa knowledge add {path} --name shop" in notice and notice in caplog.text
    add(path)
    assert not Knowledge.open(["shop"]).notices


def test_a_replaced_reference_photo_gives_a_notice(write, add):
    photo, other = write("kite.jpg", "one"), write("other.jpg", "two")
    add(write("t.csv", TABLE))
    other.replace(photo)
    [notice] = Knowledge.open(["shop"]).notices
    assert notice.startswith(f"{photo} has changed")


def test_files_that_are_saved_unchanged_or_gone_give_none(write, add):
    write("kite.jpg", "one")
    add(write("t.csv", TABLE))
    paths = write("kite.jpg", "one"), write("t.csv", TABLE)
    assert not Knowledge.open(["shop"]).notices
    for path in paths:
        path.unlink()
    assert not Knowledge.open(["shop"]).notices
