import numpy as np
import pytest
import zxingcpp
from PIL import Image

from kvqa.perception.codes import read_barcodes
from kvqa.perception.photos import load_photo


def drawn(text, kind, scale=3):
    code = zxingcpp.create_barcode(text, kind)
    return Image.fromarray(np.array(zxingcpp.write_barcode_to_image(code, scale=scale)))


@pytest.mark.parametrize("degrees", [0, 45, 90, 130, 180])
def test_a_barcode_is_read_and_placed_at_any_angle(degrees):
    photo = Image.new("RGB", (1000, 600), "white")
    code = drawn("4006381333931", zxingcpp.EAN13).rotate(degrees, Image.Resampling.BILINEAR, True, fillcolor=255)
    photo.paste(code, (750 - code.width // 2, 300 - code.height // 2))
    ((text, box),) = read_barcodes(load_photo(photo))
    assert text == "4006381333931"
    assert ((box.left + box.right) / 2, (box.top + box.bottom) / 2) == pytest.approx((0.75, 0.5), abs=0.1)


def test_a_small_code_in_a_large_photo_is_read_at_full_resolution(tmp_path):
    photo = Image.new("RGB", (4000, 3000), "grey")
    photo.paste(drawn("LT-0042", zxingcpp.QRCode), (3000, 500))
    photo.save(tmp_path / "large.jpg")
    assert [code.text for code in read_barcodes(load_photo(tmp_path / "large.jpg"))] == ["LT-0042"]


def test_a_photo_without_a_code_has_none(cases):
    assert read_barcodes(load_photo(cases / "photos" / "reference.png")) == []
