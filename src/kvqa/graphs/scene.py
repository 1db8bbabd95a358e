"""What perception says about a photo."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

SPATIAL_RELATIONS = ("at_location", "next_to", "in_front_of", "surrounded_by", "covered_by", "includes", "holds")
OBJECT_RELATIONS = ("has_property", "has_color", "made_of", "wears", "intends_to")
RELATIONS = SPATIAL_RELATIONS + OBJECT_RELATIONS
# Captions and detectors name the main things first. Salience has halved after this many entities.
_HALF_SALIENCE = 8


class Triple(NamedTuple):
    head: str
    relation: str
    tail: str


@dataclass(frozen=True)
class SceneGraph:
    """A dense caption, the entities that it mentions, and triples in MAIL's twelve relations (section 3.1)."""

    caption: str = ""
    entities: tuple[str, ...] = ()
    triples: tuple[Triple, ...] = ()


def salience(count: int) -> np.ndarray:
    """[count]: of a scene's entities in their order, in (0, 1]."""
    return 1 / (1 + np.arange(count) / _HALF_SALIENCE)


class Proposal(NamedTuple):
    """One of the vision model's own answers."""

    text: str
    probability: float


class Sighting(NamedTuple):
    """One of the user's entities, and the probability that the photo shows it."""

    name: str
    probability: float
