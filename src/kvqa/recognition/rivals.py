"""Common visible nouns, which compete with the user's entities for a photo. scripts/build_rivals.py chooses them."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache

import numpy as np

from kvqa.home import DATA
from kvqa.models.images import unit
from kvqa.text.words import answer_key


@dataclass(frozen=True)
class Rivals:
    names: list[str]
    vectors: np.ndarray  # [len(names), SIGLIP_SIZE]
    places: dict[str, int]
    """By `answer_key`."""

    def among(self, phrases: Iterable[str]) -> list[int]:
        """The places of those phrases that are rivals."""
        return [self.places[phrase] for phrase in phrases if phrase in self.places]


@cache
def rivals() -> Rivals:
    with np.load(DATA / "rivals.npz") as stored:
        names = stored["names"].tolist()
        vectors = unit(stored["levels"] * stored["step"] + stored["mean"])
    return Rivals(names, vectors, {answer_key(name): place for place, name in enumerate(names)})
