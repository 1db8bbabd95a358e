"""Reading barcodes and QR codes, with zxing-cpp."""

from typing import NamedTuple

import zxingcpp
from PIL import Image

from kvqa.perception.photos import Box, Photo, shrunk

# The scanner crosses the photo along rows and columns, and misses bars that lean by much more than 15 degrees.
_TURNS = (30, 60)
# Turning a larger image would take longer than all the scans together.
_TURNED_SIDE = 1600


class Barcode(NamedTuple):
    text: str
    box: Box


def read_barcodes(photo: Photo) -> list[Barcode]:
    """Every barcode and two-dimensional code that passes its own error check, at any angle."""
    grey = photo.detailed().convert("L")
    if found := _scan(grey, 0):
        return found
    grey = shrunk(grey, _TURNED_SIDE)
    return next(filter(None, (_scan(grey, degrees) for degrees in _TURNS)), [])


def _scan(grey: Image.Image, degrees: int) -> list[Barcode]:
    turned = grey.rotate(degrees, Image.Resampling.BILINEAR, expand=True, fillcolor=255)
    back = complex(0, 1) ** (degrees / 90)
    found = []
    for code in zxingcpp.read_barcodes(turned):
        at = code.position
        corners = [
            (complex(corner.x, corner.y) - complex(*turned.size) / 2) * back + complex(*grey.size) / 2
            for corner in (at.top_left, at.top_right, at.bottom_right, at.bottom_left)
        ]
        found.append(Barcode(code.text, Box.around([(corner.real, corner.imag) for corner in corners], grey.size)))
    return found
