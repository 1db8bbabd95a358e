"""Fitting `kvqa.decision.trust` on questions that are new to the vision model and to the reasoner."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits
from tqdm import tqdm

from kvqa.decision.judge import Judge
from kvqa.decision.trust import CONFIDENCE, SIGNALS, blend, confidence_signals, shortlist, signals
from kvqa.knowledge.base import Knowledge
from kvqa.models.addresses import without_secrets
from kvqa.perception.observer import Eyes
from kvqa.perception.photos import load_photo
from kvqa.reasoning.checkpoint import Checkpoint
from kvqa.reasoning.targets import Targets
from kvqa.training.examples import node_scores
from kvqa.training.lessons import Lesson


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


class TrustExample(NamedTuple):
    """A question's shortlist."""

    candidates: list[str]
    signals: np.ndarray
    scores: np.ndarray


def trust_example(judge: Judge, lesson: Lesson) -> TrustExample:
    question, scene, proposals = lesson
    assert question.photo, "only a photo gets proposals"
    scored = judge.score_open(question.text, scene, proposals)
    second = judge.look_again(load_photo(question.photo), scored, shortlist(scored))
    concepts = scored.graphs.concepts
    scores = node_scores(concepts, question.answers)[second.nodes]
    return TrustExample([concepts.nodes[node] for node in second.nodes], signals(scored, judge.encoder, second), scores)


def calibrate(checkpoint: Checkpoint, knowledge: Knowledge, lessons: Sequence[Lesson], model: str) -> None:
    """Fit the checkpoint's trust in `model`, on the lessons that it has not learned from."""
    learned, judge = set(checkpoint.trained_on), Judge(checkpoint, knowledge, Eyes(model))
    fresh = [lesson for lesson in lessons if lesson.proposals and lesson.question.uid not in learned]
    examples = [trust_example(judge, lesson) for lesson in tqdm(fresh, "trust", mininterval=5)]
    _, tables, scores = zip(*examples, strict=True)
    checkpoint.trust, checkpoint.calibrated_for = fit_trust(tables, scores), without_secrets(model)
    checkpoint.trained_on = sorted(learned | {lesson.question.uid for lesson in fresh})
    checkpoint.training["questions for trust and confidence"] = len(fresh)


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
