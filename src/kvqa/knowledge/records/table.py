"""A table of records: one immutable value, with its indexes, that is written to Arrow and mapped from it."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from xxhash import xxh3_128

from kvqa.graphs.facts import Fact
from kvqa.knowledge.arrays.files import Packed
from kvqa.knowledge.arrays.terms import take
from kvqa.knowledge.records.column import Column, ColumnType
from kvqa.knowledge.records.index import Index


@dataclass(frozen=True, eq=False, repr=False)
class Table:
    """R records. Two rows of one name are two records."""

    source: str
    """The file's name, and the sheet's in a workbook: `shop.xlsx:Stock`."""
    title: str
    """The sheet's name or the file's stem."""
    columns: list[Column]
    name_column: int
    row_numbers: np.ndarray
    """[R] where each record stands in the file, or 0 if the format has no rows."""
    names: Index
    """Whole names and aliases."""
    words: Index
    """The words of names and aliases."""
    codes: Index
    """The cells of id columns, and names that could be printed as a code."""
    is_log: bool = False
    """Whether the rows are entries about things, and not things."""
    date_column: int | None = None
    """The column that dates a log's entries."""
    alias_columns: list[int] = field(default_factory=list)
    """The columns that hold other names."""
    notes: list[str] = field(default_factory=list)
    """What was left out or guessed, for the user to read."""
    photo_lists: pa.Array | None = None
    """[R] lists: the paths of reference photos, absolute or relative to `folder`."""
    folder: Path = Path()
    fingerprint: str = ""
    """A hash of the cells and of how they were understood; see `with_fingerprint`."""

    def __repr__(self) -> str:
        return f"Table({self.source!r}, {len(self)} rows)"

    def __len__(self) -> int:
        return len(self.row_numbers)

    def name(self, row: int) -> str:
        """The name cell. A row without one goes by its id, or else by where it stands."""
        if name := self.columns[self.name_column].text(row):
            return name
        ids = (column.text(row) for column in self.columns if column.type == ColumnType.ID)
        return next(filter(None, ids), self.origin(row))

    def aliases(self, row: int) -> list[str]:
        return [alias for place in self.alias_columns for alias in self.columns[place].items(row)]

    def photos(self, row: int) -> list[Path]:
        return [] if self.photo_lists is None else [self.folder / path for path in self.photo_lists[row].as_py()]

    def origin(self, row: int) -> str:
        """Where the record was written, like `stock.csv:14`."""
        return self._cite(int(self.row_numbers[row]))

    def fact(self, row: int, column: int) -> Fact:
        """A whole cell, cited where its first value was written."""
        cells = self.columns[column]
        numbers = [] if cells.origins is None else cells.origins[row].as_py()
        origin = self._cite(numbers[0]) if numbers else self.origin(row)
        return Fact(self.name(row), cells.header, cells.text(row), "concept", origin)

    def facts(self, row: int, column: int) -> list[Fact]:
        """A cell as it was written: a fact for each value that the file gave apart, and none if it is empty."""
        cells = self.columns[column]
        if not cells.given_apart:
            return [self.fact(row, column)] if cells.codes[row] >= 0 else []
        items = cells.items(row)
        numbers = [int(self.row_numbers[row])] * len(items) if cells.origins is None else cells.origins[row].as_py()
        return [
            Fact(self.name(row), cells.header, item, "concept", self._cite(number))
            for item, number in zip(items, numbers, strict=True)
        ]

    def written(self, column: int) -> tuple[np.ndarray, pa.Array, np.ndarray]:
        """`facts` for a whole column at once: the records' rows, the texts, and the file's rows that they cite."""
        cells = self.columns[column]
        texts, places, rows = (cells if cells.given_apart else replace(cells, members=None)).entries()
        cited = self.row_numbers[rows] if cells.origins is None else cells.origins.flatten().to_numpy()
        return rows, take(texts, places), cited

    def _cite(self, number: int) -> str:
        return f"{self.source}:{number}" if number else self.source

    @property
    def photo_paths(self) -> list[Path]:
        """Every reference photo, once."""
        if self.photo_lists is None:
            return []
        return [self.folder / path for path in self.photo_lists.flatten().unique().to_pylist()]

    def with_photos(self, copies: Mapping[Path, str | Path]) -> "Table":
        """The table with these reference photos at other paths."""
        if self.photo_lists is None:
            return self
        paths = self.photo_lists.flatten().dictionary_encode()
        moved = pa.array([str(copies.get(path, path)) for path in self.photo_paths], pa.large_string())
        lists = pa.LargeListArray.from_arrays(self.photo_lists.offsets, moved.take(paths.indices))
        return replace(self, photo_lists=lists)

    def with_fingerprint(self) -> "Table":
        """The table with its content hashed. The file's name and the photos' paths do not count."""
        about, arrays = replace(self, source="", fingerprint="", photo_lists=None).pack()
        digest = xxh3_128(json.dumps(about).encode())
        for name, array in arrays.items():
            if name.partition(".")[0] not in _INDEXES:
                for buffer in [np.ascontiguousarray(array).data] if isinstance(array, np.ndarray) else array.buffers():
                    digest.update(b"" if buffer is None else buffer)
        return replace(self, fingerprint=digest.hexdigest())

    def pack(self) -> Packed:
        """The table as it is saved, without its `folder`."""
        arrays: dict[str, Any] = {}

        def without_arrays(owner: str, parts: Mapping[str, Any]) -> dict[str, Any]:
            arrays.update({f"{owner}.{k}": v for k, v in parts.items() if isinstance(v, np.ndarray | pa.Array)})
            return {name: value for name, value in parts.items() if f"{owner}.{name}" not in arrays}

        about = without_arrays("table", {k: v for k, v in _fields(self).items() if k not in (*_INDEXES, "folder")})
        about["columns"] = [without_arrays(str(place), _fields(column)) for place, column in enumerate(self.columns)]
        for name in _INDEXES:
            without_arrays(name, getattr(self, name)._asdict())
        return Packed(about, arrays)

    @classmethod
    def unpack(cls, packed: Packed, folder: Path = Path()) -> "Table":
        """The inverse of `pack`. No array is copied."""
        parts: dict[str, dict[str, Any]] = {}
        for name, array in packed.arrays.items():
            owner, _, key = name.partition(".")
            parts.setdefault(owner, {})[key] = array
        columns = [
            Column(**(column | parts[str(place)] | {"type": ColumnType(column["type"])}))
            for place, column in enumerate(packed.about["columns"])
        ]
        indexes = {name: Index(**parts[name]) for name in _INDEXES}
        return cls(**{**packed.about, **parts["table"], **indexes, "columns": columns, "folder": folder})


_INDEXES = ("names", "words", "codes")


def _fields(value: Table | Column) -> dict[str, Any]:
    return {field.name: getattr(value, field.name) for field in fields(value)}


class Record(NamedTuple):
    """A row of a table."""

    table: Table
    row: int

    @property
    def name(self) -> str:
        return self.table.name(self.row)
