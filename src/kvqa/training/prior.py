"""Training the answer prior."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import cast

import numpy as np
import torch
from torch import Tensor, nn

from kvqa.models.devices import device, training_precision
from kvqa.models.encoders import TextEncoder
from kvqa.retrieval.prior import MOST_ENTITIES, UNLEARNED, AnswerPrior, Member
from kvqa.text.slurs import is_slur
from kvqa.text.words import ARTICLES, answer_key

_MOST_ANSWERS, _LEAST_WEIGHT, _BATCH = 4000, 1.5, 384


def vocabulary(labels: Sequence[Mapping[str, float]]) -> list[str]:
    """The answers of more than one question, each in its usual spelling."""
    spellings: dict[str, Counter[str]] = defaultdict(Counter)
    for answers in labels:
        for answer, score in answers.items():
            spellings[answer_key(answer)][" ".join(w for w in answer.lower().split() if w not in ARTICLES)] += score  # type: ignore[assignment]
    ranked = sorted(spellings.values(), key=lambda counts: -counts.total())[:_MOST_ANSWERS]
    usual = [counts.most_common(1)[0][0] for counts in ranked if counts.total() >= _LEAST_WEIGHT]
    return [answer for answer in usual if answer and not is_slur(answer)]


def _thinned(inputs: Tensor) -> Tensor:
    """Hide some entities, or all: captions list fewer than detectors, and a prior that expects all overfits."""
    draws = torch.rand(len(inputs), 2 + MOST_ENTITIES, 1, device=inputs.device)
    kept = (draws > 0.8 * draws[:, :1]) & (draws[:, 1:2] > 0.15)
    kept[:, :2] = True
    return inputs * kept


def fit_member(
    inputs: np.ndarray, labels: Sequence[Mapping[str, float]], encoder: TextEncoder, epochs: int = 20
) -> AnswerPrior:
    """An answer's key is a projection of its text plus a part of its own, so that rare answers learn from like ones."""
    prior = AnswerPrior(vocabulary(labels), encoder.size).to(device())
    member = cast(Member, prior.members[0])
    targets = torch.zeros(len(labels), len(prior.answers), dtype=torch.bfloat16)
    scores = {
        (row, prior.index[answer_key(answer)]): score
        for row, answers in enumerate(labels)
        for answer, score in sorted(answers.items(), key=lambda item: item[1])
        if answer_key(answer) in prior.index
    }
    if not scores:
        return prior.cpu().eval()
    targets[tuple(torch.tensor(list(scores)).T)] = torch.tensor(list(scores.values()), dtype=targets.dtype)
    examples, targets = torch.from_numpy(inputs).to(device()), targets.to(device())
    texts = torch.from_numpy(encoder(prior.answers)).float().to(device())
    project = nn.Linear(encoder.size, member.keys.shape[1], bias=False).to(device())
    nn.init.orthogonal_(project.weight, 1.5)
    optimiser = torch.optim.AdamW([*prior.parameters(), *project.parameters()], weight_decay=1.0, fused=True)
    epochs = max(epochs, min(60, 250 * _BATCH // len(labels)))  # A small set needs more passes.
    steps = epochs * -(-len(labels) // _BATCH)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 3e-3, total_steps=max(steps, 20), pct_start=0.15)
    for _ in range(epochs):
        for rows in torch.randperm(len(labels)).split(_BATCH):
            with training_precision():
                predicted = member(_thinned(examples[rows].float()), project(texts) + 0.3 * member.keys)
            wanted = targets[rows].float()
            loss = -(wanted / wanted.sum(1, keepdim=True).clamp(min=1) * predicted).sum(1).mean()
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
            schedule.step()
    member.keys.data = (project(texts) + 0.3 * member.keys).detach()
    return prior.cpu().eval()


@torch.no_grad()
def join_members(priors: Sequence[AnswerPrior], size: int) -> AnswerPrior:
    """One prior over all their answers. A member gives no probability to an answer that it never learned."""
    answers = {key: prior.answers[number] for prior in priors for key, number in prior.index.items()}
    joined = AnswerPrior(list(answers.values()), size, len(priors))
    for prior, member in zip(priors, cast(list[Member], joined.members), strict=True):
        state, rows = prior.members[0].state_dict(), [joined.index[key] for key in prior.index]
        member.bias.fill_(UNLEARNED)
        member.keys[rows], member.bias[rows] = state.pop("keys"), state.pop("bias")
        member.load_state_dict(state, strict=False)
    return joined.eval()
