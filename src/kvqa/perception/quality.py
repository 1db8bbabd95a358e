"""Whether a photo shows enough to be asked about. benchmarks/refusals.py counts the sound photos that are refused."""

from enum import Enum, auto

import numpy as np
from PIL import Image

from kvqa.perception.photos import shrunk

# A larger photo is reduced to this, which averages its noise away. Blur that vanishes so hides nothing from the models.
_SIDE = 384
# Of 255, for the brightest thousandth of a photo. A night scene has some lights above it.
_DARKEST = 36
# Of 255, between the lightest and the darkest pixel.
_LEAST_RANGE = 24
# An edge is sharp if much of its step is made within one pixel, of the span over which it is measured.
_SPAN = 8
_LEAST_SHARPNESS = 0.25
# Sharpness is judged by the steepest thousandth, so a sharp subject before a soft background passes.
_STEEPEST = 99.9


class Flaw(Enum):
    DARK = auto()
    BLANK = auto()
    BLURRED = auto()


def sharpness(grey: np.ndarray) -> float:
    """From 1 / _SPAN to 1, in the direction in which it is least: a shaken camera blurs only one."""
    height, width = grey.shape

    def steepest(down: int, across: int) -> float:
        start, end = max(-across, 0), width - max(across, 0)
        steps = grey[down:, start + across : end + across] - grey[: height - down, start:end]
        return float(np.percentile(np.abs(steps[::2]), _STEEPEST))

    ways = (0, 1), (1, 0), (1, 1), (1, -1)
    spans = [(steepest(down, across), steepest(down * _SPAN, across * _SPAN)) for down, across in ways]
    return min((near / far for near, far in spans if far >= _LEAST_RANGE), default=1.0)


def flaw(image: Image.Image) -> Flaw | None:
    small = shrunk(image, _SIDE, Image.Resampling.BOX)
    if np.percentile(np.asarray(small).reshape(-1, 3)[::3].max(1), _STEEPEST) < _DARKEST:
        return Flaw.DARK
    if max(high - low for low, high in small.getextrema()) < _LEAST_RANGE:  # type: ignore[misc]
        return Flaw.BLANK
    is_blurred = min(small.size) > 4 * _SPAN and sharpness(np.asarray(small.convert("L"), np.int16)) < _LEAST_SHARPNESS
    return Flaw.BLURRED if is_blurred else None
