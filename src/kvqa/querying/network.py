"""The question reader's network: one encoder for questions and headings, and a small head for each part of a query.

A question and a heading are encoded apart, so a table's headings are encoded once. They meet in `Matcher`.
Only whether a question asks a flag straight or the other way round is read from the two encoded together.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import torch
from tokenizers import Encoding
from torch import Tensor, nn
from torch.nn.functional import normalize

from kvqa.models.mpnet import SIZE, Mpnet, filled, padded
from kvqa.querying.vocabulary import Comparator, Content, Heading, Operation, Reach, Source, Tag
from kvqa.text.abbreviations import spelt_out
from kvqa.text.words import content_words, lemma

# Enough for a few sentences. The end of a longer text is kept, as that is where the question usually stands.
_QUESTION_TOKENS = 96
# A header and the beginning of a sample cell.
_HEADING_TOKENS = 20
_HIDDEN = 128
_KINDS = len(Reach) * len(Content)
_COMPARATORS = {
    Content.FLAG: {Comparator.YES, Comparator.NO},
    Content.TEXT: set(Comparator) - {Comparator.PAST, Comparator.FUTURE},
    Content.NUMBER: set(Comparator) - {Comparator.YES, Comparator.NO},
    Content.DATE: set(Comparator) - {Comparator.YES, Comparator.NO},
    Content.ROWS: set(Comparator),
}


class Questions(NamedTuple):
    """Q questions of at most L tokens, and the logits of what can be told without a table."""

    texts: Sequence[str]
    states: Tensor  # [Q, L, SIZE]
    mask: Tensor  # [Q, L]
    source: Tensor  # [Q, len(Source)]
    operation: Tensor  # [Q, len(Operation)]
    tags: Tensor  # [Q, L, len(Tag)]
    of_all: Tensor  # [Q] about all things, not one
    negated: Tensor  # [Q] asks for what is not so
    two_parts: Tensor  # [Q]


class Matches(NamedTuple):
    """Logits for Q questions against C headings."""

    target: Tensor  # [Q, C + 1] the column asked for or tested; last, none of them
    operation: Tensor  # [Q, C + 1, len(Operation)] given the target
    filter: Tensor  # [Q, C + 2] the column that picks rows; then one that the table lacks; last, no filter
    comparator: Tensor  # [Q, C, len(Comparator)] given the column tested or filtered on, unless it is a flag


class Headings(NamedTuple):
    """C headings of at most M tokens, beside Q questions."""

    states: Tensor  # [C, M, SIZE]
    mask: Tensor  # [C, M]
    means: Tensor  # [C, SIZE]
    kinds: Tensor  # [C] reach and content, as one number
    shared: Tensor  # [Q, C, 4] see `_shared_words`


@lru_cache(10_000)
def _stems(text: str) -> frozenset[str]:
    """Five letters are enough to tie "inspected" to "inspection". "Colour" is "color"."""
    return frozenset(
        lemma(word).replace("our", "or")[:5]
        for word in content_words(spelt_out(text).replace("-", " "))
        if word.isalpha()
    )


def header_share(question: str, heading: Heading) -> float:
    """The share of the header's words that the question has."""
    header = _stems(heading.header.partition("(")[0])
    return len(_stems(question) & header) / max(len(header), 1)


def _shared_words(question: str, heading: Heading) -> list[float]:
    """`header_share`, whether it is whole, and whether the question has any word of the way there or of the sample."""
    asked, share = _stems(question), header_share(question, heading)
    return [share, share == 1, bool(asked & _stems(heading.through)), bool(asked & _stems(heading.sample))]


def perceptron(inputs: int, outputs: int) -> nn.Module:
    return nn.Sequential(nn.Dropout(0.1), nn.Linear(inputs, _HIDDEN), nn.GELU(), nn.Linear(_HIDDEN, outputs))


class Pool(nn.Module):
    """A weighted mean of tokens, scaled so that its coordinates are about 1. Untrained, it is the plain mean."""

    def __init__(self) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.zeros(SIZE))

    def forward(self, states: Tensor, mask: Tensor) -> Tensor:
        shares = (4 * states @ self.weight).masked_fill(~mask, -1e4).softmax(1)
        return normalize((shares[..., None] * states).sum(1), dim=-1) * SIZE**0.5


class Matcher(nn.Module):
    """Scores each pair of a question and a heading: the cosine that the encoder was pretrained for, and a correction.

    The correction also sees how well each word of the heading is met by some word of the question. A word left
    unmet ("depth", when width is asked for) is the mark of a near miss.
    """

    def __init__(self, absences: int) -> None:
        super().__init__()
        self.pool = Pool()
        self.scale = nn.Parameter(torch.tensor(20.0))
        self.project = nn.Linear(SIZE, _HIDDEN)
        self.importance = nn.Linear(SIZE, 1)
        self.coverage = nn.Parameter(torch.tensor([3.0, 0.0, 1.0, 1.0, 0.3, 0.7]))
        self.kind = nn.Linear(SIZE, _KINDS)
        self.correction = perceptron(2 * _HIDDEN, 1)
        self.absent = nn.Linear(SIZE, absences)
        nn.init.constant_(self.absent.bias, 7.0)
        for layer in (self.kind, self.absent, self.importance):
            nn.init.zeros_(layer.weight)

    def forward(self, questions: Questions, headings: Headings) -> Tensor:
        """[Q, C + absences]."""
        states, mask, means, kinds, shared = headings
        asked = self.pool(questions.states, questions.mask)
        cosines = torch.einsum("qld,cmd->qcml", normalize(questions.states, dim=-1), normalize(states, dim=-1))
        met = cosines.amax(3)
        shares = self.importance(4 * states)[..., 0].masked_fill(~mask, -1e4).softmax(1)
        coverage = torch.cat([torch.stack([(met * shares).sum(2), met.amax(2)], 2), shared], 2) @ self.coverage
        q, c = self.project(asked)[:, None], self.project(means)[None]
        correction = self.correction(torch.cat([q * c, (q - c).abs()], 2))[..., 0]
        scores = self.scale * asked @ means.T / SIZE + coverage + correction + self.kind(asked / 4)[:, kinds]
        return torch.cat([scores, self.absent(asked / 4)], 1)


class QuestionNetwork(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.encoder = Mpnet()
        self.form, self.stance, self.heading, self.pair = Pool(), Pool(), Pool(), Pool()
        self.straight = perceptron(2 * SIZE, 1)
        self.labels = perceptron(SIZE, len(Source) + len(Operation) + 3)
        self.tags = perceptron(SIZE, len(Tag))
        self.target, self.filter = Matcher(absences=1), Matcher(absences=2)
        self.operation_by_kind = nn.Parameter(torch.zeros(_KINDS + 1, len(Operation)))
        self.asked, self.stated = nn.Linear(SIZE, _HIDDEN), nn.Linear(SIZE, _HIDDEN)
        self.comparator = perceptron(3 * _HIDDEN, len(Comparator))

    def question_tokens(self, question: str) -> Encoding:
        tokenizer = self.encoder.tokenizer
        encoding = tokenizer.encode(question, add_special_tokens=False)
        encoding.truncate(_QUESTION_TOKENS, direction="left")
        return tokenizer.post_process(encoding)

    def heading_tokens(self, heading: Heading) -> list[int]:
        *ids, end = self.encoder.tokenizer.encode(heading.text()).ids
        return [*ids[:_HEADING_TOKENS], end]

    def pair_tokens(self, question: str, flag: Heading) -> list[int]:
        start, *asked = self.question_tokens(question).ids
        return [start, *self.heading_tokens(flag._replace(content=Content.TEXT, sample="", through=""))[1:], *asked]

    def polarity(self, encoded: Sequence[Tensor]) -> Tensor:
        """From the states of `pair_tokens`, the logit that the answer is yes when the flag is set."""
        states, mask = _batch(encoded)
        return self.straight(torch.cat([self.pair(states, mask), 4 * states[:, 1]], 1))[:, 0]

    def read(self, texts: Sequence[str], encoded: Sequence[Tensor]) -> Questions:
        """From the encoder's states of each question."""
        states, mask = _batch(encoded)
        source, operation, flags = self.labels(self.form(states, mask)).split([len(Source), len(Operation), 3], 1)
        return Questions(texts, states, mask, source, operation, self.tags(4 * states), *flags.unbind(1))

    def match(self, questions: Questions, headings: Sequence[Heading], encoded: Sequence[Tensor]) -> Matches:
        """`encoded` holds the encoder's states of each heading."""
        states, mask = _batch(encoded)
        means = self.heading(states, mask)
        kinds = mask.new_tensor([each.reach * len(Content) + each.content for each in headings], dtype=torch.long)
        allowed = mask.new_tensor([[one in _COMPARATORS[each.content] for one in Comparator] for each in headings])
        q, c = torch.broadcast_tensors(
            self.asked(self.stance(questions.states, questions.mask))[:, None], self.stated(means)[None]
        )
        shared = [[_shared_words(text, heading) for heading in headings] for text in questions.texts]
        columns = Headings(states, mask, means, kinds, states.new_tensor(shared))
        by_kind = torch.cat([self.operation_by_kind[kinds], self.operation_by_kind[-1:]])
        return Matches(
            self.target(questions, columns),
            questions.operation[:, None] + 10 * by_kind,
            self.filter(questions, columns),
            self.comparator(torch.cat([q, c, q * c], 2)).masked_fill(~allowed, -1e4),
        )


def _batch(encoded: Sequence[Tensor]) -> tuple[Tensor, Tensor]:
    mask = filled([len(states) for states in encoded])
    return padded(torch.cat(list(encoded)), mask), mask
