"""Look-ups in sorted arrays and compressed sparse rows."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import DTypeLike


def locate(keys: np.ndarray, wanted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Which of `wanted` the sorted `keys` hold, and where: indices into `wanted` and into `keys`."""
    if not len(keys):
        return np.empty(0, np.int64), np.empty(0, np.int64)
    places = np.minimum(keys.searchsorted(wanted), len(keys) - 1)
    found = np.flatnonzero(keys[places] == wanted)
    return found, places[found]


def spans(starts: np.ndarray, stops: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Every position in the ranges `starts[i]:stops[i]`, as the arrays (i, position)."""
    sizes = stops - starts
    owners = np.repeat(np.arange(len(sizes)), sizes)
    return owners, np.arange(len(owners)) + (stops - sizes.cumsum())[owners]


def matches(keys: np.ndarray, wanted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Like `locate`, for sorted `keys` that repeat: one pair for every match."""
    return spans(keys.searchsorted(wanted), keys.searchsorted(wanted, "right"))


def row_starts(rows: np.ndarray, count: int) -> np.ndarray:
    """Where each of `count` rows starts once the items are sorted by row, and where the last one ends."""
    return np.concatenate([[0], np.bincount(rows, minlength=count).cumsum()])


def run_starts(*columns: np.ndarray) -> np.ndarray:
    """A mask of the items that differ from the one before in any column."""
    first = np.ones(len(columns[0]), bool)
    first[1:] = np.logical_or.reduce([column[1:] != column[:-1] for column in columns])
    return first


def joined(arrays: Iterable[np.ndarray], dtype: DTypeLike) -> np.ndarray:
    """The arrays end to end; there may be none."""
    return np.concatenate([np.empty(0, dtype), *arrays], dtype=dtype, casting="unsafe")
