"""The records that a question names."""

from typing import Literal, NamedTuple

from kvqa.knowledge.records.table import Record


class Mention(NamedTuple):
    """The characters `start:end` of a question name these records."""

    start: int
    end: int
    records: tuple[Record, ...]
    how: Literal["name", "alias", "code", "part"]
