"""Dividing a photo among several things."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from kvqa.perception.photos import Box

_MOST_OVERLAP = 0.3  # of the smaller box; more, and two lookalike references have matched one thing


def apart(boxes: Sequence[Box]) -> list[Box]:
    """The boxes that do not cover an earlier one."""
    kept: list[Box] = []
    for box in boxes:
        if not any(_overlap(box, other) > _MOST_OVERLAP for other in kept):
            kept.append(box)
    return kept


def widest_axis(boxes: Sequence[Box]) -> int:
    """0 if the boxes stand side by side, and 1 if one above another."""
    return int(np.ptp(_centres(boxes), axis=0).argmax())


def strips_around(boxes: Sequence[Box], axis: int) -> list[Box]:
    """The whole photo, cut midway between the boxes, in order along the axis."""
    centres = np.sort(_centres(boxes)[:, axis]).tolist()
    return _strips([0, *((first + second) / 2 for first, second in pairwise(centres)), 1], axis)


def halves(axis: int) -> list[Box]:
    return equal_strips(2, axis)


def equal_strips(count: int, axis: int) -> list[Box]:
    return _strips([step / count for step in range(count + 1)], axis)


def _strips(cuts: Sequence[float], axis: int) -> list[Box]:
    return [Box(0, start, 1, end) if axis else Box(start, 0, end, 1) for start, end in pairwise(cuts) if start < end]


def _centres(boxes: Sequence[Box]) -> np.ndarray:
    return np.reshape(boxes, (-1, 2, 2)).mean(1)


def _overlap(first: Box, second: Box) -> float:
    shared = (np.minimum(first[2:], second[2:]) - np.maximum(first[:2], second[:2])).clip(0).prod()
    return float(shared / max(min(np.subtract(box[2:], box[:2]).prod() for box in (first, second)), 1e-9))
