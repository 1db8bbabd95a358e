"""How much a photo looks like each entity, and how likely it is to show any of them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from kvqa.models.images import unit
from kvqa.recognition.gallery import Gallery, mean_photo
from kvqa.recognition.rivals import rivals

_RUNNERS_UP, _RIVALS_HEARD = 4, 20
_USUAL_APTNESS, _USUAL_LEAD = 0.12, 2.0


@dataclass(frozen=True)
class Weights:
    """Fitted by `benchmarks/recognition.py fit`."""

    name: float = 78.14
    aptness: float = 0.42
    borrowing: float = 0.64
    meaning: float = 12.11
    look: float = 6.36
    stranger: float = 3.5
    listed: float = 0.3
    rival: float = 0.08
    objection: float = 0.42
    bias: float = 0.96


@dataclass(frozen=True)
class Likeness:
    """Cosines with a gallery of N entities, P of them pictured, and with the M rivals. Leading axes are photos."""

    gallery: Gallery
    names: np.ndarray  # [..., N]
    meanings: np.ndarray  # [..., P]
    looks: np.ndarray  # [..., P]
    nouns: np.ndarray  # [..., P] with the rivals that describe an entity's photos
    rivals: np.ndarray  # [..., M]

    @classmethod
    def measure(cls, gallery: Gallery, meaning: np.ndarray, look: np.ndarray) -> "Likeness":
        nouns = meaning @ rivals().vectors.T
        return cls(
            gallery,
            meaning @ gallery.names.T,
            unit((meaning - mean_photo()) @ gallery.meaning_contrast) @ gallery.meanings.T,
            unit(look @ gallery.look_contrast) @ gallery.looks.T,
            nouns[..., gallery.nouns].mean(-1),
            nouns,
        )

    def by_name(self, weights: Weights) -> np.ndarray:
        """[..., N] logits."""
        gallery = self.gallery
        logits = weights.name * self.names
        # A name that suits its own reference photos unusually well also suits their lookalikes.
        named = logits[..., gallery.pictured] - weights.name * weights.aptness * (gallery.aptness - _USUAL_APTNESS)
        # A name that means nothing, like a stock number, borrows the nouns that describe those photos.
        borrowed = weights.name * self.nouns - weights.borrowing
        logits[..., gallery.pictured] = np.logaddexp(named, borrowed)
        # A country that many rows name is less often the subject of a photo than those rows are.
        return logits - np.log1p(gallery.mentions)

    def by_photo(self, weights: Weights) -> np.ndarray:
        """[..., N] logits to add, which are 0 for an entity without reference photos."""
        photos = weights.meaning * self.meanings + weights.look * self.looks - weights.stranger
        # What the runners-up share with the photo is its setting or the kind of thing, not the thing itself.
        shared = np.sort(photos)[..., -1 - _RUNNERS_UP : -1].clip(0).sum(-1, keepdims=True) / _RUNNERS_UP
        logits = np.zeros(self.names.shape)
        logits[..., self.gallery.pictured] = photos - shared
        return logits

    def best_rivals(self, listed: Sequence[int]) -> np.ndarray:
        """The highest cosines with nouns other than the `listed` ones."""
        return np.sort(np.delete(self.rivals, listed, -1))[..., -_RIVALS_HEARD:]


def log_sum_exp(logits: np.ndarray) -> np.ndarray:
    top = logits.max(-1)
    return top + np.log(np.exp(logits - top[..., None]).sum(-1))


def softmax(logits: np.ndarray) -> np.ndarray:
    return np.exp(logits - log_sum_exp(logits)[..., None])


def probabilities(by_name: np.ndarray, by_photo: np.ndarray, best_rivals: np.ndarray, weights: Weights) -> np.ndarray:
    """[..., N + 1]: that the photo shows each entity, and last, none of them."""
    logits = by_name + by_photo
    which = softmax(logits)
    rival = log_sum_exp(weights.name * best_rivals)
    # Some noun always fits about as well as the right name, so only a clear lead tells against the table.
    objection = np.logaddexp(0, rival - log_sum_exp(by_name) - _USUAL_LEAD)
    odds = weights.listed * (which * logits).sum(-1) - weights.rival * rival - weights.objection * objection
    odds += weights.bias
    unlisted = 1 / (1 + np.exp(odds[..., None]))
    return np.concatenate([which * (1 - unlisted), unlisted], -1)
