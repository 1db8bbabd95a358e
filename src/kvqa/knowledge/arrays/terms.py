"""Ids of terms and of words. An id is a hash of the text, so all stores agree on it without sharing a dictionary."""

import re
import unicodedata
from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa
from Stemmer import Stemmer
from xxhash import xxh3_64_intdigest

from kvqa.text.names import name_key

_WORD = re.compile(r"[^\W_]+")
_ACCENT = re.compile("[\u0300-\u036f]")
_SLICE = 65536
"""Enough texts to make the call to Arrow cheap, and few enough to take only a few MB as Python strings."""


def strings(texts: pa.Array) -> Iterator[str]:
    """The texts as Python strings, of which only a slice exists at a time."""
    for start in range(0, len(texts), _SLICE):
        yield from texts.slice(start, _SLICE).to_pylist()


def take(texts: pa.Array, places: np.ndarray) -> pa.Array:
    """`texts.take(places)` without pyarrow's own conversion, which imports pandas wherever that is installed."""
    indices = pa.py_buffer(np.ascontiguousarray(places, np.int64))
    return texts.take(pa.Array.from_buffers(pa.int64(), len(places), [None, indices]))


def term_ids(names: Iterable[str]) -> np.ndarray:
    """One uint64 a name; names with the same `name_key` share it. Stored graphs hold these ids."""
    return np.fromiter((xxh3_64_intdigest(name_key(name).encode(errors="replace")) for name in names), np.uint64)


def word_ids(names: Iterable[str]) -> tuple[np.ndarray, np.ndarray]:
    """The ids of the names' words, stemmed and without accents, and the index of the name that each came from."""
    stemmer = Stemmer("english", 0)
    ids: list[int] = []
    counts = []
    for name in names:
        key = name_key(name)
        if not key.isascii():
            key = _ACCENT.sub("", unicodedata.normalize("NFD", key))
        words = _WORD.findall(key)
        ids.extend(xxh3_64_intdigest(stem.encode()) for stem in stemmer.stemWords(words))
        counts.append(len(words))
    return np.array(ids, np.uint64), np.repeat(np.arange(len(counts)), counts)
