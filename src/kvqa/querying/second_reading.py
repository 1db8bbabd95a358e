"""A second opinion on which column is asked for, where the reader is unsure.

A sample row is written out as sentences, and the span model of `passages` says which of them answers. It reads the
question and the row together, and learned from other data, so it errs elsewhere than the reader does.
"""

from collections.abc import Mapping, Sequence
from itertools import pairwise

import numpy as np
from scipy.special import log_softmax, softmax

from kvqa.models.cache import WorkCache
from kvqa.models.spans import SPAN_READER, span_reader
from kvqa.querying.network import header_share
from kvqa.querying.paths import Path
from kvqa.querying.reader import Reading
from kvqa.querying.vocabulary import Content, Operation, Source
from kvqa.text.abbreviations import spelt_out

# A column, or no column, that the reader is this sure of is not read again.
_SURE = 0.95
# The reader's likeliest columns are written out. More would cost time, and the right one is nearly always among these.
_COLUMNS = 8
_SAMPLE_WORDS = 6
# Margins further from 0 than this mean no more.
_MARGIN = 8.0


def reconsidered(
    reading: Reading, paths: Sequence[Path], target: np.ndarray, weights: Mapping[str, float]
) -> np.ndarray:
    """`Scores.target` after the second reading. Only a lookup has a span for an answer."""
    is_lookup = reading.operation[Operation.CELL] > 0.5 and reading.source[Source.RECORDS] > 0.2
    places = [at for at in np.argsort(-target[:-1]).tolist() if paths[at].content != Content.ROWS][:_COLUMNS]
    if not is_lookup or target.max() > _SURE or len(places) < 2:
        return target
    shortlist = [*sorted(places), len(paths)]
    signals = column_signals(reading.question, [paths[at] for at in shortlist[:-1]], target[shortlist])
    result = target.copy()
    result[shortlist] = target[shortlist].sum() * softmax(sum(weights[name] * own for name, own in signals.items()))
    return result


def column_signals(question: str, paths: Sequence[Path], target: np.ndarray) -> dict[str, np.ndarray]:
    """For each column and then for none, what speaks for it."""
    margins = _margins(question, list(map(_sentence, paths)))
    of_columns = {
        "span among columns": np.maximum(log_softmax(margins / 2), -_MARGIN / 2),
        "span against none": np.clip(margins, -_MARGIN, _MARGIN) / _MARGIN,
        "whole header asked": [header_share(question, path.heading) == 1 for path in paths],
        "is a column": np.ones(len(paths)),
    }
    return {"reader": np.log(target + 1e-4)} | {name: np.append(own, 0.0) for name, own in of_columns.items()}


def _sentence(path: Path) -> str:
    sample = " ".join(path.heading.sample.split()[:_SAMPLE_WORDS])[: 10 * _SAMPLE_WORDS]
    whose = "'s ".join(map(spelt_out, path.label.split(" > ")))
    return f"Its {whose[: 10 * _SAMPLE_WORDS]} is {sample or 'unknown'}. "


def _margins(question: str, sentences: Sequence[str]) -> np.ndarray:
    """For each sentence, the log odds of its best span against no answer."""
    stored, key = WorkCache("reader"), (SPAN_READER, question, tuple(sentences))
    if (margins := stored.get(key)) is None:
        ends = np.cumsum([0, *map(len, sentences)]).tolist()
        spans = span_reader().read_each(question, "".join(sentences), [[part] for part in pairwise(ends)])
        stored.put(key, margins := [span.margin if span else -2 * _MARGIN for span in spans])
    return np.array(margins)
