"""Fitting `kvqa.decision.trust` on questions that are new to the vision model and to the reasoner."""

from collections.abc import Callable, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from kvqa.answerer import Answerer
from kvqa.commonsense import CommonSense
from kvqa.decision.trust import Signals, blend, confidence_signals, shortlist, signals
from kvqa.knowledge.base import Knowledge
from kvqa.models.addresses import without_secrets
from kvqa.perception.photos import load_photo
from kvqa.progress import progress
from kvqa.reasoning.checkpoint import Checkpoint
from kvqa.reasoning.targets import Targets
from kvqa.request import Perceived
from kvqa.training.examples import answer_scores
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


def trust_examples(reasoners: Sequence[CommonSense], item: PerceivedQuestion) -> list[TrustExample]:
    """One for each reasoner. They share their graph, and one second look at all their shortlists."""
    question, scene, proposals, lines = item
    assert question.photo, "only a photo gets proposals"
    request = Perceived(load_photo(question.photo), question.text, (), "", scene, proposals, lines)
    scored = [each.score(question.text, scene, proposals) for each in reasoners]
    shortlists = list(map(shortlist, scored))
    listed = list(dict.fromkeys(chain(*shortlists)))
    whole, examples = reasoners[0].second_look(request, scored[0].graphs, listed), []
    for own, answers in zip(scored, shortlists, strict=True):
        second = whole.about([*answers, *whole.answers[len(listed) :]])
        table = signals(own, reasoners[0].encoder, second)
        examples.append(TrustExample(second.answers, table, answer_scores(second.answers, question.answers)))
    return examples


def calibrate(
    checkpoints: Sequence[Checkpoint], knowledge: Knowledge, perceived: Sequence[PerceivedQuestion], model: str
) -> None:
    """Fit each checkpoint's trust in `model`, on the questions that none has learned from. They share a ranker."""
    learned, answerer = (
        set(chain(*(each.trained_on for each in checkpoints))),
        Answerer(knowledge, checkpoints[0], model=model),
    )
    reasoners = [answerer.using(reasoner=checkpoint).common_sense for checkpoint in checkpoints]
    fresh = [item for item in perceived if item.proposals and item.question.uid not in learned]
    found = [trust_examples(reasoners, item) for item in progress(fresh, "trust")]
    for checkpoint, examples in zip(checkpoints, zip(*found, strict=True), strict=True):
        _, tables, scores = zip(*examples, strict=True)
        checkpoint.trust, checkpoint.calibrated_for = fit_trust(tables, scores), without_secrets(model)
        checkpoint.calibrated_on = knowledge.commonsense.name
        checkpoint.trained_on = sorted({*checkpoint.trained_on, *(item.question.uid for item in fresh)})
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
