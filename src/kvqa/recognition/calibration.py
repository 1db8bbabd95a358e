"""From the candidates' features to probabilities, in two logistic models that benchmarks/recognition_fit.py fits.

Ranking says which candidate the thing is, if it is any. Verification says, for each, whether the photo shows that
very thing and not an unlisted lookalike. Their product is a candidate's probability, and the rest is "not listed".
"""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.special import expit, softmax

from kvqa.home import DATA

FILE = DATA / "recognition.json"


@dataclass(frozen=True)
class Weights:
    """By the names of the features."""

    ranking: dict[str, float]
    verification: dict[str, float]

    def probabilities(
        self, features: Mapping[str, np.ndarray], preferred: np.ndarray | float = 0, vouched: np.ndarray | float = 0
    ) -> np.ndarray:
        """[candidates]. `preferred` and `vouched` are log odds from the question, for the two models."""
        ranking, verification = (
            sum(weight * features[name] for name, weight in weights.items())
            for weights in (self.ranking, self.verification)
        )
        return softmax(ranking + preferred) * expit(verification + vouched)


@cache
def shipped_weights() -> Weights:
    return Weights(**json.loads(FILE.read_text(encoding="utf-8")))
