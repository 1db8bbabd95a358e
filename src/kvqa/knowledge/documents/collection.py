"""All of the user's documents, and the search of their passages by words."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from kvqa.knowledge.arrays.sorted_arrays import joined, locate
from kvqa.knowledge.arrays.terms import word_ids
from kvqa.knowledge.documents.document import Document, Passage

# BM25's usual constants (Robertson and Zaragoza, 2009).
_SATURATION = 1.2
_LENGTH_WEIGHT = 0.75


class _Index(NamedTuple):
    """W distinct words, each with a run of the passages that have it."""

    words: np.ndarray
    starts: np.ndarray
    """[W + 1]"""
    passages: np.ndarray
    counts: np.ndarray


class Documents:
    """P passages, numbered through all the documents. An empty collection is falsy.

    `folders` has the folder that each document lies in, or None for an upload.
    """

    def __init__(self, documents: Sequence[Document] = (), folders: Sequence[Path | None] = ()) -> None:
        self.documents = tuple(documents)
        self.folders = tuple(folders) or (None,) * len(self.documents)
        self._starts = np.cumsum([0, *map(len, self.documents)])

    def __len__(self) -> int:
        return int(self._starts[-1])

    def passage(self, number: int) -> Passage:
        place = int(self._starts.searchsorted(number, "right")) - 1
        return self.documents[place].passage(number - int(self._starts[place]))

    @cached_property
    def sections(self) -> np.ndarray:
        """[P] each passage's heading, numbered through all the documents."""
        firsts = np.cumsum([0, *(len(document.headings) for document in self.documents)])
        return joined((each.sections + first for each, first in zip(self.documents, firsts, strict=False)), np.int32)

    @cached_property
    def continues(self) -> np.ndarray:
        return joined((document.continues for document in self.documents), bool)

    def scores(self, text: str) -> np.ndarray:
        """[P] BM25: how well each passage matches the words of a text."""
        scores = np.zeros(len(self), np.float32)
        for passages, counts in self._postings(text):
            rarity = np.log1p((len(self) - len(passages) + 0.5) / (len(passages) + 0.5))
            scores[passages] += rarity * counts * (_SATURATION + 1) / (counts + self._damping[passages])
        return scores

    def with_all(self, text: str) -> np.ndarray:
        """The passages that have every word of a text, in order."""
        postings = sorted((passages for passages, _ in self._postings(text)), key=len)
        if not postings or len(postings) < len(_ids(text)):
            return np.empty(0, np.int32)
        found = postings[0]
        for others in postings[1:]:
            found = found[locate(others, found)[0]]
        return found

    def _postings(self, text: str) -> list[tuple[np.ndarray, np.ndarray]]:
        """For each of the text's words that some passage has: those passages, and how often each has it."""
        words, starts, passages, counts = self._index
        runs = (slice(*starts[word : word + 2]) for word in locate(words, _ids(text))[1])
        return [(passages[run], counts[run]) for run in runs]

    @cached_property
    def _lengths(self) -> np.ndarray:
        return joined((document.lengths for document in self.documents), np.int32)

    @cached_property
    def _damping(self) -> np.ndarray:
        relative = self._lengths / max(self._lengths.mean(), 1)
        return (_SATURATION * (1 - _LENGTH_WEIGHT + _LENGTH_WEIGHT * relative)).astype(np.float32)

    @cached_property
    def _index(self) -> _Index:
        """One index over all files, so that a search takes no longer for their number."""
        keys = joined((document.words for document in self.documents), np.uint64) << np.uint64(32)
        keys |= np.repeat(np.arange(len(self), dtype=np.uint64), self._lengths)
        pairs, counts = np.unique(keys, return_counts=True)
        words, starts = np.unique((pairs >> np.uint64(32)).astype(np.uint32), return_index=True)
        return _Index(words, np.append(starts, len(pairs)), pairs.astype(np.int32), counts.astype(np.float32))


def _ids(text: str) -> np.ndarray:
    return np.unique(word_ids([text])[0].astype(np.uint32))
