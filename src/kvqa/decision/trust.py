"""How far to trust the vision model, the language model and the reasoner, and how sure the result is.

Both are small linear models, fitted on questions that neither the vision model nor the reasoner was trained on.
A checkpoint keeps their weights under the names of the signals.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit, softmax

from kvqa.decision.scoring import Scored
from kvqa.decision.writing import where_printed
from kvqa.graphs.coupled import Feature
from kvqa.models.encoders import TextEncoder
from kvqa.text.words import answer_key, holds_words

Signals = dict[str, np.ndarray]
"""By name, one value for each answer of a shortlist."""

# Floors, so that one hopeless score cannot outweigh all the other signals. The shipped weights were fitted with them.
_LEAST_PROBABILITY = 1e-3
_LEAST_LOG = -10.0
_LEAST_RECALLED = -14.0
# Each listed answer costs the language model two or three tokens.
_LISTED_BY_BOTH = 7
_LISTED_BY_REASONER = 3
# The reasoner's say beside the vision model's in making the shortlist, chosen on A-OKVQA val.
_REASONER_SHARE = 0.6
# Longer answers are too rare to fit a weight for.
_MOST_SPACES = 3
LANGUAGE_MODEL = "language model"


class SecondLook(NamedTuple):
    """What the other models say of K answers."""

    answers: list[str]
    visible: np.ndarray
    """See `visibility`."""
    recalled: list[float] | None
    """The language model's log-probabilities, if it was asked."""
    printed: Sequence[str]
    """The photo's sentences, if they were read."""

    def about(self, answers: list[str]) -> "SecondLook":
        """The part of it that is about some of the answers."""
        places = list(map(self.answers.index, answers))
        recalled = self.recalled and [self.recalled[at] for at in places]
        return SecondLook(answers, self.visible[places], recalled, self.printed)


def proposed(scored: Scored) -> np.ndarray:
    """[N]: the vision model's probability of each node. Choices that share a lemma each keep their own."""
    exact = dict(scored.graphs.proposals)
    by_key = {answer_key(text): probability for text, probability in exact.items()}
    return np.array([exact.get(node, by_key.get(answer_key(node), 0.0)) for node in scored.graphs.concepts.nodes])


def shortlist(scored: Scored) -> list[str]:
    """The answers that the other models are asked about."""
    merit = np.log(proposed(scored) + _LEAST_PROBABILITY) + _REASONER_SHARE * scored.log_probabilities
    nodes = np.union1d(
        np.argsort(-merit)[:_LISTED_BY_BOTH], np.argsort(-scored.log_probabilities)[:_LISTED_BY_REASONER]
    )
    return [scored.graphs.concepts.nodes[node] for node in nodes]


def signals(scored: Scored, encoder: TextEncoder, second: SecondLook) -> Signals:
    """What speaks for each answer of the second look. One of the language model's own may be no node of the graph."""
    concepts, proposals, texts = scored.graphs.concepts, scored.graphs.proposals, second.answers
    numbers = {answer_key(text): node for node, text in enumerate(concepts.nodes)}
    numbers |= {text: node for node, text in enumerate(concepts.nodes)}
    keys = [answer_key(text) for text in texts]
    nodes = [numbers.get(text, numbers.get(key, -1)) for text, key in zip(texts, keys, strict=True)]
    features, probability = np.pad(concepts.features, [(0, 1), (0, 0)])[nodes], np.append(proposed(scored), 0)[nodes]
    reasoned = np.maximum(np.append(scored.log_probabilities, _LEAST_LOG)[nodes], _LEAST_LOG)
    reasoner = reasoned - _LEAST_LOG
    recalled = np.maximum(second.recalled or np.zeros(len(texts)), _LEAST_RECALLED)
    likeness = encoder(texts).astype(np.float32) @ encoder([text for text, _ in proposals]).astype(np.float32).T
    believed, said = np.exp(reasoned), np.log(np.maximum(probability / _LEAST_PROBABILITY, 1))
    greedy = proposals[0].text
    columns = {
        "reasoner": reasoner,
        "reasoner when the model is sure": reasoner * probability.max(),
        "proposed": probability > 0,
        "log probability": said,
        "probability": probability,
        "greedy": [text == greedy if greedy in texts else answer_key(text) == answer_key(greedy) for text in texts],
        "near proposals": np.sqrt(np.maximum(likeness, 0) ** 4 @ [share for _, share in proposals]),
        "inside proposals": np.sqrt([sum(p for own, p in proposals if holds_words(own, text)) for text in texts]),
        "seen": features[:, Feature.SEEN],
        "named": features[:, Feature.NAMED],
        "unknown to the prior": features[:, Feature.PRIOR] == 0,
        "words": [min(key.count(" "), _MOST_SPACES) for key in keys],
        "reasoner's probability": believed,
        "reasoner when it is sure": reasoner * believed.max(),
        "log probability when the reasoner is sure": said * believed.max(),
        "visible": second.visible,
        LANGUAGE_MODEL: recalled,
        "language model's probability": np.exp(recalled) * bool(second.recalled),
        "language model when the model is sure": recalled * probability.max(),
        "outside the graph": np.array(nodes) < 0,
        "printed": [bool(where_printed(text, second.printed)) for text in texts],
    }
    return {name: np.asarray(column, np.float32) for name, column in columns.items()}


def blend(table: Signals, trust: Mapping[str, float]) -> np.ndarray:
    """[K]: each answer's probability. A signal that the trust was not fitted with counts for nothing."""
    return softmax(np.column_stack(list(table.values())) @ [trust.get(name, 0) for name in table])


def confidence_signals(table: Signals, probabilities: np.ndarray) -> dict[str, float]:
    """What tells whether the most probable answer is right."""
    best = probabilities.argmax()
    return {
        "confidence: odds": float(logit(np.clip(probabilities[best], 1e-4, 1 - 1e-4))),
        "confidence: model": float(table["probability"][best]),
        "confidence: all proposals": float(table["probability"].sum()),
        "confidence: language model": float(np.sqrt(table["language model's probability"][best])),
        "confidence: reasoner": float(np.sqrt(table["reasoner's probability"][best])),
        "confidence: offset": 1.0,
    }


def confidences(table: Signals, trust: Mapping[str, float]) -> np.ndarray:
    """[K]: the score to be expected of each answer. Several answers can be right, so they need not add up to 1."""
    probabilities = blend(table, trust)
    top = expit(sum(value * trust.get(name, 0) for name, value in confidence_signals(table, probabilities).items()))
    return np.where(probabilities == probabilities.max(), top, probabilities * min(top / probabilities.max(), 1))
