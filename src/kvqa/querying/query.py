"""A typed query, what it is run on, and what comes of it."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from kvqa.graphs.facts import Fact
from kvqa.knowledge.records import Record
from kvqa.querying.paths import Path
from kvqa.querying.vocabulary import Comparator, Operation

_COMPARISONS = {
    Comparator.YES: "is yes",
    Comparator.NO: "is no",
    Comparator.HAS: "has",
    Comparator.LACKS: "does not have",
    Comparator.GT: "is above",
    Comparator.GE: "is at least",
    Comparator.LT: "is below",
    Comparator.LE: "is at most",
    Comparator.PAST: "is before today",
    Comparator.FUTURE: "is today or later",
}
_OPERATIONS = {
    Operation.CELL: "the {column} of {whose}",
    Operation.LATEST: "the latest {column} of {whose}",
    Operation.EARLIEST: "the earliest {column} of {whose}",
    Operation.ENTRY: "the {column} of {whose}",
    Operation.COUNT: "the number of rows in {column} for {whose}",
    Operation.SUM: "the sum of {column} for {whose}",
    Operation.MEAN: "the mean of {column} for {whose}",
    Operation.MAX: "the row with the highest {column} for {whose}",
    Operation.MIN: "the row with the lowest {column} for {whose}",
    Operation.MAXVAL: "the highest {column} for {whose}",
    Operation.MINVAL: "the lowest {column} for {whose}",
    Operation.MORE: "which of {whose} and {other} has the higher {column}",
    Operation.LESS: "which of {whose} and {other} has the lower {column}",
    Operation.SAME: "the others with the same {column} as {whose}",
    Operation.LIST: "the {column} for {whose}",
}


class Thing(NamedTuple):
    """A record that a question may be about, and the probability that it is."""

    record: Record
    probability: float = 1.0
    known_by: Fact | None = None
    """How it was recognised, unless it was named."""
    entries: tuple[int, ...] = ()
    """If the record is in a log: all the rows about the same thing."""

    @property
    def rows(self) -> np.ndarray:
        return np.array(self.entries or [self.record.row])


class Condition(NamedTuple):
    path: Path
    comparator: Comparator
    value: str = ""
    """The question's words for what the cell is compared with."""

    def words(self, other: str = "") -> str:
        return f"{self.path.label} {_COMPARISONS[self.comparator]} {self.value or other}".strip()


@dataclass(frozen=True)
class Query:
    operation: Operation
    target: Path
    condition: Condition | None = None
    """What a test tests, or what picks the rows of another operation. A test without one is never settled."""
    of_all: bool = False
    """Whether it is about all the things, and not one."""
    other: tuple[Thing, ...] = ()
    """What the thing is compared with."""

    @property
    def is_whole(self) -> bool:
        return self.operation != Operation.TEST or self.condition is not None

    def words(self, thing: Thing | None) -> str:
        whose = "all things" if self.of_all else thing.record.name if thing else "the thing"
        other = self.other[0].record.name if self.other else ""
        if self.operation == Operation.NAME:
            return "which thing this is"
        if self.operation == Operation.TEST:
            if not self.condition:
                return f"something about the {self.target.label} of {whose}"
            return f"whether, for {whose}, {self.condition.words(other and f'that of {other}')}"
        said = _OPERATIONS[self.operation].format(column=self.target.label, whose=whose, other=other or "another")
        return said + (f", where {self.condition.words()}" if self.condition else "")


class Outcome(NamedTuple):
    """An answer and the cells used, the settling one first. Or no answer, the reason, and any cell that bears on it."""

    answer: str | None
    facts: tuple[Fact, ...] = ()
    reason: str = ""


class Unsettled(Exception):
    """The query makes sense, but the cells do not answer it. The message says why, as a sentence."""
