"""Terms as word pieces with fixed vectors, so that thousands are compared with a question and no model is run."""

from collections.abc import Sequence
from functools import cache, lru_cache

import numpy as np
from safetensors import safe_open
from tokenizers import Tokenizer

from kvqa.knowledge.arrays.sorted_arrays import row_starts, spans
from kvqa.knowledge.graph import Graph
from kvqa.models.cache import WorkCache
from kvqa.models.encoders import DEFAULT_ENCODER
from kvqa.models.hub import fetch
from kvqa.progress import progress
from kvqa.text.words import STOP_WORDS, lemma

VOCABULARY = 30_522
# Of a term, without its stop words. Few have more.
_PIECES = 6
# Bounds the memory of indexing a large graph.
_TERMS_A_CALL = 50_000
# A smaller graph is indexed in less time than a cache is opened.
_WORTH_KEEPING = 2_000
# A piece in more terms than this picks out none of them.
_COMMONEST = 3_000


class WordPieces:
    """The input layer of the default text encoder. An inflected word is its lemma, and piece 0 is nothing."""

    def __init__(self) -> None:
        folder = fetch(DEFAULT_ENCODER)
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()
        with safe_open(folder / "model.safetensors", "numpy") as stored:
            vectors = stored.get_tensor("embeddings.word_embeddings.weight")
        vectors -= vectors.mean(0)
        vectors /= np.sqrt(np.einsum("ij,ij->i", vectors, vectors))[:, None]
        vectors[0] = 0
        self.vectors = vectors
        """[VOCABULARY, E]: of unit length."""
        self._lemmas = np.full(VOCABULARY, -1)

    def _lemma(self, piece: int) -> int:
        word = self._tokenizer.id_to_token(piece) or ""
        if word in STOP_WORDS or not word.removeprefix("##").isalnum():
            return 0
        return self._tokenizer.token_to_id(lemma(word)) or piece

    def of(self, texts: Sequence[str], most: int = _PIECES) -> np.ndarray:
        """[len(texts), most], padded with 0."""
        split = [each.ids for each in self._tokenizer.encode_batch_fast(texts, add_special_tokens=False)]
        flat = np.array([piece for own in split for piece in own], int)
        new = np.unique(flat[self._lemmas[flat] < 0])
        self._lemmas[new] = list(map(self._lemma, new.tolist()))
        kept = self._lemmas[flat] > 0
        owners = np.repeat(np.arange(len(split)), list(map(len, split)))[kept]
        places = np.arange(len(owners)) - owners.searchsorted(owners)
        pieces = np.zeros((len(split), most), np.uint16)
        pieces[owners[places < most], places[places < most]] = self._lemmas[flat[kept]][places < most]
        return pieces


@cache
def word_pieces() -> WordPieces:
    return WordPieces()


class TermIndex:
    """Every term's pieces, and every piece's terms. It is made once for a graph, and kept on disk."""

    def __init__(self, graph: Graph) -> None:
        self._ids = graph.terms
        stored, key = WorkCache("terms"), (DEFAULT_ENCODER, graph.fingerprint)
        is_kept = len(self._ids) > _WORTH_KEEPING and not graph.has_uploads
        if (pieces := stored.get_array(key) if is_kept else None) is None:
            parts = np.array_split(self._ids, len(self._ids) // _TERMS_A_CALL + 1)
            pieces = np.concatenate(
                [word_pieces().of(graph.labels(part).to_pylist()) for part in progress(parts, "indexing", delay=2)]
            )
            if is_kept:
                stored.put_array(key, pieces)
        self._pieces, flat = pieces, pieces.ravel()
        held = np.flatnonzero(flat)
        self._holders = (held[np.argsort(flat[held], kind="stable")] // _PIECES).astype(np.int32)
        self._starts = row_starts(flat[held], VOCABULARY)

    def pieces(self, ids: np.ndarray) -> np.ndarray:
        """[len(ids), _PIECES]."""
        return self._pieces[self._ids.searchsorted(ids)]

    def sharing(self, pieces: np.ndarray, weights: np.ndarray, count: int) -> np.ndarray:
        """The terms that hold most of these pieces, by their weights, and least else."""
        starts, stops = self._starts[pieces], self._starts[pieces + 1]
        owners, places = spans(starts, np.where(stops - starts > _COMMONEST, starts, stops))
        terms, term = np.unique(self._holders[places], return_inverse=True)
        merit = np.bincount(term, weights[owners], len(terms)) / np.sqrt((self._pieces[terms] > 0).sum(1))
        return self._ids[terms[np.argsort(-merit, kind="stable")[:count]]]


@lru_cache(4)
def term_index(graph: Graph) -> TermIndex:
    return TermIndex(graph)
