"""Training the reranker, on the shortlists of a ranker that never saw their questions."""

from collections.abc import Sequence
from typing import NamedTuple, cast

import numpy as np
import torch
from torch import Tensor

from kvqa.datasets import Question
from kvqa.knowledge.graph import Edges
from kvqa.models.encoders import text_encoder
from kvqa.retrieval.concepts import ConceptBuilder
from kvqa.retrieval.ranker import FactRanker
from kvqa.retrieval.reranker import SHORTLIST, Reranker, Shortlist, shortlist_texts
from kvqa.retrieval.topic import Topic
from kvqa.training.ranker import Steps, fact_scores, fit_to_right_facts

# The decay is strong, as a few thousand questions are soon learned by heart.
_SCHEDULE = Steps(1000, 32, 3e-3, 2.0)
# The inputs are scaled to a standard deviation of a third, and those that hardly vary to less.
_SPREADS, _LEAST_SPREAD = 3, 0.05


class RerankingExample(NamedTuple):
    """The parts of a `Shortlist`, padded to SHORTLIST facts, and what each fact is worth."""

    question: str
    relevance: np.ndarray
    signals: np.ndarray
    texts: list[str]
    turned: np.ndarray
    scores: np.ndarray


def reranking_example(
    builder: ConceptBuilder, topic: Topic, edges: Edges, question: Question
) -> RerankingExample | None:
    """None if no right fact is on the shortlist."""
    if not (scores := fact_scores(builder.graph, edges, question)).any():
        return None
    ranked, (places, facts, signals) = builder.ranking.shortlist(topic, edges)
    if not scores[places].any():
        return None
    padding = 0, SHORTLIST - len(places)
    rows = np.pad(np.arange(len(places)), padding)
    return RerankingExample(
        question.text,
        np.pad(ranked.relevance.ravel()[places], padding, constant_values=-1e4),
        signals[rows].astype(np.float16),
        shortlist_texts([facts[row] for row in rows]),
        places[rows] >= len(edges),
        np.pad(scores[places], padding),
    )


def fit_reranker(ranker: FactRanker, number: int, examples: Sequence[RerankingExample]) -> None:
    """Train one member's reranker in place."""
    if not examples:
        return
    reranker, names = cast(Reranker, ranker.rerankers[number]), dict[str, int]()
    texts = torch.tensor([[names.setdefault(text, len(names)) for text in each.texts] for each in examples])
    vectors, questions = (
        torch.from_numpy(text_encoder()(own)).float() for own in (list(names), [each.question for each in examples])
    )
    relevance, signals, turned, scores = (
        torch.from_numpy(np.array([getattr(each, part) for each in examples]))
        for part in ("relevance", "signals", "turned", "scores")
    )
    spread, reranker.centre = torch.std_mean(reranker.inputs(relevance, signals.float()), (0, 1))
    reranker.spread = _SPREADS * (spread + _LEAST_SPREAD)

    def logits(rows: Tensor) -> Tensor:
        embedded = vectors.index_select(0, texts[rows].flatten()).view(len(rows), 3, SHORTLIST, -1)
        return reranker(Shortlist(questions[rows], relevance[rows], signals[rows].float(), embedded, turned[rows]))

    fit_to_right_facts(reranker, logits, scores, _SCHEDULE)
