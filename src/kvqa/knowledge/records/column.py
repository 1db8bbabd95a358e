"""A typed column of a table."""

from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kvqa.knowledge.arrays.sorted_arrays import spans
from kvqa.knowledge.arrays.terms import take


class ColumnType(StrEnum):
    ID = "id"
    NAME = "name"
    TEXT = "text"
    """Short text, such as a category."""
    NUMBER = "number"
    DATE = "date"
    FLAG = "flag"
    LIST = "list"
    LONG_TEXT = "long text"
    URL = "url"
    PHOTO = "photo"


@dataclass(frozen=True, eq=False, repr=False)
class Column:
    """R cells, of which T are distinct. The rows share the work that is done on a distinct cell."""

    header: str
    type: ColumnType
    texts: pa.Array
    """[T] the distinct cells, as shown."""
    codes: np.ndarray
    """[R] int32: indices into `texts`, or -1 for an empty cell."""
    unit: str = ""
    ambiguity: str = ""
    """Why the dates or numbers cannot be read, if they cannot. Their values are then unknown."""
    code_pattern: str = ""
    """A regular expression for the keys of an id column's codes, if their form is telling."""
    parsed: np.ndarray | None = None
    """[T] the value of each text, in a column of numbers, dates or flags."""
    members: pa.Array | None = None
    """[T] lists: the values in each text, in a column where a cell may hold several."""
    given_apart: bool = False
    """Whether the file gave the members one by one (`a|b`, a JSON list, several triples), and not as prose."""
    origins: pa.Array | None = None
    """[R] lists: the file's row for each value of a cell, where that may differ from the record's own row."""

    def __repr__(self) -> str:
        return f"Column({self.header!r}, {self.type})"

    @cached_property
    def values(self) -> np.ndarray:
        """[R] float64, NaN if unknown: a number in `unit`, a date as days since 1970 (with its time as a
        fraction), a flag as 1 or 0."""
        if self.parsed is None:
            return np.broadcast_to(np.nan, len(self.codes))
        return np.append(self.parsed, np.nan)[self.codes]

    @cached_property
    def filled(self) -> int:
        """How many cells are not empty."""
        return int(np.count_nonzero(self.codes >= 0))

    @property
    def distinctness(self) -> float:
        """1 if no two filled cells are the same, and near 0 if all are."""
        return len(self.texts) / max(self.filled, 1)

    def entries(self) -> tuple[pa.Array, np.ndarray, np.ndarray]:
        """`items` for every row at once: the distinct items, and each occurrence's index into them and its row."""
        rows = np.flatnonzero(self.codes >= 0)
        if self.members is None:
            return self.texts, self.codes[rows], rows
        starts, items = self.members.offsets.to_numpy(), self.members.flatten().dictionary_encode()
        owners, places = spans(starts[self.codes[rows]], starts[self.codes[rows] + 1])
        return items.dictionary, items.indices.to_numpy()[places], rows[owners]

    def text(self, row: int) -> str:
        """The cell as shown; empty if it is."""
        code = int(self.codes[row])
        return self.texts[code].as_py() if code >= 0 else ""

    def items(self, row: int) -> list[str]:
        """A list's members, or else the one cell; none if it is empty."""
        code = int(self.codes[row])
        if code < 0:
            return []
        return [self.text(row)] if self.members is None else self.members[code].as_py()

    def rows_with(self, text: str) -> np.ndarray:
        """The rows whose cell is this text or lists it, in any letter case."""
        wanted = pc.utf8_lower(pa.scalar(text.strip(), self.texts.type))
        found = np.zeros(len(self.texts) + 1, bool)
        found[pc.indices_nonzero(pc.equal(pc.utf8_lower(self.texts), wanted)).to_numpy()] = True
        if self.members is not None:
            listed = pc.equal(pc.utf8_lower(self.members.flatten()), wanted)
            found[pc.list_parent_indices(self.members).filter(listed).to_numpy()] = True
        return np.flatnonzero(found[self.codes])


def sample(texts: pa.Array, size: int) -> list[str]:
    """At most `size` different texts, evenly spread over all of them."""
    places = np.linspace(0, len(texts) - 1, min(size, len(texts))).astype(np.int64)
    return list(dict.fromkeys(take(texts, places).to_pylist()))
