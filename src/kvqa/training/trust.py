"""Fitting `kvqa.decision.trust` on questions that are new to the vision model and to the reasoner."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from kvqa.decision.trust import CONFIDENCE, SIGNALS, blend, confidence_signals
from kvqa.reasoning.targets import Targets


def _minimise(loss: Callable[[Tensor], Tensor], size: int) -> list[float]:
    weights = torch.zeros(size, requires_grad=True)
    optimiser = torch.optim.LBFGS([weights], max_iter=80, line_search_fn="strong_wolfe")

    def step() -> Tensor:
        optimiser.zero_grad()
        value = loss(weights) + 1e-3 * weights.square().sum()
        value.backward()
        return value

    optimiser.step(step)
    return weights.tolist()


def fit_trust(tables: Sequence[np.ndarray], scores: Sequence[np.ndarray]) -> dict[str, float]:
    """For each question, its nodes' `signals`, and what each node would score."""
    rows = torch.from_numpy(np.concatenate(tables))
    owner = torch.arange(len(tables)).repeat_interleave(torch.tensor([len(table) for table in tables]))
    targets = Targets(torch.from_numpy(np.concatenate(scores)), owner, torch.zeros(len(tables), dtype=torch.bool))
    trust = dict(zip(SIGNALS, _minimise(lambda w: targets.losses(rows @ w).mean(), len(SIGNALS)), strict=True))

    blended = [blend(table, trust) for table in tables]
    inputs = torch.tensor(np.array([confidence_signals(*pair) for pair in zip(tables, blended, strict=True)]))
    earned = torch.tensor([own[probabilities.argmax()] for own, probabilities in zip(scores, blended, strict=True)])
    weights = _minimise(lambda w: binary_cross_entropy_with_logits(inputs @ w, earned), len(CONFIDENCE))
    return trust | dict(zip(CONFIDENCE, weights, strict=True))
