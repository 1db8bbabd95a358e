"""A table as columns of text."""

from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

TEXT = pa.large_string()


@dataclass(frozen=True)
class Column:
    """The filled cells of a column. A cell with several values has several entries."""

    name: str
    values: pa.DictionaryArray
    places: np.ndarray
    """For each value, the index of its row in the table."""

    @classmethod
    def of(cls, name: str, values: pa.Array, places: np.ndarray | None = None) -> "Column":
        """From texts that may be padded, empty or null. Without `places` there is one a row."""
        values = pc.utf8_trim_whitespace(values.cast(TEXT))
        filled = pc.fill_null(pc.not_equal(values, ""), False).to_numpy(zero_copy_only=False)
        places = np.flatnonzero(filled) if places is None else places[filled]
        values = values if filled.all() else values.filter(filled)
        return cls(" ".join(name.split()), values.dictionary_encode(), places.astype(np.int32))

    @classmethod
    def of_parts(cls, name: str, values: list[pa.Array], places: list[np.ndarray]) -> "Column":
        """From pieces whose rows may interleave."""
        joined = np.concatenate(places)
        order = np.argsort(joined, kind="stable")
        return cls.of(name, pa.concat_arrays(values).take(order), joined[order])

    def with_texts(self, texts: pa.Array) -> "Column":
        """With each of its distinct texts replaced."""
        return Column.of(self.name, texts.take(self.values.indices), self.places)

    def cells(self, count: int) -> pa.Array:
        """The first value in each of `count` rows, or null."""
        first = np.full(count, -1)
        first[self.places[::-1]] = self.values.indices.to_numpy()[::-1]
        return self.values.dictionary.take(pa.array(first, mask=first < 0))


@dataclass(frozen=True)
class Table:
    origin: str
    """The file's name, and the sheet's in a workbook or the key's in a JSON object of several tables."""
    columns: list[Column]
    rows: np.ndarray
    """The number of each row."""
    header_row: int = 0
    """The number of the row that the columns' names came from, if they came from a row."""
    notes: list[str] = field(default_factory=list)
    """What was left out or guessed, a sentence each, without the file's name."""
    pictures: dict[int, list[bytes]] = field(default_factory=dict)
    """The picture files placed in a workbook's rows, by the index of the row."""
