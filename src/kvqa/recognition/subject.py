"""What recognition says about a photo."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from kvqa.graphs.facts import Fact
from kvqa.knowledge.records import Record

_NEGLIGIBLE = 0.001  # less likely records count as unlisted


class Sighting(NamedTuple):
    """A record, and the probability that it is the thing meant."""

    record: Record
    probability: float
    evidence: Fact
    """How it was known: `barcode 036602301467`, `=`, `code`, from `stock.csv:14`."""


@dataclass(frozen=True)
class Subject:
    """The thing that a question is about. The sightings' probabilities and `unlisted` sum to 1."""

    sightings: tuple[Sighting, ...] = ()
    """The likeliest first."""
    unlisted: float = 1.0
    reason: str = ""
    """Why the thing may be none of the records, as a clause: "the photo shows the code LT-0099, which no row has"."""

    @classmethod
    def of(cls, sightings: Iterable[Sighting], reason: str) -> "Subject":
        """Whatever probability the sightings leave is that of an unlisted thing."""
        kept = sorted(
            (each for each in sightings if each.probability >= _NEGLIGIBLE), key=lambda each: -each.probability
        )
        return cls(tuple(kept), max(0.0, 1 - sum(each.probability for each in kept)), reason)
