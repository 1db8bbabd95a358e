"""Training the answer prior."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import cast

import numpy as np
import torch
from torch import Tensor, nn

from kvqa.graphs.scene import SceneGraph
from kvqa.models.devices import device, training_precision
from kvqa.models.encoders import TextEncoder
from kvqa.retrieval.prior import MOST_ENTITIES, UNLEARNED, AnswerPrior, Member
from kvqa.text.slurs import is_slur
from kvqa.text.words import ARTICLES, answer_key
from kvqa.training.perceived import PerceivedQuestion

# For each member. It bounds a checkpoint's size, and rarer answers can still come from the graph.
_MOST_ANSWERS = 4000
# The summed score that an answer needs: more than one question can give it.
_LEAST_WEIGHT = 1.5
# Up to this share of a scene's entities is hidden, since captions list fewer than detectors.
_MOST_HIDDEN = 0.8
# How often all are hidden, so that the prior also learns from the question alone.
_ALL_HIDDEN = 0.15
# An answer's own part of its key is scaled down, so that its text decides until it has been seen often.
_OWN_KEY = 0.3
# The gain of the first projection of the answers' texts, so that their keys differ from the start.
_PROJECTION_GAIN = 1.5
# The network is small, and a large batch keeps the processor busy.
_BATCH = 384
# Enough for the 25,000 questions of the shipped prior.
_EPOCHS = 20
# A small set gets more epochs, until it has had about this many steps.
_LEAST_STEPS = 250
# But no more than this, or it is learned by heart.
_MOST_EPOCHS = 60
# The peak of the one-cycle schedule.
_LEARNING_RATE = 3e-3
# The share of the steps that lead up to the peak.
_WARM_UP = 0.15
# Strong, as there are more weights than questions.
_WEIGHT_DECAY = 1.0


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
    """Hide some entities, or all."""
    draws = torch.rand(len(inputs), 2 + MOST_ENTITIES, 1, device=inputs.device)
    kept = (draws > _MOST_HIDDEN * draws[:, :1]) & (draws[:, 1:2] > _ALL_HIDDEN)
    kept[:, :2] = True
    return inputs * kept


def fit_member(inputs: np.ndarray, perceived: Sequence[PerceivedQuestion], encoder: TextEncoder) -> AnswerPrior:
    """An answer's key is a projection of its text plus a part of its own, so that rare answers learn from like ones."""
    labels = [each.question.answers for each in perceived]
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
    # A scene without triples is a list that no model made, and says nothing of how often the answer is in sight.
    seen = [(each.question.text, each.scene if each.scene.triples else SceneGraph()) for each in perceived]
    mentions = torch.from_numpy(np.array([prior.mentions(*each) for each in seen])).to(device())
    texts = torch.from_numpy(encoder(prior.answers)).float().to(device())
    project = nn.Linear(encoder.size, member.keys.shape[1], bias=False).to(device())
    nn.init.orthogonal_(project.weight, _PROJECTION_GAIN)
    optimiser = torch.optim.AdamW([*prior.parameters(), *project.parameters()], weight_decay=_WEIGHT_DECAY, fused=True)
    epochs = max(_EPOCHS, min(_MOST_EPOCHS, _LEAST_STEPS * _BATCH // len(labels)))
    steps = epochs * -(-len(labels) // _BATCH)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, _LEARNING_RATE, total_steps=steps, pct_start=_WARM_UP)
    for _ in range(epochs):
        for rows in torch.randperm(len(labels)).split(_BATCH):
            with training_precision():
                predicted = member(
                    _thinned(examples[rows].float()), mentions[rows], project(texts) + _OWN_KEY * member.keys
                )
            wanted = targets[rows].float()
            loss = -(wanted / wanted.sum(1, keepdim=True).clamp(min=1) * predicted).sum(1).mean()
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
            schedule.step()
    member.keys.data = (project(texts) + _OWN_KEY * member.keys).detach()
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
