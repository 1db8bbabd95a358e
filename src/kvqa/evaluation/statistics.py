"""Intervals and calibration. Scores and confidences run from 0 to 1."""

from collections.abc import Sequence

import numpy as np

# Enough for an interval's ends to be steady to about a tenth of a point.
_RESAMPLES = 2000
# The usual number, so that the figure can be set beside others.
_BINS = 10


def bootstrap_interval(values: Sequence[float], photos: Sequence[str]) -> tuple[float, float]:
    """The 95% percentile interval of the mean. Whole photos are drawn, as questions on one photo fail together."""
    _, group = np.unique(photos, return_inverse=True)
    sums, counts = np.bincount(group, weights=values), np.bincount(group)
    random = np.random.default_rng(0)
    draws = (random.integers(len(sums), size=len(sums)) for _ in range(_RESAMPLES))
    low, high = np.percentile([sums[draw].sum() / counts[draw].sum() for draw in draws], [2.5, 97.5])
    return float(low), float(high)


def calibration_error(confidences: Sequence[float], scores: Sequence[float]) -> float:
    """The gap between confidence and score in ten equally wide bins, weighted by their size (Naeini et al. 2015)."""
    confidence = np.asarray(confidences, float)
    bins = np.clip((confidence * _BINS).astype(int), 0, _BINS - 1)
    return float(np.abs(np.bincount(bins, weights=confidence - scores)).sum() / len(scores))


def confident_half(confidences: Sequence[float], scores: Sequence[float]) -> float:
    """The mean score of the more confident half. Answers that tie at the cut share the places left."""
    confidence, score = np.asarray(confidences), np.asarray(scores)
    places = (len(score) + 1) // 2
    cut = np.sort(confidence)[-places]
    above = score[confidence > cut]
    return float((above.sum() + (places - len(above)) * score[confidence == cut].mean()) / places)
