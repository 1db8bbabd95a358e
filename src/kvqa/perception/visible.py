"""Recognising commonsense concepts in a photo, as the user's entities are recognised.

The concepts' vectors are shipped (scripts/build_visible.py), so only SigLIP's image tower runs.
"""

from collections.abc import Sequence
from functools import cache

import numpy as np

from kvqa.home import DATA
from kvqa.text.words import answer_key

FILE = DATA / "visible.npz"


@cache
def _concepts() -> tuple[dict[str, int], dict[str, np.ndarray]]:
    with np.load(FILE) as stored:
        return {answer_key(name): row for row, name in enumerate(stored["names"].tolist())}, dict(stored)


def visibility(meaning: np.ndarray, texts: Sequence[str]) -> np.ndarray:
    """[len(texts)]: by how many standard deviations each text fits this photo better than it fits others.

    An unlisted text gets the mean of its listed words, or 0.
    """
    rows, table = _concepts()
    own = meaning - table["photo"]

    def score(key: str) -> float:
        found = [rows[key]] if key in rows else [rows[word] for word in key.split() if word in rows]
        vectors = table["levels"][found] * table["step"] + table["mean"]
        return float(np.mean(vectors @ own / table["spread"][found])) if found else 0.0

    return np.array([score(answer_key(text)) for text in texts], np.float32)
