"""The parts of a typed query, which are also the labels that the question reader predicts."""

from enum import IntEnum, auto
from typing import NamedTuple

from kvqa.text.abbreviations import spelt_out


class Source(IntEnum):
    """Where a question's answer is to be found."""

    RECORDS = 0
    SEEN = auto()
    WRITTEN = auto()
    GENERAL = auto()


class Operation(IntEnum):
    NAME = 0
    CELL = auto()
    NOTE = auto()
    """Something that only prose would hold."""
    TEST = auto()
    LATEST = auto()
    EARLIEST = auto()
    ENTRY = auto()
    """The entry of a log that meets a condition."""
    COUNT = auto()
    SUM = auto()
    MEAN = auto()
    MAX = auto()
    """Which row has the highest value."""
    MIN = auto()
    MAXVAL = auto()
    """The highest value itself."""
    MINVAL = auto()
    MORE = auto()
    """Which of two things has the higher value."""
    LESS = auto()
    SAME = auto()
    """The other things that share a value."""
    LIST = auto()


class Comparator(IntEnum):
    """What a cell must be for a condition to hold."""

    YES = 0
    NO = auto()
    HAS = auto()
    LACKS = auto()
    GT = auto()
    GE = auto()
    LT = auto()
    LE = auto()
    PAST = auto()
    FUTURE = auto()


class Tag(IntEnum):
    """What a word of a question is."""

    OTHER = 0
    VALUE = auto()
    """What a condition compares with."""
    THING = auto()
    """A thing's name or code."""
    POINTER = auto()
    """Words like "the one on the left"."""


class Reach(IntEnum):
    """How a column stands to the thing asked about."""

    OWN = 0
    REFERRED = auto()
    """In a row that the thing refers to."""
    ENTRIES = auto()
    """In the rows that refer to the thing."""


class Content(IntEnum):
    TEXT = 0
    NUMBER = auto()
    DATE = auto()
    FLAG = auto()
    ROWS = auto()
    """Not a column, but a table's rows themselves, to be counted or listed."""


class Heading(NamedTuple):
    """A column as the reader sees it."""

    header: str
    content: Content
    sample: str = ""
    reach: Reach = Reach.OWN
    through: str = ""
    """What the other table is called, and the header that leads to it."""

    @staticmethod
    def way(title: str, link: str) -> str:
        """`through` for the table of this title, which the column `link` refers to."""
        said, named = spelt_out(link), spelt_out(title)
        return named if named.startswith(said[:4]) else f"{said} {named}"

    def text(self) -> str:
        sample = {Content.DATE: "date", Content.FLAG: "yes"}.get(self.content, self.sample)
        return ", ".join(filter(None, map(spelt_out, (self.through, self.header)))) + (f": {sample}" if sample else "")
