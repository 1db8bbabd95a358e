"""A fact with its provenance."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Fact:
    """A triple exactly as its source wrote it. `origin` is like `catalogue.csv:3`, `starter` or `photo`."""

    head: str
    relation: str
    tail: str
    graph: Literal["scene", "concept"]
    origin: str
