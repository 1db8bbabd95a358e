"""How far to trust the vision model against the reasoner, and how sure the result is.

Both are small linear models, fitted on questions that neither the vision model nor the reasoner was trained on.
A checkpoint keeps their weights under the names of the signals.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit, softmax

from kvqa.decision.scoring import Scored
from kvqa.graphs.coupled import Feature
from kvqa.models.encoders import TextEncoder
from kvqa.text.words import answer_key

Signals = dict[str, np.ndarray]
"""By name, one value for each node of a shortlist."""

# Floors, so that one hopeless score cannot outweigh all the other signals. The shipped weights were fitted with them.
_LEAST_PROBABILITY = 1e-3
_LEAST_LOG = -10.0
_LEAST_RESCORED = -14.0
# A shortlist of at most twelve is rescored in one step of the vision model.
_LISTED_BY_BOTH = 9
_LISTED_BY_REASONER = 3
# The reasoner's say beside the vision model's in making the shortlist, chosen on A-OKVQA val.
_REASONER_SHARE = 0.6
# Longer answers are too rare to fit a weight for.
_MOST_SPACES = 3


class SecondLook(NamedTuple):
    """What the photo says of K nodes."""

    nodes: np.ndarray
    visible: np.ndarray
    """See `visibility`."""
    rescored: list[float] | None
    """The vision model's log-probabilities, if it can score."""


def proposed(scored: Scored) -> np.ndarray:
    """[N]: the vision model's probability of each node. Choices that share a lemma each keep their own."""
    exact = dict(scored.graphs.proposals)
    by_key = {answer_key(text): probability for text, probability in exact.items()}
    return np.array([exact.get(node, by_key.get(answer_key(node), 0.0)) for node in scored.graphs.concepts.nodes])


def shortlist(scored: Scored) -> np.ndarray:
    """The nodes that the photo is consulted about again."""
    merit = np.log(proposed(scored) + _LEAST_PROBABILITY) + _REASONER_SHARE * scored.log_probabilities
    return np.union1d(np.argsort(-merit)[:_LISTED_BY_BOTH], np.argsort(-scored.log_probabilities)[:_LISTED_BY_REASONER])


def signals(scored: Scored, encoder: TextEncoder, second: SecondLook) -> Signals:
    """What speaks for each node of the second look."""
    concepts, proposals, nodes = scored.graphs.concepts, scored.graphs.proposals, second.nodes
    texts, features = [concepts.nodes[node] for node in nodes], concepts.features[nodes]
    keys, probability = [answer_key(text) for text in texts], proposed(scored)[nodes]
    reasoner = np.maximum(scored.log_probabilities[nodes], _LEAST_LOG) - _LEAST_LOG
    likeness = encoder(texts).astype(np.float32) @ encoder([text for text, _ in proposals]).astype(np.float32).T
    believed, said = np.exp(scored.log_probabilities[nodes]), np.log(np.maximum(probability / _LEAST_PROBABILITY, 1))
    padded = [(f" {answer_key(text)} ", share) for text, share in proposals]
    greedy = proposals[0].text
    columns = {
        "reasoner": reasoner,
        "reasoner when the model is sure": reasoner * probability.max(),
        "proposed": probability > 0,
        "log probability": said,
        "probability": probability,
        "greedy": [text == greedy if greedy in texts else answer_key(text) == answer_key(greedy) for text in texts],
        "near proposals": np.sqrt(np.maximum(likeness, 0) ** 4 @ [share for _, share in proposals]),
        "inside proposals": np.sqrt([sum(share for text, share in padded if f" {key} " in text) for key in keys]),
        "seen": features[:, Feature.SEEN],
        "named": features[:, Feature.NAMED],
        "unknown to the prior": features[:, Feature.PRIOR] == 0,
        "words": [min(key.count(" "), _MOST_SPACES) for key in keys],
        "reasoner's probability": believed,
        "reasoner when it is sure": reasoner * believed.max(),
        "log probability when the reasoner is sure": said * believed.max(),
        "visible": second.visible,
        "rescored": said if second.rescored is None else np.maximum(second.rescored, _LEAST_RESCORED),
    }
    return {name: np.asarray(column, np.float32) for name, column in columns.items()}


def blend(table: Signals, trust: Mapping[str, float]) -> np.ndarray:
    """[K]: each node's probability."""
    return softmax(np.column_stack(list(table.values())) @ [trust[name] for name in table])


def confidence_signals(table: Signals, probabilities: np.ndarray) -> dict[str, float]:
    """What tells whether the most probable node is right."""
    best = probabilities.argmax()
    return {
        "confidence: odds": float(logit(np.clip(probabilities[best], 1e-4, 1 - 1e-4))),
        "confidence: model": float(table["probability"][best]),
        "confidence: all proposals": float(table["probability"].sum()),
        "confidence: offset": 1.0,
    }


def confidences(table: Signals, trust: Mapping[str, float]) -> np.ndarray:
    """[K]: the score to be expected of each node. Several answers can be right, so they need not add up to 1."""
    probabilities = blend(table, trust)
    top = expit(sum(value * trust[name] for name, value in confidence_signals(table, probabilities).items()))
    return np.where(probabilities == probabilities.max(), top, probabilities * min(top / probabilities.max(), 1))
