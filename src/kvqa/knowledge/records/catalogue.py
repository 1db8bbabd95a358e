"""All of the user's tables, and the ways to find a record in them."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from kvqa.knowledge.records.table import Table


class Catalogue:
    """`taught` gives more reference photos for the things of these names."""

    def __init__(self, tables: Sequence[Table] = (), taught: Mapping[str, Sequence[Path]] | None = None) -> None:
        self.tables = tuple(tables)
        self._taught = taught or {}

    def __bool__(self) -> bool:
        return bool(self.tables)
