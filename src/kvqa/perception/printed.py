"""Reading the text that is printed in a photo, at any quarter turn."""

import cv2
import numpy as np
from PIL import Image

from kvqa.models.cache import WorkCache
from kvqa.models.ocr import LINE_HEIGHT, OCR, detect_lines, recognise_line
from kvqa.perception.lines import Line, mean_confidence
from kvqa.perception.photos import WORKING_SIDE, Box, Photo, load_photo

_LEAST_SIDE = 640  # a smaller photo is enlarged, because the detector misses lines under about 10 pixels high
_TILE = 1280  # a larger search is made in tiles, to bound the detector's memory
_TILE_OVERLAP = 256  # so that a code of small print lies whole in some tile
_MOST_LINES = 200  # the largest are read; a page of a book has about 50
_LEAST_CONFIDENCE = 0.6  # below this, lines are mostly textures such as railings and windows
_TALL = 1.2  # a line this many times as high as wide runs up or down
_SURE = 0.95  # a line read this surely is not tried upside down, unless it is a short code
_LONGEST_REVERSIBLE = 12  # a longer line nearly always has a character that shows which way is up
_AS_SURE = 0.05  # two readings whose confidences are this close are both credible


def read_lines(
    photo: Photo | Image.Image, side: int = WORKING_SIDE, zoom: float = 1, cache: WorkCache | None = None
) -> list[Line]:
    """The lines of text, in reading order. They are kept on disk, by the photo's content.

    Lines are searched for at `zoom` times the photo's size, up to `side` pixels, and then read at full resolution.
    """
    photo, cache = load_photo(photo), cache or WorkCache("recognition")
    if (lines := cache.get(key := (OCR, photo.digest, round(_LEAST_SIDE * zoom), side))) is None:
        cache.put(key, lines := _read(photo.detailed(), side, zoom))
    return [Line(text, Box(*box), tuple(confidences), other) for text, box, confidences, other in lines]


def _read(image: Image.Image, side: int, zoom: float) -> list[Line]:
    rgb = np.asarray(image)
    outlines = _find(rgb, min(zoom * max(*image.size, _LEAST_SIDE), side) / max(image.size))[:_MOST_LINES]
    readings = [(_both_ways(rgb, corners), corners) for corners in outlines]
    readings = [(ways, corners) for ways, corners in readings if ways]
    # 6089 turned over is 6809, so such a line is taken to lie as the nearest one that reads only one way.
    settled = [(*ways, corners.mean(0)) for ways, corners in readings if len(ways) == 1]
    lines, inverted = [], 0
    for ways, corners in readings:
        way = min(settled, key=lambda other: np.linalg.norm(other[1] - corners.mean(0)))[0] if settled else False
        way = way if way in ways else not way
        text, confidences = ways.pop(way)
        other = next((text for text, _ in ways.values()), "")
        lines.append((Line(text, Box.around(corners, image.size), tuple(confidences), other), corners))
        inverted += len(text) if way else -len(text)
    return _in_reading_order(lines, inverted > 0)


def _both_ways(rgb: np.ndarray, corners: np.ndarray) -> dict[bool, tuple[str, list[float]]]:
    """The credible readings of a line, by whether it had to be turned over."""
    crop = _straightened(rgb, corners)
    ways = {False: recognise_line(crop)}
    text, confidences = ways[False]
    if mean_confidence(confidences) < _SURE or (len(text) <= _LONGEST_REVERSIBLE and any(map(str.isdigit, text))):
        ways[True] = recognise_line(np.ascontiguousarray(crop[::-1, ::-1]))
    least = max(_LEAST_CONFIDENCE, *(mean_confidence(confidences) - _AS_SURE for _, confidences in ways.values()))
    return {
        way: reading for way, reading in ways.items() if reading[0].strip() and mean_confidence(reading[1]) >= least
    }


def _straightened(rgb: np.ndarray, corners: np.ndarray) -> np.ndarray:
    """The line alone, and level. A tall one is turned anticlockwise. A small one is enlarged in the same step."""
    if _size(corners)[1] > _TALL * _size(corners)[0]:
        corners = np.roll(corners, -1, 0)
    width, height = (_size(corners) * max(1, LINE_HEIGHT / _size(corners)[1])).round().astype(int).tolist()
    warp = cv2.getPerspectiveTransform(
        corners, np.array([[0, 0], [width, 0], [width, height], [0, height]], np.float32)
    )
    return cv2.warpPerspective(rgb, warp, (width, height), flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)


def _size(corners: np.ndarray) -> np.ndarray:
    """Width and height."""
    return np.linalg.norm(corners[[1, 3]] - corners[0], axis=1)


def _find(rgb: np.ndarray, scale: float) -> list[np.ndarray]:
    """The lines' outlines, largest first. A line that two tiles find is kept from the tile that holds more of it."""
    tile, overlap = round(_TILE / scale), round(_TILE_OVERLAP / scale)
    tops, lefts = (range(0, max(side - overlap, 1), tile - overlap) for side in rgb.shape[:2])
    found = [
        (corners + np.array([left, top], np.float32), (top, left))
        for top in tops
        for left in lefts
        for corners in detect_lines(rgb[top : top + tile, left : left + tile], scale)
    ]
    kept: list[tuple[np.ndarray, tuple[int, int]]] = []
    for corners, origin in sorted(found, key=lambda each: -np.prod(_size(each[0]))):
        centre = corners.mean(0)
        if not any(at != origin and np.all((big.min(0) <= centre) & (centre <= big.max(0))) for big, at in kept):
            kept.append((corners, origin))
    return [corners for corners, _ in kept]


def _in_reading_order(lines: list[tuple[Line, np.ndarray]], inverted: bool) -> list[Line]:
    """Row by row, as if the photo were turned so that most of its text is upright."""
    sizes = [_size(corners) for _, corners in lines]
    sideways = sum(height - width for width, height in sizes) > 0
    turn = (-1j if sideways else 1) * (-1 if inverted else 1)
    centres = [complex(*corners.mean(0)) * turn for _, corners in lines]
    rows: list[list[int]] = []
    for index in sorted(range(len(lines)), key=lambda index: centres[index].imag):
        if not rows or centres[index].imag - centres[rows[-1][0]].imag > min(sizes[index]) / 2:
            rows.append([])
        rows[-1].append(index)
    return [lines[index][0] for row in rows for index in sorted(row, key=lambda index: centres[index].real)]
