"""How far to trust the vision model against the reasoner, and how sure the result is.

Both are small linear models, fitted on questions that neither the vision model nor the reasoner was trained on.
"""

from collections.abc import Mapping

import numpy as np

from kvqa.decision.scoring import Scored
from kvqa.graphs.coupled import Feature
from kvqa.graphs.words import answer_key
from kvqa.models.encoders import TextEncoder

SIGNALS = (
    "reasoner", "reasoner when the model is sure", "proposed", "log probability", "probability", "greedy",
    "near proposals", "inside proposals", "seen", "named", "unknown to the prior", "words",
    "reasoner's probability", "reasoner when it is sure", "log probability when the reasoner is sure",
)  # fmt: skip
CONFIDENCE = ("confidence: odds", "confidence: model", "confidence: reasoner", "confidence: offset")
_LEAST_PROBABILITY, _LEAST_LOG = 1e-3, -10.0


def proposed(scored: Scored) -> np.ndarray:
    """[N]: the vision model's probability of each node."""
    given = {answer_key(text): probability for text, probability in scored.graphs.proposals}
    return np.array([given.get(answer_key(node), 0.0) for node in scored.graphs.concepts.nodes])


def signals(scored: Scored, encoder: TextEncoder) -> np.ndarray:
    """[N, len(SIGNALS)]."""
    concepts, proposals = scored.graphs.concepts, scored.graphs.proposals
    keys, probability = [answer_key(node) for node in concepts.nodes], proposed(scored)
    reasoner = np.maximum(scored.log_probabilities, _LEAST_LOG) - _LEAST_LOG
    likeness = (
        encoder(concepts.nodes).astype(np.float32) @ encoder([text for text, _ in proposals]).astype(np.float32).T
    )
    believed, said = np.exp(scored.log_probabilities), np.log(np.maximum(probability / _LEAST_PROBABILITY, 1))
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
        concepts.features[:, Feature.SEEN],
        concepts.features[:, Feature.NAMED],
        concepts.features[:, Feature.PRIOR] == 0,
        [min(key.count(" "), 3) for key in keys],
        believed,
        reasoner * believed.max(),
        said * believed.max(),
    ]
    return np.column_stack(columns).astype(np.float32)


def blend(table: np.ndarray, trust: Mapping[str, float]) -> np.ndarray:
    """[N]: each node's probability, from its `signals`."""
    logits = table @ [trust[name] for name in SIGNALS]
    weights = np.exp(logits - logits.max())
    return weights / weights.sum()


def confidence_signals(table: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
    """[len(CONFIDENCE)], about the most probable node."""
    best = probabilities.argmax()
    top = np.clip(probabilities[best], 1e-4, 1 - 1e-4)
    model, reasoner = table[best, SIGNALS.index("probability")], table[best, SIGNALS.index("reasoner")]
    return np.array([np.log(top / (1 - top)), model, reasoner / 10, 1], np.float32)


def confidences(table: np.ndarray, trust: Mapping[str, float]) -> np.ndarray:
    """[N]: the score to be expected of each node. Several answers can be right, so they need not add up to 1."""
    probabilities = blend(table, trust)
    odds = confidence_signals(table, probabilities) @ [trust[name] for name in CONFIDENCE]
    top = 1 / (1 + np.exp(-odds))
    return np.where(probabilities == probabilities.max(), top, probabilities * min(top / probabilities.max(), 1))
