"""An extractive reader: it points at the words of a text that answer a question, and can write none of its own."""

from collections.abc import Callable, Sequence
from functools import cache, cached_property
from typing import Any, NamedTuple

import numpy as np
import torch
from tokenizers import Tokenizer
from tokenizers.models import BPE
from tokenizers.pre_tokenizers import ByteLevel
from tokenizers.processors import RobertaProcessing

from kvqa.models.encoders import load_encoder
from kvqa.models.hub import fetch

SPAN_READER = "deepset/roberta-base-squad2"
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
    """[B, N] tokens to [B, N, 2] logits."""
    output = model(input_ids=tokens, attention_mask=(mask[:, None, None].to(model.dtype) - 1) * 1e4)
    return torch.stack([output.start_logits, output.end_logits], -1)


class SpanReader:
    """A RoBERTa model trained on SQuAD 2.0 (Rajpurkar, Jia and Liang, 2018). It is loaded at the first question."""

    @cached_property
    def _tokenizer(self) -> Tokenizer:
        """It knows no special tokens by their spelling, so "</s>" in a document is text."""
        folder = fetch(SPAN_READER)
        tokenizer = Tokenizer(BPE.from_file(str(folder / "vocab.json"), str(folder / "merges.txt")))
        tokenizer.pre_tokenizer = ByteLevel(add_prefix_space=False)
        ids = tokenizer.get_vocab()
        tokenizer.post_processor = RobertaProcessing(("</s>", ids["</s>"]), ("<s>", ids["<s>"]), add_prefix_space=False)
        tokenizer.enable_truncation(_MOST_TOKENS)
        tokenizer.enable_padding(pad_id=ids["<pad>"], pad_to_multiple_of=_STEP)
        return tokenizer

    @cached_property
    def _run(self) -> Callable[..., np.ndarray]:
        ones = np.ones((1, 5), np.int64)
        return load_encoder(SPAN_READER, "spans", _starts_and_ends, [ones * 100, ones], "AutoModelForQuestionAnswering")

    def read(self, question: str, text: str, parts: Sequence[tuple[int, int]]) -> Span | None:
        """The likeliest span that lies within one of these ranges of the text's characters."""
        return self.read_each(question, text, [parts])[0]

    def read_each(self, question: str, text: str, groups: Sequence[Sequence[tuple[int, int]]]) -> list[Span | None]:
        """`read` for several groups of ranges, in one pass of the model."""
        encoding = self._tokenizer.encode(question, text)
        starts, ends = self._run(np.array([encoding.ids]), np.array([encoding.attention_mask]))[0].T
        first, last = np.array(encoding.offsets).T
        is_text = (np.array(encoding.sequence_ids) == 1) & (last > first)

        def likeliest(parts: Sequence[tuple[int, int]]) -> Span | None:
            inside = np.array([is_text & (first >= start) & (last <= end) for start, end in parts])
            begin, end = np.nonzero(np.tril(np.triu(inside.T @ inside), _LONGEST_SPAN - 1))
            if not len(begin):
                return None
            margins = starts[begin] + ends[end] - starts[0] - ends[0]
            best = margins.argmax()
            return Span(int(first[begin[best]]), int(last[end[best]]), float(margins[best]))

        return list(map(likeliest, groups))


@cache
def span_reader() -> SpanReader:
    return SpanReader()
