import pytest

from kvqa.errors import InputError
from kvqa.knowledge.base import Knowledge
from kvqa.knowledge.storage.store import Store
from kvqa.knowledge.storage.teaching import forget, teach


@pytest.fixture
def shop(home, write, add):
    add(write("t.csv", "Name,Aliases,Serial,Colour\nKite,Flyer,K-101,red\nMug,,M-201,tan\nMug,,M-202,blue\n"))
    return Store("shop")


def test_taught_photos_survive_adding_the_table_again(shop, write, add, photos_of):
    before = Knowledge.open(["shop"]).fingerprint
    assert teach(shop, "flyer", [write("a.jpg", "taught")]) == "Kite"
    assert Knowledge.open(["shop"]).fingerprint != before
    add(write("t.csv", "Name,Colour\nKite,tan\n"))
    assert photos_of("Kite") == ["taught"]


def test_an_id_picks_one_of_two_things_with_one_name(shop, write, photos_of):
    teach(shop, "M-202", [write("a.jpg", "blue mug")])
    assert (photos_of("M-201"), photos_of("M-202")) == ([], ["blue mug"])


def test_one_photo_is_forgotten_by_its_file_or_by_its_copy(shop, write, photos_of):
    photos = [write(f"{name}.jpg", name) for name in "abc"]
    teach(shop, "Kite", photos)
    teach(shop, "M-201", photos[:1])
    assert forget(shop, "flyer", [str(photos[0])]) == 1
    assert (photos_of("Kite"), photos_of("M-201")) == (["b", "c"], ["a"])
    forget(shop, "Kite", [shop.read().taught["Kite"][0].name])
    assert photos_of("Kite") == ["c"] and len(list(shop.folder.glob("*.jpg"))) == 2
    assert all(photo.exists() for photo in photos)


def test_a_photo_that_was_not_taught_forgets_nothing(shop, write, photos_of):
    teach(shop, "Kite", [taught := write("a.jpg", "a")])
    with pytest.raises(InputError, match="b.jpg: not a taught photo of Kite"):
        forget(shop, "Kite", [str(taught), str(write("b.jpg", "b"))])
    assert photos_of("Kite") == ["a"]


def test_photos_can_be_forgotten_after_their_thing_has_left_the_table(shop, write, add):
    teach(shop, "Kite", [write("a.jpg", "a"), write("b.jpg", "b")])
    add(write("t.csv", "Name,Colour\nDrum,tan\n"))
    assert forget(shop, "kite") == 2 and not list(shop.folder.glob("*.jpg"))
