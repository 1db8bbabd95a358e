"""Training the fact ranker: a fact is right if it is the question's own, or else if one of its ends is the answer."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, cast

import numpy as np
import torch
from torch import Tensor, nn

from kvqa.datasets import Question
from kvqa.datasets.matching import cites_gold
from kvqa.knowledge.graph import Edges, Graph
from kvqa.models.encoders import text_encoder
from kvqa.retrieval.concepts import ConceptBuilder
from kvqa.retrieval.pieces import VOCABULARY, word_pieces
from kvqa.retrieval.ranker import FactRanker, Member, TermSignal
from kvqa.retrieval.topic import QUESTION_PIECES, Topic
from kvqa.text.words import answer_key, spoken

# Of a question's thousands of facts, this many are kept for training, and at most a sixth of them are right.
_SAMPLED = 192
# Any fact may be drawn, but one that ties a likely answer to the question or the scene far more often.
_LEAST_APPEAL = 0.05
# A small set gets fewer updates than its schedule says.
_MOST_EPOCHS, _LEAST_UPDATES = 30, 50


class Steps(NamedTuple):
    updates: int
    batch: int
    learning_rate: float
    weight_decay: float


_SCHEDULE = Steps(500, 64, 2e-2, 0.1)


class RankingExample(NamedTuple):
    question: str
    signals: np.ndarray
    """[_SAMPLED, SIGNALS]."""
    relations: list[str]
    turned: np.ndarray
    """Whether the tail would be the answer."""
    offsets: np.ndarray
    """The logarithm of the number of facts that each one stands for."""
    scores: np.ndarray


def piece_rarity(questions: Sequence[str]) -> torch.Tensor:
    """See `FactRanker.rarity`."""
    pieces = word_pieces().of(questions, QUESTION_PIECES)
    counts = np.bincount(pieces.ravel(), minlength=VOCABULARY)
    return torch.from_numpy(1 - np.log1p(counts) / np.log(len(questions) + 2)).float().clamp(min=0)


def fact_scores(graph: Graph, edges: Edges, question: Question) -> np.ndarray:
    """[2M]: what each fact is worth, with its head and then its tail as the answer."""
    ends, scores = np.concatenate([edges.head, edges.tail]), np.zeros(2 * len(edges), np.float32)
    for answer, score in sorted(question.answers.items(), key=lambda item: item[1]):
        scores[np.isin(ends, graph.find([answer, answer_key(answer)]))] = score
    if question.facts:
        for at in np.flatnonzero(scores):
            if not cites_gold(question, graph.facts([edges.ref[at % len(edges)]])):
                scores[at] *= -1
    return np.maximum(scores, 0) if (scores > 0).any() else -scores


def ranking_example(
    builder: ConceptBuilder, topic: Topic, edges: Edges, question: Question, random: np.random.Generator
) -> RankingExample | None:
    """None if no fact reaches the answer."""
    scores = fact_scores(graph := builder.graph, edges, question)
    if not scores.any():
        return None
    signals = topic.signals(edges)
    right, wrong = random.permutation(np.flatnonzero(scores))[: _SAMPLED // 6], np.flatnonzero(scores == 0)
    answer, other = signals[wrong, : len(TermSignal)], signals[wrong, len(TermSignal) :]
    appeal = (_LEAST_APPEAL + answer[:, TermSignal.PRIOR] + answer[:, TermSignal.SEEN]) * (
        _LEAST_APPEAL + other[:, TermSignal.COVERS] + other[:, TermSignal.SEEN] / 4
    )
    chances = np.minimum(appeal / appeal.sum() * (_SAMPLED - len(right)), 1)
    drawn = random.random(len(wrong)) < chances
    kept = np.concatenate([right, wrong[drawn]])[:_SAMPLED]
    offsets = np.concatenate([np.zeros(len(right)), -np.log(chances[drawn])])[:_SAMPLED]
    padding = 0, _SAMPLED - len(kept)
    places = np.pad(kept, padding)
    return RankingExample(
        question.text,
        signals[places].astype(np.float16),
        [graph.relations[number] for number in edges.relation[places % len(edges)].tolist()],
        places >= len(edges),
        np.pad(offsets, padding, constant_values=-1e4).astype(np.float32),
        np.pad(scores[kept], padding),
    )


def fit_ranker(ranker: FactRanker, number: int, examples: Sequence[RankingExample]) -> None:
    """Train one member in place, to give the right facts together as much probability as it can."""
    if not examples:
        return
    member, names = cast(Member, ranker.members[number]), dict[str, int]()
    numbers = [[names.setdefault(name, len(names)) for name in each.relations] for each in examples]
    relation = 2 * torch.tensor(numbers) + torch.from_numpy(np.array([each.turned for each in examples]))
    relations, questions = (
        torch.from_numpy(text_encoder()(texts)).float()
        for texts in (list(map(spoken, names)), [each.question for each in examples])
    )
    signals, offsets, scores = (
        torch.from_numpy(np.array([getattr(each, part) for each in examples]))
        for part in ("signals", "offsets", "scores")
    )

    def logits(rows: Tensor) -> Tensor:
        return member(signals[rows].float(), relation[rows], relations, questions[rows]) + offsets[rows]

    fit_to_right_facts(member, logits, scores, _SCHEDULE)


def fit_to_right_facts(model: nn.Module, logits: Callable[[Tensor], Tensor], scores: Tensor, schedule: Steps) -> None:
    """`logits` gives [B, K] for some rows of `scores`, which is [Q, K]."""
    optimiser = torch.optim.AdamW(model.parameters(), weight_decay=schedule.weight_decay, fused=True)
    updates = min(schedule.updates, max(_MOST_EPOCHS * len(scores) // schedule.batch, _LEAST_UPDATES))
    rates = torch.optim.lr_scheduler.OneCycleLR(optimiser, schedule.learning_rate, updates, pct_start=0.1)
    model.train()
    for rows in torch.randint(len(scores), (updates, schedule.batch)):
        worth = scores[rows].amax(1)
        right = (logits(rows).log_softmax(1) + (scores[rows] / worth[:, None] + 1e-30).log()).logsumexp(1)
        optimiser.zero_grad()
        (-worth * right).mean().backward()
        optimiser.step()
        rates.step()
    model.eval()
