"""The largest files that are read. The limits are scaled from benchmarks/reading.py to 4.5 GB of memory."""

from typing import NamedTuple

from kvqa.errors import InputError

MB = 1_000_000


class Limit(NamedTuple):
    most: int
    excess: str
    """What is wrong with a file past the limit, and what to do about it."""

    @property
    def cause(self) -> str:
        return self.excess.format(most=self.most, mb=self.most // MB)

    def check(self, amount: float, where: object) -> None:
        if amount > self.most:
            raise InputError(f"{where}: {self.cause}")


TEXT_BYTES = Limit(500 * MB, "holds more than the limit of {mb} MB of text; split it")
"""An import takes up to eight times the size of the text. A text that many cells share counts once for each."""
JSON_BYTES = Limit(200 * MB, "is over the limit of {mb} MB for one JSON document; save it as JSON Lines or CSV")
"""A document is parsed whole, into objects ten times its size."""
WORKBOOK_BYTES = Limit(1000 * MB, "unpacks to more than the limit of {mb} MB; save it as CSV")
"""Room for a sheet of a million rows and a dozen columns, whose XML is read piece by piece."""
ROWS = Limit(10_000_000, "has more than the limit of {most:,} rows; split it")
"""Ten times the rows of an Excel sheet."""
CELLS = Limit(50_000_000, "has more than the limit of {most:,} cells; split it")
"""Even a cell of one letter needs its offset, row and column, in several copies."""
COLUMNS = Limit(2_000, "has more than the limit of {most:,} filled columns")
"""As in SQLite. Each column is typed and indexed by itself."""
CELL_LENGTH = Limit(1_000_000, "a cell is longer than the limit of {most:,} characters")
"""Thirty times Excel's limit."""
JSON_DEPTH = Limit(100, "nested too deeply, past the limit of {most} levels")
"""Well within Python's limit on recursion."""

_PACKING_RATIO = 100
"""Real tables pack to between a third and a thirtieth of their size. Apache POI draws the same line."""
_SMALL_BYTES = 20 * MB
"""This much is read in a few seconds, however well it packs."""


def unpacked(packed_bytes: int, limit: Limit) -> Limit:
    """The limit on what a compressed file of this size unpacks to."""
    most = max(_SMALL_BYTES, _PACKING_RATIO * packed_bytes)
    excess = f"unpacks to more than {{mb}} MB, past the limit of {_PACKING_RATIO} times its size; save it as plain CSV"
    return min(limit, Limit(most, excess))
