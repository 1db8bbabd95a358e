"""Judging how well a fact answers a question that need not use its words."""

from collections.abc import Callable, Sequence
from functools import cache, cached_property

import numpy as np
from tokenizers import Tokenizer

from kvqa.models.cache import WorkCache
from kvqa.models.encoders import load_encoder, text_encoder
from kvqa.models.hub import fetch

PARAPHRASE_MODEL = "sentence-transformers/all-mpnet-base-v2"
RERANKER = "cross-encoder/ms-marco-MiniLM-L6-v2"
_MOST_TOKENS, _PAIRS_A_CALL = 80, 16


class Matcher:
    """Two opinions that err differently: a paraphrase model's of the wording, and a reranker's of the fact itself."""

    def __init__(self) -> None:
        self._cache = WorkCache("matches")

    @cached_property
    def _tokenizer(self) -> Tokenizer:
        tokenizer = Tokenizer.from_file(str(fetch(RERANKER) / "tokenizer.json"))
        tokenizer.enable_padding()
        tokenizer.enable_truncation(_MOST_TOKENS)
        return tokenizer

    @cached_property
    def _rerank(self) -> Callable[..., np.ndarray]:
        mask = np.tri(2, 5, 3, dtype=np.int64)
        return load_encoder(
            RERANKER,
            "relevance",
            lambda model, *inputs: model(*inputs).logits,
            [mask * 100, mask, mask],
            "AutoModelForSequenceClassification",
        )

    def __call__(self, question: str, wordings: Sequence[str], statements: Sequence[str]) -> np.ndarray:
        """[M, 2], each about -1 to 1. A fact is given as the plain question that it answers, and as a statement."""
        key = (PARAPHRASE_MODEL, RERANKER, question, tuple(wordings), tuple(statements))
        scores = self._cache.get_array(key) if wordings else np.zeros((0, 2), np.float32)
        if scores is None:
            asked, *plain = text_encoder(PARAPHRASE_MODEL)([question, *wordings]).astype(np.float32)
            scores = np.stack([np.array(plain) @ asked, self._relevance(question, statements) / 10], 1)
            self._cache.put_array(key, scores)
        return scores

    def _relevance(self, question: str, statements: Sequence[str]) -> np.ndarray:
        order = np.argsort([len(statement) for statement in statements], kind="stable")
        scores = np.zeros(len(statements), np.float32)
        for part in np.array_split(order, -(-len(order) // _PAIRS_A_CALL)):
            pairs = self._tokenizer.encode_batch_fast([(question, statements[at]) for at in part])
            inputs = ([getattr(pair, name) for pair in pairs] for name in ("ids", "attention_mask", "type_ids"))
            scores[part] = self._rerank(*map(np.array, inputs))[:, 0]
        return scores


@cache
def matcher() -> Matcher:
    return Matcher()
