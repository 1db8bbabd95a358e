"""How far to trust the vision model against the reasoner, and how sure the result is.

Both are small linear models, fitted on questions that neither the vision model nor the reasoner was trained on.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from kvqa.decision.scoring import Scored
from kvqa.graphs.coupled import Feature
from kvqa.models.encoders import TextEncoder
from kvqa.text.words import answer_key

SIGNALS = (
    "reasoner", "reasoner when the model is sure", "proposed", "log probability", "probability", "greedy",
    "near proposals", "inside proposals", "seen", "named", "unknown to the prior", "words",
    "reasoner's probability", "reasoner when it is sure", "log probability when the reasoner is sure",
    "visible", "rescored",
)  # fmt: skip
CONFIDENCE = ("confidence: odds", "confidence: model", "confidence: all proposals", "confidence: offset")
_LEAST_PROBABILITY, _LEAST_LOG, _LEAST_RESCORED = 1e-3, -10.0, -14.0
_LISTED_BY_BOTH, _LISTED_BY_REASONER = 9, 3


class SecondLook(NamedTuple):
    """What the photo says of K nodes."""

    nodes: np.ndarray
    visible: np.ndarray
    """See `visibility`."""
    rescored: list[float] | None
    """The vision model's log-probabilities, if it can score."""


def proposed(scored: Scored) -> np.ndarray:
    """[N]: the vision model's probability of each node."""
    given = {answer_key(text): probability for text, probability in scored.graphs.proposals}
    return np.array([given.get(answer_key(node), 0.0) for node in scored.graphs.concepts.nodes])


def shortlist(scored: Scored) -> np.ndarray:
    """The nodes that the photo is consulted about again."""
    merit = np.log(proposed(scored) + _LEAST_PROBABILITY) + 0.6 * scored.log_probabilities
    return np.union1d(np.argsort(-merit)[:_LISTED_BY_BOTH], np.argsort(-scored.log_probabilities)[:_LISTED_BY_REASONER])


def signals(scored: Scored, encoder: TextEncoder, second: SecondLook) -> np.ndarray:
    """[K, len(SIGNALS)], for the nodes of the second look."""
    concepts, proposals, nodes = scored.graphs.concepts, scored.graphs.proposals, second.nodes
    texts, features = [concepts.nodes[node] for node in nodes], concepts.features[nodes]
    keys, probability = [answer_key(text) for text in texts], proposed(scored)[nodes]
    reasoner = np.maximum(scored.log_probabilities[nodes], _LEAST_LOG) - _LEAST_LOG
    likeness = encoder(texts).astype(np.float32) @ encoder([text for text, _ in proposals]).astype(np.float32).T
    believed, said = np.exp(scored.log_probabilities[nodes]), np.log(np.maximum(probability / _LEAST_PROBABILITY, 1))
    padded = [(f" {answer_key(text)} ", share) for text, share in proposals]
    columns = [
        reasoner,
        reasoner * probability.max(),
        probability > 0,
        said,
        probability,
        [key == answer_key(proposals[0].text) for key in keys],
        np.sqrt(np.maximum(likeness, 0) ** 4 @ [share for _, share in proposals]),
        np.sqrt([sum(share for text, share in padded if f" {key} " in text) for key in keys]),
        features[:, Feature.SEEN],
        features[:, Feature.NAMED],
        features[:, Feature.PRIOR] == 0,
        [min(key.count(" "), 3) for key in keys],
        believed,
        reasoner * believed.max(),
        said * believed.max(),
        second.visible,
        said if second.rescored is None else np.maximum(second.rescored, _LEAST_RESCORED),
    ]
    return np.column_stack(columns).astype(np.float32)


def blend(table: np.ndarray, trust: Mapping[str, float]) -> np.ndarray:
    """[K]: each node's probability, from its `signals`."""
    logits = table @ [trust[name] for name in SIGNALS]
    weights = np.exp(logits - logits.max())
    return weights / weights.sum()


def confidence_signals(table: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
    """[len(CONFIDENCE)], about the most probable node."""
    best = probabilities.argmax()
    top = np.clip(probabilities[best], 1e-4, 1 - 1e-4)
    model = table[:, SIGNALS.index("probability")]
    return np.array([np.log(top / (1 - top)), model[best], model.sum(), 1], np.float32)


def confidences(table: np.ndarray, trust: Mapping[str, float]) -> np.ndarray:
    """[K]: the score to be expected of each node. Several answers can be right, so they need not add up to 1."""
    probabilities = blend(table, trust)
    odds = confidence_signals(table, probabilities) @ [trust[name] for name in CONFIDENCE]
    top = 1 / (1 + np.exp(-odds))
    return np.where(probabilities == probabilities.max(), top, probabilities * min(top / probabilities.max(), 1))
