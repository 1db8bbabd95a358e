"""A closer reading of the facts that the ranker puts first, with the text encoder's vectors of their terms."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from kvqa.graphs.scene import SceneGraph, salience
from kvqa.models.encoders import text_encoder
from kvqa.text.relations import in_words
from kvqa.text.words import answer_key, content_words, holds_words, spoken

SHORTLIST = 64
"""How many facts are read again, each with one end as the answer."""
# Checkpoints depend on the next five.
_ENCODER_SIZE = 384
_HIDDEN = 64
_RANK = 16
_DETAILS = 2 * 11 + 4 + 1
"""Of each end, of the relation, and the cosine of the two ends."""
_RANKER_SHARE = 0.5
# The question's embedding has room to memorise the training questions.
_DROPOUT = 0.6


class Shortlist(NamedTuple):
    """K facts for one question, as the reranker reads them. In a batch, each part has a first dimension more."""

    question: Tensor
    """[E]."""
    relevance: Tensor
    """[K]: the ranker's log-probabilities."""
    signals: Tensor
    """[K, S]: the ranker's signals, then the details."""
    texts: Tensor
    """[3, K, E]: the relation, the answer, and the other end."""
    turned: Tensor
    """[K]: whether the tail is the answer."""


def _term_details(
    terms: Sequence[str], vectors: np.ndarray, question: str, scene: SceneGraph, asked: np.ndarray
) -> np.ndarray:
    """[len(terms), 11]: where each term's words occur in the scene and the question, and how near it is to them."""
    entities, caption = list(map(answer_key, scene.entities)), answer_key(scene.caption)
    # Without spaces, so that "hot dog" is "hotdog".
    listed = {key.replace(" ", ""): own for key, own in zip(entities[::-1], salience(len(entities))[::-1], strict=True)}
    names, occurrences = f" {' | '.join(entities)} |", []
    for term in terms:
        key = answer_key(term)
        own, is_asked = listed.get(key.replace(" ", ""), 0), holds_words(question, term)
        counts = np.log1p([names.count(f" {key} "), f" {caption} ".count(f" {key} ")])
        occurrences.append([own > 0, own, *counts, f" {key} |" in names, is_asked * (1 + key.count(" "))])
    seen = text_encoder()(scene.entities).astype(np.float32)
    to_asked, to_seen = vectors @ asked.T, -np.sort(-np.pad(vectors @ seen.T, [(0, 0), (0, 4)]), 1)
    nearness = [to_seen[:, 0], to_seen[:, 1:4].mean(1), to_seen.sum(1) / max(len(seen), 1)]
    return np.column_stack([occurrences, to_asked[:, 0], to_asked[:, 1:].max(1), *nearness])


def _relation_details(relations: Sequence[str], question: str, asked: np.ndarray) -> np.ndarray:
    """[len(relations), 4]: its cosine with the question and with its nearest word; the share of its words asked."""
    said, phrases = set(answer_key(question).split()), list(map(in_words, relations))
    cosines = text_encoder()(phrases).astype(np.float32) @ asked.T
    shares = [
        [np.mean([word in said for word in answer_key(text).split()] or 0) for text in texts]
        for texts in (map(spoken, relations), phrases)
    ]
    return np.column_stack([cosines[:, 0], cosines[:, 1:].max(1), *shares])


def shortlist_signals(
    question: str, scene: SceneGraph, signals: np.ndarray, facts: Sequence[tuple[str, str, str]]
) -> np.ndarray:
    """`Shortlist.signals`, from the ranker's, for facts that are each a relation, an answer and another end."""
    relations, answers, others = zip(*facts, strict=True)
    (names, relation), (terms, term) = (np.unique(each, return_inverse=True) for each in (relations, answers + others))
    vectors = text_encoder()([*terms.tolist(), question, *(content_words(question) or [question])]).astype(np.float32)
    asked, (answer, other) = vectors[len(terms) :], term.reshape(2, -1)
    of_terms = _term_details(terms.tolist(), vectors[: len(terms)], question, scene, asked)
    of_relations, alike = _relation_details(names.tolist(), question, asked), (vectors[answer] * vectors[other]).sum(1)
    return np.column_stack([signals, of_terms[answer], of_terms[other], of_relations[relation], alike]).astype("f4")


def shortlist_texts(facts: Sequence[tuple[str, str, str]]) -> list[str]:
    """What `Shortlist.texts` embeds, in its order."""
    relations, answers, others = zip(*facts, strict=True)
    return [*map(in_words, relations), *answers, *others]


class Reranker(nn.Module):
    """score = MLP(signals, their lead over the likely facts', relation, question, fits) + Σ fits + ½ relevance.

    A fit is a low-rank product of the question with the relation, the answer or the other end.
    """

    centre: Tensor
    spread: Tensor
    """Of the inputs, in training."""

    def __init__(self, signals: int) -> None:
        super().__init__()
        inputs = 2 * (signals + _DETAILS + 1)
        self.register_buffer("centre", torch.zeros(inputs))
        self.register_buffer("spread", torch.ones(inputs))
        self.signals, self.fits = nn.Linear(inputs, _HIDDEN), nn.Linear(3, _HIDDEN)
        self.question = nn.Sequential(nn.Dropout(_DROPOUT), nn.Linear(_ENCODER_SIZE, _HIDDEN + 3 * _RANK))
        self.relation = nn.Linear(_ENCODER_SIZE, 2 * (_HIDDEN + _RANK))
        self.answer, self.other = (nn.Linear(_ENCODER_SIZE, _RANK) for _ in range(2))
        self.hidden, self.score = nn.Linear(_HIDDEN, _HIDDEN), nn.Linear(_HIDDEN, 1)

    @staticmethod
    def inputs(relevance: Tensor, signals: Tensor) -> Tensor:
        """[B, K], [B, K, S] to [B, K, 2S + 2]."""
        own = torch.cat([signals, relevance.clamp(min=-20)[..., None]], 2)
        return torch.cat([own, own - (relevance / 2).softmax(1)[:, None] @ own], 2)

    def forward(self, facts: Shortlist) -> Tensor:
        """[B, K]."""
        relation, answer, other = facts.texts.unbind(1)
        asked, wanted = self.question(facts.question)[:, None].split([_HIDDEN, 3 * _RANK], 2)
        to_tail, to_head = self.relation(relation).chunk(2, 2)
        stated, offered = torch.where(facts.turned[..., None], to_tail, to_head).split([_HIDDEN, _RANK], 2)
        fits = (torch.cat([offered, self.answer(answer), self.other(other)], 2) * wanted).unflatten(2, (3, -1)).sum(3)
        inputs = (self.inputs(facts.relevance, facts.signals) - self.centre) / self.spread
        state = (self.signals(inputs) + asked + stated + self.fits(fits)).relu()
        return self.score(state + self.hidden(state).relu())[..., 0] + fits.sum(2) + _RANKER_SHARE * facts.relevance
