"""Which concepts tend to be answers: a prior learned from training answers.

A scene's entities have thousands of neighbours, and the choice among them caps the method. This small network ranks
the answers seen in training from the question and the scene; pruning keeps its best, and its score is a feature.
"""

from collections.abc import Sequence
from itertools import pairwise
from math import log

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import normalize

from kvqa.graphs.scene import SceneGraph
from kvqa.models.encoders import TextEncoder
from kvqa.text.words import answer_key, content_words, words

# Captions name fewer, and a detector's later labels are its least sure.
MOST_ENTITIES = 20
_MOST_MENTIONS = 40
UNLEARNED = -60.0
"""A member's bias for an answer that only other members learned."""
# Checkpoints depend on the next four.
# Of an answer's key. The keys of some 5,000 answers are half of the prior's size.
_WIDTH = 128
# Of the layer that makes the query: the other half.
_HIDDEN = 448
# Of the attention to entities, which has only twenty to choose from.
_ATTENTION_RANK = 64
# An entity's weight has halved after this many, as the main things come first.
_HALF_WEIGHT = 4
# The prior has more weights than training questions, so its inputs are dropped out.
_INPUT_DROPOUT = 0.2
# And so is its hidden layer.
_HIDDEN_DROPOUT = 0.3
# Subtracted from a padding row's logit. It is finite, since a scene may have no entity at all.
_PADDING_PENALTY = 30


def prior_input(encoder: TextEncoder, question: str, scene: SceneGraph) -> np.ndarray:
    """[2 + MOST_ENTITIES, E]: the question, the mean of its content words, the first entities, then zeros."""
    asked, entities = content_words(question), scene.entities[:MOST_ENTITIES]
    vectors = encoder([question, *entities, *asked])
    rows = np.zeros((2 + MOST_ENTITIES, encoder.size), np.float16)
    total = vectors[1 + len(entities) :].sum(0, dtype=np.float32)
    rows[0], rows[1] = vectors[0], total / max(np.linalg.norm(total), 1e-6)
    rows[2 : 2 + len(entities)] = vectors[1 : 1 + len(entities)]
    return rows


class Member(nn.Module):
    """Reads the question, the scene's mean, and the entities that the question attends to; scores A answers.

    It also decides how much it counts, for this question, that an answer is in the scene or in the question itself.
    """

    def __init__(self, size: int, answers: int) -> None:
        super().__init__()
        self.drop = nn.Dropout(_INPUT_DROPOUT)
        self.attend = nn.Sequential(nn.Linear(2 * size, _ATTENTION_RANK), nn.Linear(_ATTENTION_RANK, size, bias=False))
        self.query = nn.Sequential(
            nn.Linear(4 * size, _HIDDEN), nn.GELU(), nn.Dropout(_HIDDEN_DROPOUT), nn.Linear(_HIDDEN, _WIDTH)
        )
        self.copy = nn.Parameter(torch.zeros(_HIDDEN + 1, 2))
        self.keys = nn.Parameter(torch.zeros(answers, _WIDTH))
        self.bias = nn.Parameter(torch.zeros(answers))

    def forward(self, inputs: Tensor, mentions: Tensor, keys: Tensor | None = None) -> Tensor:
        """Gives log-probabilities, [B, A].

        inputs: [B, 2 + MOST_ENTITIES, E]; mentions: [B, 2, _MOST_MENTIONS]; keys: [A, width], in training.
        """
        scale = inputs.shape[2] ** 0.5
        question, entities = self.drop(inputs[:, :2].flatten(1) * scale), inputs[:, 2:]
        early = -torch.log1p(torch.arange(MOST_ENTITIES, device=inputs.device) / _HALF_WEIGHT)
        early = early - _PADDING_PENALTY * (entities[..., 0] == 0)
        asked = (self.attend(question)[:, None] @ entities.mT)[:, 0]
        scene = normalize(torch.stack([early, early + asked], 1).softmax(-1) @ entities, dim=-1).flatten(1)
        widen, activate, drop, narrow = self.query
        hidden = drop(activate(widen(torch.cat([question, self.drop(scene * scale)], 1))))
        logits = (narrow(hidden) @ (self.keys if keys is None else keys).T + self.bias).float()
        gains = (hidden @ self.copy[:-1] + self.copy[-1]).float()[..., None] * (mentions >= 0)
        return logits.scatter_add(1, mentions.clamp(min=0).flatten(1), gains.flatten(1)).log_softmax(-1)


class AnswerPrior(nn.Module):
    """The mean of its members' probabilities."""

    def __init__(self, answers: Sequence[str], size: int, members: int = 1) -> None:
        super().__init__()
        self.answers, self.size = list(answers), size
        self.index = {answer_key(answer): number for number, answer in enumerate(answers)}
        self.members = nn.ModuleList(Member(size, len(answers)) for _ in range(members))

    @torch.no_grad()
    def member(self, number: int) -> "AnswerPrior":
        """One member as a prior of its own, over the answers that it learned."""
        state = self.members[number].state_dict()
        known = (state["bias"] > UNLEARNED).nonzero()[:, 0]
        alone = AnswerPrior([self.answers[at] for at in known.tolist()], self.size)
        alone.members[0].load_state_dict(state | {name: state[name][known] for name in ("keys", "bias")})
        return alone.eval()

    def mentions(self, question: str, scene: SceneGraph) -> np.ndarray:
        """[2, _MOST_MENTIONS]: the answers among the scene's entities, and among the question's words; then -1."""
        entities, asked = scene.entities[:MOST_ENTITIES], words(question)
        seen = [text for entity in entities for text in (entity, *words(entity))]
        rows = np.full((2, _MOST_MENTIONS), -1)
        for row, texts in zip(rows, (seen, [*asked, *map(" ".join, pairwise(asked))]), strict=True):
            known = [self.index[key] for key in dict.fromkeys(map(answer_key, texts)) if key in self.index]
            row[: len(known)] = known[:_MOST_MENTIONS]
        return rows

    @torch.no_grad()
    def rank(self, encoder: TextEncoder, question: str, scene: SceneGraph) -> np.ndarray:
        """[A]: the answers' log-probabilities."""
        if not self.answers:
            return np.zeros(0, np.float32)
        inputs = torch.from_numpy(prior_input(encoder, question, scene))[None].float()
        mentions = torch.from_numpy(self.mentions(question, scene))[None]
        found = torch.cat([member(inputs, mentions) for member in self.members])
        return (found.logsumexp(0) - log(len(self.members))).numpy()
