"""Which facts lead to the answer: a small network, learned from training questions.

It scores a fact twice, with each of its ends as the answer. Relations enter as embeddings of their names and terms
as `TermSignal`s, so it reads any graph.
"""

from enum import IntEnum, auto

import numpy as np
import torch
from torch import Tensor, nn

from kvqa.retrieval.pieces import VOCABULARY
from kvqa.retrieval.reranker import Reranker, Shortlist


class TermSignal(IntEnum):
    """What is known of one end of a fact. Each lies between 0 and about 1."""

    SEEN = 0
    NAMED = auto()
    PRIOR = auto()
    DEGREE = auto()
    LENGTH = auto()
    ASKED = auto()
    """How near in meaning its pieces are to the question's."""
    ASKED_EXACTLY = auto()
    COVERS = auto()
    """How near the question's pieces are to its own, the rarer counting more."""
    COVERS_EXACTLY = auto()
    LIKE_SCENE = auto()
    """How near its pieces are to the scene's, the main things counting more."""
    HOLDS_SEEN = auto()
    """The same for its nearest piece."""
    TIES_TO_SCENE = auto()
    """How many facts tie it to what is seen."""
    BEST_TIE_TO_SCENE = auto()
    BEST_TIE_TO_QUESTION = auto()


SIGNALS = 2 * len(TermSignal) + 1
"""Of a fact: those of the end that would be the answer, those of the other end, and the logarithm of its weight."""
# Checkpoints depend on the next three.
_ENCODER_SIZE = 384
_HIDDEN = 48
_RANK = 16
# The question's embedding has room to memorise the training questions.
_DROPOUT = 0.3


class Member(nn.Module):
    """score = v · ReLU(W signals + r + W′ question + u fit) + fit, where fit = Uᵀr · Vᵀquestion."""

    def __init__(self) -> None:
        super().__init__()
        self.signals = nn.Linear(SIGNALS, _HIDDEN)
        self.question = nn.Sequential(nn.Dropout(_DROPOUT), nn.Linear(_ENCODER_SIZE, _HIDDEN + _RANK))
        self.relation = nn.Linear(_ENCODER_SIZE, 2 * (_HIDDEN + _RANK))
        self.fit = nn.Parameter(torch.zeros(_HIDDEN))
        self.score = nn.Linear(_HIDDEN, 1, bias=False)

    def forward(self, signals: Tensor, relation: Tensor, relations: Tensor, question: Tensor) -> Tensor:
        """signals: [B, M, SIGNALS]; relations: [R, E]; question: [B, E]. Gives [B, M].

        relation, [B, M], is 2r for a fact of relation r whose head would be the answer, and 2r + 1 for its tail.
        """
        asked, wanted = self.question(question).split([_HIDDEN, _RANK], 1)
        stated, offered = self.relation(relations).view(-1, _HIDDEN + _RANK).split([_HIDDEN, _RANK], 1)
        fit = wanted @ offered.T
        context = (stated + asked[:, None] + fit[..., None] * self.fit).flatten(0, 1)
        rows = (relation + len(stated) * torch.arange(len(relation))[:, None]).flatten()
        hidden = self.signals(signals) + context.index_select(0, rows).view(*relation.shape, _HIDDEN)
        return self.score(hidden.relu())[..., 0] + fit.gather(1, relation)


class FactRanker(nn.Module):
    """The mean of its members' scores. Each member has a reranker."""

    rarity: Tensor
    """[VOCABULARY]: each word piece's inverse frequency in the training questions, from 0 to 1."""

    def __init__(self, members: int = 1) -> None:
        super().__init__()
        self.members = nn.ModuleList(Member() for _ in range(members))
        self.rerankers = nn.ModuleList(Reranker(SIGNALS) for _ in range(members))
        self.register_buffer("rarity", torch.ones(VOCABULARY))

    def member(self, number: int) -> "FactRanker":
        alone = FactRanker(0)
        alone.members.append(self.members[number])
        alone.rerankers.append(self.rerankers[number])
        alone.rarity = self.rarity
        return alone

    @torch.no_grad()
    def rank(
        self, signals: np.ndarray, relation: np.ndarray, relations: np.ndarray, question: np.ndarray
    ) -> np.ndarray:
        """[M]: for one question, the log-probability that each fact, so turned, is the one that leads to the answer."""
        inputs = list(map(torch.from_numpy, (signals[None], relation[None], relations, question[None])))
        return torch.cat([member(*inputs) for member in self.members]).mean(0).log_softmax(0).numpy()

    @torch.no_grad()
    def rerank(self, facts: Shortlist) -> np.ndarray:
        """[K]: the same among the facts of one shortlist."""
        batch = Shortlist(*(part[None] for part in facts))
        return torch.cat([reranker(batch) for reranker in self.rerankers]).mean(0).log_softmax(0).numpy()
