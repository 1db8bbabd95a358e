"""A typed column of a table."""

from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kvqa.knowledge.storage.terms import take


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
    parsed: np.ndarray | None = None
    """[T] the value of each text, in a column of numbers, dates or flags."""
    members: pa.Array | None = None
    """[T] lists: the values in each text, in a column where a cell may hold several."""
    origins: pa.Array | None = None
    """[R] lists: the file's row for each value of a cell, where that may differ from the record's own row."""

    def __repr__(self) -> str:
        return f"Column({self.header!r}, {self.type})"

    @cached_property
    def values(self) -> np.ndarray:
        """[R] float64, NaN if unknown: a number in `unit`, a date as days since 1970, a flag as 1 or 0."""
        if self.parsed is None:
            return np.broadcast_to(np.nan, len(self.codes))
        return np.append(self.parsed, np.nan)[self.codes]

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

    def select(self, rows: np.ndarray) -> "Column":
        """The column with only these rows, and only the texts that they use."""
        codes = self.codes[rows]
        used = np.flatnonzero(np.bincount(codes[codes >= 0], minlength=len(self.texts)))
        renumbered = np.full(len(self.texts) + 1, -1, np.int32)
        renumbered[used] = np.arange(len(used))
        return replace(
            self,
            texts=take(self.texts, used),
            codes=renumbered[codes],
            parsed=None if self.parsed is None else self.parsed[used],
            members=None if self.members is None else take(self.members, used),
            origins=None if self.origins is None else take(self.origins, rows),
        )
