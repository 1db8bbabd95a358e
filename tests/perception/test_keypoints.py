import pytest
from PIL import Image

from kvqa.home import DATA
from kvqa.models.cache import WorkCache
from kvqa.perception.keypoints import Match, Matcher
from kvqa.perception.photos import load_photo

CAT, COFFEE, ROCKET = (load_photo(DATA / "samples" / f"{name}.jpg") for name in ("cat", "coffee", "rocket"))


def test_a_picture_is_found_where_it_hangs_and_another_is_not():
    wall = ROCKET.image.resize((800, 600))
    wall.paste(COFFEE.image.resize((360, 240)).rotate(90, expand=True), (480, 120))
    matcher = Matcher(load_photo(wall), WorkCache("test"))
    inliers, correlation, box = matcher.match(COFFEE)
    assert inliers > 30 and correlation > 0.9
    assert box == pytest.approx((0.6, 0.2, 0.9, 0.8), abs=0.02)
    assert matcher.match(CAT).inliers < 8


def test_a_blank_picture_matches_nothing():
    blank = load_photo(Image.new("RGB", (3, 900)))
    assert Matcher(blank, WorkCache("test")).match(CAT) == Matcher(CAT, WorkCache("test")).match(blank) == Match()
