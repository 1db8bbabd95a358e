"""Fitting `kvqa.decision.trust` on questions that are new to the vision model and to the reasoner."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from kvqa.answerer import Answerer
from kvqa.decision.trust import Signals, blend, confidence_signals, shortlist, signals
from kvqa.knowledge.base import Knowledge
from kvqa.models.addresses import without_secrets
from kvqa.perception.photos import load_photo
from kvqa.progress import progress
from kvqa.reasoning.checkpoint import Checkpoint
from kvqa.reasoning.targets import Targets
from kvqa.training.examples import node_scores
from kvqa.training.perceived import PerceivedQuestion

# The loss is convex in some twenty weights, and L-BFGS is done well before this.
_MOST_ITERATIONS = 80
# Keeps the weights finite when a signal separates a small set perfectly.
_RIDGE = 1e-3


def _minimise(loss: Callable[[Tensor], Tensor], size: int) -> list[float]:
    weights = torch.zeros(size, requires_grad=True)
    optimiser = torch.optim.LBFGS([weights], max_iter=_MOST_ITERATIONS, line_search_fn="strong_wolfe")

    def step() -> Tensor:
        optimiser.zero_grad()
        value = loss(weights) + _RIDGE * weights.square().sum()
        value.backward()
        return value

    optimiser.step(step)
    return weights.tolist()


class TrustExample(NamedTuple):
    """A question's shortlist."""

    candidates: list[str]
    signals: Signals
    scores: np.ndarray


def trust_example(answerer: Answerer, item: PerceivedQuestion) -> TrustExample:
    question, scene, proposals = item
    assert question.photo, "only a photo gets proposals"
    scored = answerer.score(question.text, scene, proposals)
    second = answerer.second_look(load_photo(question.photo), scored, shortlist(scored))
    concepts = scored.graphs.concepts
    scores = node_scores(concepts, question.answers)[second.nodes]
    candidates = [concepts.nodes[node] for node in second.nodes]
    return TrustExample(candidates, signals(scored, answerer.encoder, second), scores)


def calibrate(checkpoint: Checkpoint, knowledge: Knowledge, perceived: Sequence[PerceivedQuestion], model: str) -> None:
    """Fit the checkpoint's trust in `model`, on the questions that it has not learned from."""
    learned, answerer = set(checkpoint.trained_on), Answerer(knowledge, checkpoint, model=model)
    fresh = [item for item in perceived if item.proposals and item.question.uid not in learned]
    examples = [trust_example(answerer, item) for item in progress(fresh, "trust")]
    _, tables, scores = zip(*examples, strict=True)
    checkpoint.trust, checkpoint.calibrated_for = fit_trust(tables, scores), without_secrets(model)
    checkpoint.calibrated_on = knowledge.commonsense.name
    checkpoint.trained_on = sorted(learned | {item.question.uid for item in fresh})
    checkpoint.training["questions for trust and confidence"] = len(fresh)


def fit_trust(tables: Sequence[Signals], scores: Sequence[np.ndarray]) -> dict[str, float]:
    """For each question, its nodes' `signals`, and what each node would score."""
    rows = torch.from_numpy(np.concatenate([np.column_stack(list(table.values())) for table in tables]))
    owner = torch.arange(len(tables)).repeat_interleave(torch.tensor([len(own) for own in scores]))
    targets = Targets(torch.from_numpy(np.concatenate(scores)), owner, torch.zeros(len(tables), dtype=torch.bool))
    trust = dict(zip(tables[0], _minimise(lambda w: targets.losses(rows @ w).mean(), len(tables[0])), strict=True))

    blended = [blend(table, trust) for table in tables]
    named = [confidence_signals(*pair) for pair in zip(tables, blended, strict=True)]
    inputs = torch.tensor([list(own.values()) for own in named])
    earned = torch.tensor([own[probabilities.argmax()] for own, probabilities in zip(scores, blended, strict=True)])
    weights = _minimise(lambda w: binary_cross_entropy_with_logits(inputs @ w, earned), len(named[0]))
    return trust | dict(zip(named[0], weights, strict=True))
