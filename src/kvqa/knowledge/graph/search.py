"""Finding entities by the words of their names."""

from collections.abc import Sequence

import numpy as np

from kvqa.knowledge.arrays.sorted_arrays import joined, locate
from kvqa.knowledge.arrays.terms import word_ids
from kvqa.knowledge.graph.segment import Segment

_CANDIDATES = 2000
"""How many entities one word puts forward. A commoner word still counts for the entities that others put forward."""


def search(segments: Sequence[Segment], words: Sequence[str], limit: int) -> np.ndarray:
    """Up to `limit` entities a segment, best first: by the summed rarity of their words, then the shortest."""
    wanted = np.array(sorted(set(word_ids(words)[0].tolist())), np.uint64)
    ranges = [(segment.word.searchsorted(wanted), segment.word.searchsorted(wanted, "right")) for segment in segments]
    frequency = sum(stops - starts for starts, stops in ranges)
    rarity = np.log1p(sum(len(segment.entity) for segment in segments) / np.maximum(frequency, 1))
    ids, scores = [], []
    for segment, (starts, stops) in zip(segments, ranges, strict=True):
        postings = [segment.word_owner[start:stop] for start, stop in zip(starts, stops, strict=True)]
        candidates = np.unique(joined((posting[: max(limit, _CANDIDATES)] for posting in postings), np.int32))
        offsets = np.frombuffer(segment.texts.buffers()[1], np.int64)[segment.texts.offset :]
        score = -1e-6 * (offsets[segment.label[candidates] + 1] - offsets[segment.label[candidates]])
        for posting, worth in zip(postings, rarity, strict=True):
            score[locate(posting, candidates)[0]] += worth
        best = (-score).argsort(kind="stable")[:limit]
        ids.append(segment.ids[candidates[best]])
        scores.append(score[best])
    return joined(ids, np.uint64)[(-joined(scores, np.float64)).argsort(kind="stable")]
