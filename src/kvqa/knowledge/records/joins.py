"""Columns that hold the keys of a table."""

from dataclasses import dataclass

import numpy as np

from kvqa.knowledge.records.table import Table


@dataclass(frozen=True, eq=False)
class Join:
    """The cells of the source column hold keys of the target column."""

    source: Table
    source_column: int
    target: Table
    target_column: int

    @property
    def targets(self) -> np.ndarray:
        """[source rows] the first row that each refers to, or -1."""
        raise NotImplementedError

    def forward(self, row: int) -> np.ndarray:
        """The target's rows that a source row refers to."""
        raise NotImplementedError

    def backward(self, target_row: int) -> np.ndarray:
        """The source's rows that refer to a target row."""
        raise NotImplementedError
