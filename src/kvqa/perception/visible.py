"""Recognising commonsense concepts in a photo, as the user's things are recognised.

The concepts' embeddings are shipped (scripts/build_visible.py), so only SigLIP's image tower runs.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from kvqa.home import DATA
from kvqa.text.words import answer_key

FILE = DATA / "visible.npz"


@dataclass(frozen=True)
class Vocabulary:
    """SigLIP's embeddings of V texts, quantised around their mean."""

    rows: dict[str, int]
    """By `answer_key`."""
    levels: np.ndarray  # [V, SIGLIP_SIZE] int8
    step: np.ndarray  # [SIGLIP_SIZE]
    mean: np.ndarray  # [SIGLIP_SIZE]
    spread: np.ndarray  # [V] the standard deviation of each text's cosine with training photos
    photo: np.ndarray  # [SIGLIP_SIZE] the mean of those photos

    def restore(self, levels: np.ndarray) -> np.ndarray:
        return levels * self.step + self.mean


@cache
def vocabulary() -> Vocabulary:
    with np.load(FILE) as stored:
        arrays = dict(stored)
    return Vocabulary({answer_key(name): row for row, name in enumerate(arrays.pop("names").tolist())}, **arrays)


def visibility(embedding: np.ndarray, texts: Sequence[str]) -> np.ndarray:
    """[len(texts)]: by how many standard deviations each text fits the photo of this embedding better than others.

    An unlisted text gets the mean of its listed words, or 0.
    """
    known = vocabulary()
    own = embedding - known.photo

    def score(key: str) -> float:
        rows = known.rows
        found = [rows[key]] if key in rows else [rows[word] for word in key.split() if word in rows]
        return float(np.mean(known.restore(known.levels[found]) @ own / known.spread[found])) if found else 0.0

    return np.array([score(answer_key(text)) for text in texts], np.float32)
