import pytest

from kvqa.home import DATA
from kvqa.models.images import siglip_image
from kvqa.perception.photos import read_photo
from kvqa.perception.visible import visibility


def seen_in(name, texts):
    return visibility(siglip_image(read_photo(DATA / "samples" / f"{name}.jpg")), texts)


@pytest.mark.parametrize("name", ["cat", "coffee", "rocket"])
def test_what_a_photo_shows_stands_out(name):
    names = ["cat", "coffee", "rocket", "bus", "pizza"]
    assert names[seen_in(name, names).argmax()] == name


def test_an_unlisted_text_is_judged_by_its_listed_words():
    cat, rocket, spelled, both, unknown = seen_in("cat", ["cat", "rocket", "The Cats", "zorblax rocket cat", "zorblax"])
    assert (spelled, both, unknown) == pytest.approx((cat, (cat + rocket) / 2, 0), abs=1e-4)
