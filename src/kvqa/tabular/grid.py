"""A sheet's cells, before any table is found in them."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain, islice
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kvqa.tabular import limits
from kvqa.tabular.table import TEXT

Line = dict[int, str]
"""The filled cells of one row, by column, from the left."""
Block = tuple[pa.Array, np.ndarray, np.ndarray]
"""Some cells' texts, row numbers and columns."""
_BLOCK_CELLS = 2048
"""Enough to pay for a call to Arrow, and few enough to notice repeated long texts before they fill the memory."""


class Span(NamedTuple):
    """Merged cells, bounds included."""

    top: int
    left: int
    bottom: int
    right: int


class Picture(NamedTuple):
    row: int
    column: int
    content: bytes


@dataclass(frozen=True)
class Grid:
    """Only the filled cells, in reading order, so that a far-off cell costs no more than a near one.

    Its length and the indices of `lines` count the rows that hold anything.
    """

    texts: pa.Array
    cells: np.ndarray
    """For each cell, the index of its text."""
    rows: np.ndarray
    """For each cell, its row's number as a spreadsheet shows it."""
    columns: np.ndarray
    """For each cell, its column, from 0."""

    @classmethod
    def of_blocks(cls, blocks: Iterable[Block], where: str) -> "Grid":
        """From cells in reading order, whose texts may be padded or empty."""
        texts, rows, columns = [pa.array([], TEXT)], [np.empty(0, np.int32)], [np.empty(0, np.int32)]
        for block, block_rows, block_columns in blocks:
            block = pc.utf8_trim_whitespace(block)
            filled = pc.binary_length(block).to_numpy() > 0
            texts.append(block if filled.all() else block.filter(filled))
            rows.append(block_rows[filled].astype(np.int32))
            columns.append(block_columns[filled].astype(np.int32))
        count = sum(map(len, texts))
        grid = cls(pa.concat_arrays(texts), np.arange(count, dtype=np.int32), *map(np.concatenate, (rows, columns)))
        del texts, rows, columns
        pa.default_memory_pool().release_unused()
        limits.COLUMNS.check(len(grid.used_columns), where)
        return grid

    @classmethod
    def of_cells(cls, cells: Iterator[tuple[int, int, str]], where: str) -> "Grid":
        """From each cell's row number, column and text, in any order."""

        def blocks() -> Iterator[Block]:
            size = count = 0
            # A flat list frees each tuple at once, which spares the garbage collector.
            while block := list[Any](chain.from_iterable(islice(cells, _BLOCK_CELLS))):
                rows, columns, texts = block[::3], block[1::3], block[2::3]
                lengths = list(map(len, texts))
                size, count, longest = size + sum(lengths), count + len(texts), max(lengths)
                limits.CELL_LENGTH.check(longest, f"{where}: row {rows[lengths.index(longest)]}")
                limits.TEXT_BYTES.check(size, where)
                limits.CELLS.check(count, where)
                yield pa.array(texts, TEXT), np.fromiter(rows, np.int32), np.fromiter(columns, np.int32)

        return cls.of_blocks(blocks(), where).in_order()

    def __len__(self) -> int:
        return len(self.starts) - 1

    @cached_property
    def starts(self) -> np.ndarray:
        """Where each row's cells begin, and where the last row's end."""
        changes = np.flatnonzero(self.rows[1:] != self.rows[:-1]) + 1
        return np.concatenate([[0], changes, [len(self.rows)]]) if len(self.rows) else np.zeros(1, int)

    @cached_property
    def numbers(self) -> np.ndarray:
        return self.rows[self.starts[:-1]]

    @cached_property
    def sizes(self) -> np.ndarray:
        """How many cells each row fills."""
        return np.diff(self.starts)

    @cached_property
    def used_columns(self) -> np.ndarray:
        return np.sort(pc.unique(self.columns).to_numpy())

    @cached_property
    def first_cells(self) -> pa.Array:
        """The text of each row's first filled cell."""
        return self.texts.take(self.cells[self.starts[:-1]])

    @cached_property
    def _by_column(self) -> tuple[np.ndarray, np.ndarray]:
        """The cells' indices column by column, and where each column's begin. Small integers sort in linear time."""
        small = self.columns.astype(np.min_scalar_type(self.columns.max(initial=0)))
        return np.argsort(small, kind="stable").astype(np.int32), np.cumsum([0, *np.bincount(small)])

    def after_gap(self, index: int) -> bool:
        """Whether an empty row comes between this row and the one before."""
        return index > 0 and self.numbers[index] > self.numbers[index - 1] + 1

    def lines(self, start: int, stop: int) -> list[Line]:
        part = self.part(start, stop)
        lines: dict[int, Line] = {}
        texts = self.texts.take(part.cells).to_pylist()
        for row, column, text in zip(part.rows.tolist(), part.columns.tolist(), texts, strict=True):
            lines.setdefault(row, {})[column] = text
        return list(lines.values())

    def line(self, index: int) -> Line:
        return self.lines(index, index + 1)[0]

    def column(self, column: int) -> tuple[pa.Array, np.ndarray]:
        """A column's texts, and the index of each one's row."""
        order, starts = self._by_column
        at = order[slice(*starts[column : column + 2])] if column + 1 < len(starts) else order[:0]
        return self.texts.take(self.cells[at]), np.searchsorted(self.numbers, self.rows[at])

    def select(self, cells: np.ndarray | slice) -> "Grid":
        return Grid(self.texts, self.cells[cells], self.rows[cells], self.columns[cells])

    def part(self, start: int, stop: int) -> "Grid":
        """The rows from one index to before another."""
        return self.select(slice(*(self.starts[min(max(index, 0), len(self))] for index in (start, stop))))

    def without(self, indices: list[int]) -> "Grid":
        return self.select(~np.isin(self.rows, self.numbers[indices])) if indices else self

    def in_order(self) -> "Grid":
        """With its cells in reading order. Of two cells in one place the first stays."""
        return self.select(np.unique(self.rows.astype(np.int64) << 32 | self.columns, return_index=True)[1])

    def transposed(self) -> "Grid":
        return Grid(self.texts, self.cells, self.columns, self.rows).in_order()


@dataclass(frozen=True)
class Sheet:
    name: str
    """Empty unless it is part of a workbook."""
    grid: Grid
    notes: list[str] = field(default_factory=list)
    pictures: list[Picture] = field(default_factory=list)
    banners: frozenset[int] = frozenset()
    """The numbers of the rows that hold only one cell, merged across from the left: titles and headings."""
    lengths: np.ndarray | None = None
    """In a text file, how many cells each row has, empty ones included, by row number."""

    def with_merged(self, spans: list[Span], where: str) -> "Sheet":
        """A merged cell's text in each row and column that it covers and that holds anything else."""
        grid, banners, count = self.grid, set(), len(self.grid.cells)
        parts = [(grid.cells, grid.rows, grid.columns)]
        keys = grid.rows.astype(np.int64) << 32 | grid.columns
        for top, left, bottom, right in spans:
            at = np.searchsorted(keys, top << 32 | left)
            if at == len(keys) or keys[at] != top << 32 | left:
                continue
            rows = grid.numbers[slice(*np.searchsorted(grid.numbers, np.array([top, bottom + 1], np.int32)))]
            columns = grid.used_columns[(grid.used_columns >= left) & (grid.used_columns <= right)]
            alone = grid.sizes[np.searchsorted(grid.numbers, np.int32(top))] == 1
            if alone and right > left == grid.used_columns[0]:
                banners.add(top)
                continue
            count += len(rows) * len(columns)
            limits.CELLS.check(count, where)
            copies = np.full(len(rows) * len(columns), grid.cells[at])
            parts.append((copies, np.repeat(rows, len(columns)), np.tile(columns, len(rows))))
        if len(parts) > 1:
            grid = Grid(grid.texts, *map(np.concatenate, zip(*parts, strict=True))).in_order()
            limits.TEXT_BYTES.check(pc.binary_length(grid.texts).to_numpy()[grid.cells].sum(), where)
        return replace(self, grid=grid, banners=frozenset(banners))
