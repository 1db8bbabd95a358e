"""What the generators return."""

from dataclasses import dataclass
from typing import Literal

from kvqa.graphs.scene import SceneGraph, Triple

Split = Literal["train", "dev"]
Kind = Literal[
    "one-hop", "two-hop", "identify", "empty-cell", "missing-column", "named", "reverse", "visible",
    "affirmed", "negated",
]  # fmt: skip


@dataclass(frozen=True)
class GeneratedQuestion:
    """A question about an imagined photo, with the whole graph that it is asked over."""

    id: str
    domain: str
    kind: Kind
    question: str
    facts: tuple[Triple, ...]
    columns: tuple[str, ...]
    """Every header of the main table, even that of a column with no filled cell."""
    noun: str
    """What a camera would call the thing."""
    subject: str | None
    """The entity in the photo; None when the table does not list it."""
    lookalikes: tuple[str, ...]
    """The main table's other entities."""
    scene: SceneGraph
    answers: tuple[str, ...]
    """Empty when the question must be declined."""
    path: tuple[Triple, ...]
    """The gold triples in order: of `scene` for a visible question, else of `facts`."""
    guesses: tuple[str, ...]
    """What a small vision model might say, best first."""
    named: str | None = None
    """The entity that the question calls by name, when that is not the one in the photo."""
