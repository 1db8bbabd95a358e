import shutil

import pytest

from kvqa.errors import InputError
from kvqa.knowledge.base import Knowledge
from kvqa.knowledge.importing.adding import remove
from kvqa.knowledge.storage.store import Store

pytestmark = pytest.mark.usefixtures("home")
LOANS = "Name,Holder,Colour\nKite,Ana Ruiz,{}\nDrum,Bo Chen,tan\n"


def names():
    return [table.name(0) for table in Knowledge.open(["shop"]).catalogue.tables]


def test_adding_a_file_again_replaces_its_facts_and_no_others(write, add, stored):
    add(write("a.csv", "Name,Colour\nKite,red\n"), write("b.csv", "Name,Size\nKite,big\n"))
    add(write("a.csv", "Name,Colour\nDrum,tan\n"))
    assert stored() == {"tan": "a.csv:2", "big": "b.csv:2"}
    assert len(list(Store("shop").folder.glob("*.arrow"))) == 2


def test_a_namesake_of_a_file_that_is_gone_is_kept_beside_it(write, add, stored, caplog):
    add(north := write("north/stock.csv", "Name,Count\nKite,3\n"))
    north.unlink()
    assert add(write("south/stock.csv", "Name,Count\nKite,5\n")) == []
    assert stored() == {"3": "stock.csv:2", "5": "south/stock.csv:2"}
    assert f"kvqa knowledge remove shop {north}" in caplog.text
    with pytest.raises(InputError, match="could be"):
        remove(Store("shop"), ["stock.csv"])
    remove(Store("shop"), ["north/stock.csv"])
    assert set(stored()) == {"5"}


def test_a_file_that_was_only_moved_replaces_itself(write, add, tmp_path, stored, photos_of):
    write("old/kite.jpg", "photo")
    add(write("old/t.csv", "Name,Photo,Colour\nKite,kite.jpg,red\n"))
    shutil.move(tmp_path / "old", tmp_path / "new")
    assert photos_of("Kite") == ["photo"]
    assert add(tmp_path / "new/t.csv") == [str(tmp_path / "new/t.csv")]
    assert photos_of("Kite") == ["photo"] and stored() == {"red": "t.csv:2"}


def test_the_same_cells_beside_other_photos_are_another_file(write, add, tmp_path, photos_of):
    for shop in ("north", "south"):
        write(f"{shop}/kite.jpg", shop)
        add(write(f"{shop}/t.csv", "Name,Photo\nKite,kite.jpg\n"))
        shutil.rmtree(tmp_path / shop)
    assert photos_of("Kite") == ["north", "south"]


@pytest.mark.parametrize("header", ["Photo", "Snap"])
def test_the_copy_of_a_lost_photo_is_kept(write, add, photos_of, caplog, header):
    photo = write("kite.jpg", "photo")
    add(write("t.csv", f"Name,{header},Colour\nKite,kite.jpg,red\n"))
    photo.unlink()
    for colour in ("tan", "blue"):
        add(write("t.csv", f"Name,{header},Colour\nKite,kite.jpg,{colour}\n"))
        assert photos_of("Kite") == ["photo"]
    assert "kept the store's copies of 1" in caplog.text


def test_a_table_that_moved_without_its_photos_keeps_them(write, add, tmp_path, photos_of):
    write("old/kite.jpg", "photo")
    add(write("old/t.csv", "Name,Photo\nKite,kite.jpg\n"))
    shutil.rmtree(tmp_path / "old")
    add(write("new/t.csv", "Name,Photo\nKite,kite.jpg\n"))
    assert photos_of("Kite") == ["photo"]


@pytest.mark.parametrize(("cell", "photos"), [("", []), ("new.jpg", ["new"])])
def test_a_photo_that_the_table_no_longer_names_goes(write, add, photos_of, cell, photos):
    wrong, _ = write("wrong.jpg", "wrong"), write("new.jpg", "new")
    add(write("t.csv", "Name,Photo,Colour\nKite,wrong.jpg,red\n"))
    wrong.unlink()
    add(write("t.csv", f"Name,Photo,Colour\nKite,{cell},red\n"))
    assert photos_of("Kite") == photos and len(list(Store("shop").folder.glob("*.jpg"))) == len(photos)


def test_a_workbooks_pictures_are_copied(add, cases):
    add(cases / "layouts" / "embedded.xlsx")
    [source] = Knowledge.open(["shop"]).sources
    assert {photo.parent for photo in source.contents.photos()} == {Store("shop").folder}


def test_the_name_column_is_remembered_for_its_file_until_it_is_cleared(write, add):
    add(write("a.csv", LOANS.format("red")), write("b.csv", "Name,Size\nHoop,big\n"), name_column="holder")
    assert names() == ["Ana Ruiz", "Hoop"]
    add(write("a.csv", LOANS.format("blue")), write("b.csv", "Name,Holder\nHoop,Cy Das\n"))
    assert names() == ["Ana Ruiz", "Hoop"]
    add(write("a.csv", LOANS.format("blue")), name_column="")
    assert names() == ["Kite", "Hoop"]


def test_a_name_column_that_no_table_has_is_refused(write, add):
    with pytest.raises(InputError, match="a.csv: no column is called 'Owner'.*Holder"):
        add(write("a.csv", LOANS.format("red")), name_column="Owner")
    assert Store.names() == []


def test_a_remembered_name_column_that_is_gone_is_reported(write, add, caplog):
    add(write("a.csv", LOANS.format("red")), name_column="Holder")
    add(write("a.csv", "Name,Colour\nKite,red\n"))
    assert names() == ["Kite"] and "no longer has the column 'Holder'" in caplog.text


def test_a_file_that_left_its_folder_is_kept_and_pointed_out(write, add, stored, tmp_path, caplog):
    gone, _ = write("f/a.csv", "Name,Colour\nKite,red\n"), write("f/deep/b.csv", "Name,Size\nKite,big\n")
    add(tmp_path / "f", write("c.csv", "Name,Price\nKite,9\n"))
    gone.unlink()
    add(tmp_path / "f")
    assert set(stored()) == {"red", "big", "9"} and f"Kept the facts of {gone}" in caplog.text
    remove(Store("shop"), [str(tmp_path / "f")])
    assert set(stored()) == {"9"}
