"""How much a photo looks like each entity, and like something else."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from kvqa.knowledge.gallery import Gallery
from kvqa.knowledge.rivals import rivals


@dataclass(frozen=True)
class Weights:
    """Fitted by `benchmarks/recognition.py fit`."""

    name: float = 80.0
    meaning: float = 10.0
    look: float = 4.0
    borrowing: float = 0.02
    stranger: float = 8.0
    crowd: float = 0.5
    rival: float = 0.7
    bar: float = 0.0
    size: float = 0.5


@dataclass(frozen=True)
class Likeness:
    """A photo's cosines with a gallery of N entities, P of them pictured, and with the M rivals."""

    gallery: Gallery
    names: np.ndarray  # [N]
    meanings: np.ndarray  # [P]
    looks: np.ndarray  # [P]
    rivals: np.ndarray  # [M]

    @classmethod
    def measure(cls, gallery: Gallery, meaning: np.ndarray, look: np.ndarray) -> "Likeness":
        names, nouns = gallery.names @ meaning, rivals().vectors @ meaning
        return cls(gallery, names, gallery.meanings @ meaning, gallery.looks @ look, nouns)

    def of_entities(self, weights: Weights) -> np.ndarray:
        """[N] logits."""
        pictured = self.gallery.pictured
        logits = weights.name * self.names
        borrowed = weights.name * (self.rivals[self.gallery.nouns].mean(1) - weights.borrowing)
        photos = weights.meaning * self.meanings + weights.look * self.looks - weights.stranger
        runners_up = np.sort(photos)[-5:-1].sum() / 4
        logits[pictured] = np.logaddexp(logits[pictured], borrowed) + photos - weights.crowd * runners_up
        return logits - np.log1p(self.gallery.mentions)

    def of_nothing(self, weights: Weights, listed: Sequence[int]) -> float:
        """The logit of "nothing listed". `listed` are the rivals that name one of the entities."""
        rival = np.logaddexp.reduce(weights.name * np.delete(self.rivals, listed))
        return weights.rival * rival + weights.bar + weights.size * np.log(len(self.names))
