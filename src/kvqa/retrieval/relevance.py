"""Ranking thousands of neighbours against a question, without embedding any of them."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kvqa.text.words import STOP_WORDS, content_words, lemma

FRAME_WORDS = frozenset({"object", "thing", "item", "use", "find", "found", "belong", "visible", "show", "see", "tell"})
"""They make a sentence a question about a photo, and say nothing of its topic."""
# Words that begin with the same letters count as one word.
_PREFIX = 4
_STOP_WORDS = pa.array(sorted(STOP_WORDS))


class Overlap:
    """How much of a label a question holds, from 0 to 1; more words count for more."""

    def __init__(self, question: str) -> None:
        topic = [word for word in content_words(question) if lemma(word) not in FRAME_WORDS]
        self._asked = pa.array([form[:_PREFIX] for word in topic for form in (word, lemma(word))], pa.string())

    def __call__(self, labels: pa.Array) -> np.ndarray:
        split = pc.ascii_split_whitespace(pc.utf8_lower(labels))
        flat, owners = pc.list_flatten(split), pc.list_parent_indices(split).to_numpy()
        content = ~pc.is_in(flat, _STOP_WORDS).to_numpy(zero_copy_only=False)
        shared = pc.is_in(pc.utf8_slice_codeunits(flat, 0, _PREFIX), self._asked).to_numpy(zero_copy_only=False)
        found, size = (np.bincount(owners, counted, len(labels)) for counted in (shared & content, content))
        return found / np.sqrt((size + 0.5) * (found + 0.5))


def best_ends(ends: np.ndarray, scores: np.ndarray, count: int) -> np.ndarray:
    """Of the edges with finite scores, the best one to each of the `count` best ends."""
    top = np.flatnonzero(np.isfinite(scores))
    if len(top) > 8 * count:
        top = np.sort(top[np.argpartition(-scores[top], 8 * count)[: 8 * count]])
    top = top[np.argsort(-scores[top], kind="stable")]
    return top[np.sort(np.unique(ends[top], return_index=True)[1])[:count]]
