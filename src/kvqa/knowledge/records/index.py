"""Hashes of names, words and codes in sorted arrays, so that a look-up takes as long in any size of table."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from xxhash import xxh3_64_intdigest

from kvqa.knowledge.arrays.sorted_arrays import joined, run_starts


def hashed(key: str) -> int:
    return xxh3_64_intdigest(key.encode(errors="replace"))


def hashes(keys: Iterable[str]) -> np.ndarray:
    return np.fromiter(map(hashed, keys), np.uint64)


class Index(NamedTuple):
    """N entries, sorted by key, then by row."""

    keys: np.ndarray
    rows: np.ndarray
    columns: np.ndarray

    @classmethod
    def of(cls, parts: Sequence[tuple[np.ndarray, np.ndarray, int]], once_a_row: bool = False) -> "Index":
        """From (keys, their rows, the column that they came from). With `once_a_row`, the first part wins."""
        keys = joined((keys for keys, _, _ in parts), np.uint64)
        rows = joined((rows for _, rows, _ in parts), np.int32)
        columns = joined((np.full(len(rows), column, np.uint16) for _, rows, column in parts), np.uint16)
        order = np.lexsort((rows, keys))
        order = order[run_starts(keys[order], rows[order], *([] if once_a_row else [columns[order]]))]
        return cls(keys[order], rows[order], columns[order])

    def has_any(self, keys: np.ndarray) -> bool:
        """Whether one of these hashes is a key."""
        return bool(
            len(keys) and len(self.keys) and (self.keys.take(self.keys.searchsorted(keys), mode="clip") == keys).any()
        )

    def find(self, key: str) -> tuple[np.ndarray, np.ndarray]:
        """The rows and columns of the cells that have this key."""
        wanted = np.uint64(hashed(key))
        found = slice(self.keys.searchsorted(wanted), self.keys.searchsorted(wanted, "right"))
        return self.rows[found], self.columns[found]
