"""An extractive reader: it points at the words of a text that answer a question, and can write none of its own."""

from collections.abc import Callable
from functools import cache, cached_property
from typing import Any, NamedTuple

import numpy as np
import torch
from tokenizers import Tokenizer

from kvqa.models.encoders import load_encoder
from kvqa.models.hub import fetch

SPAN_READER = "deepset/tinyroberta-squad2"
_MOST_TOKENS = 384
"""As in the model's training."""
_LONGEST_SPAN = 30
"""Tokens, as in the SQuAD evaluation of BERT."""
_STEP = 16
"""Inputs are padded to a multiple of this, since kernels are built for each length."""


class Span(NamedTuple):
    """The characters `start:end` of a text."""

    start: int
    end: int
    margin: float
    """The log odds of this span against the text's holding no answer."""


def _starts_and_ends(model: Any, tokens: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
    """[1, N] tokens to [1, N, 2] logits."""
    output = model(input_ids=tokens, attention_mask=(mask[:, None, None].to(model.dtype) - 1) * 1e4)
    return torch.stack([output.start_logits, output.end_logits], -1)


class SpanReader:
    """A RoBERTa model trained on SQuAD 2.0 (Rajpurkar, Jia and Liang, 2018). It is loaded at the first question."""

    def __init__(self, name: str) -> None:
        self.name = name

    @cached_property
    def _tokenizer(self) -> Tokenizer:
        tokenizer = Tokenizer.from_file(str(fetch(SPAN_READER) / "tokenizer.json"))
        tokenizer.enable_truncation(_MOST_TOKENS)
        tokenizer.enable_padding(pad_id=tokenizer.token_to_id("<pad>"), pad_to_multiple_of=_STEP)
        tokenizer.encode_special_tokens = True  # "</s>" in a document is text, and no separator.
        return tokenizer

    @cached_property
    def _run(self) -> Callable[..., np.ndarray]:
        ones = np.ones((1, 5), np.int64)
        return load_encoder(self.name, "spans", _starts_and_ends, [ones * 100, ones], "AutoModelForQuestionAnswering")

    def read(self, question: str, text: str, first: int, count: int) -> list[Span]:
        """The `count` likeliest spans that start at or after the character `first`, best first."""
        encoding = self._tokenizer.encode(question, text)
        starts, ends = self._run(np.array([encoding.ids]), np.array([encoding.attention_mask]))[0].T
        offsets = np.array(encoding.offsets)
        allowed = (np.array(encoding.sequence_ids) == 1) & (offsets[:, 0] >= first) & (offsets[:, 1] > offsets[:, 0])
        pairs = np.tril(np.triu(np.outer(allowed, allowed)), _LONGEST_SPAN - 1)
        begin, end = np.nonzero(pairs)
        margins = starts[begin] + ends[end] - starts[0] - ends[0]
        best = np.argsort(-margins)[:count]
        return [Span(int(offsets[begin[n], 0]), int(offsets[end[n], 1]), float(margins[n])) for n in best]


@cache
def span_reader(name: str = SPAN_READER) -> SpanReader:
    return SpanReader(name)
