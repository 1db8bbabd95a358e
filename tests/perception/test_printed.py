import pytest
from PIL import Image, ImageDraw, ImageFont

from kvqa.perception.photos import DETAILED_SIDE
from kvqa.perception.printed import read_lines


def page(size, height, *texts):
    image = Image.new("RGB", size, "white")
    for at, text in texts:
        ImageDraw.Draw(image).text(at, text, "black", ImageFont.load_default(height))
    return image


@pytest.mark.parametrize("degrees", [0, 90, 180, 270])
def test_lines_come_in_reading_order_at_any_quarter_turn(degrees):
    image = page((640, 320), 36, ((30, 40), "Asset tag"), ((400, 44), "6089"), ((30, 200), "Return to the store"))
    lines = read_lines(image.rotate(degrees, expand=True))
    assert [line.text for line in lines] == ["Asset tag", "6089", "Return to the store"]
    assert min(line.confidence for line in lines) > 0.9


def test_small_print_where_tiles_meet_is_read_once():
    (line,) = read_lines(page((2200, 300), 16, ((1220, 150), "Serial KX-20417")), DETAILED_SIDE)
    assert line.text == "Serial KX-20417"
    assert line.box[:2] == pytest.approx((1220 / 2200, 0.5), abs=0.02)


@pytest.mark.parametrize("name", ["reference.png", "tiny.png"])
def test_a_photo_without_text_has_no_lines(cases, name):
    assert read_lines(Image.open(cases / "photos" / name)) == []
