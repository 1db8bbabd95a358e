"""How well the words read in a photo agree with a record's words."""

from collections.abc import Collection, Iterable

import numpy as np
from rapidfuzz import fuzz, process

from kvqa.perception.lines import Line
from kvqa.text.names import name_words
from kvqa.text.words import STOP_WORDS

_LEAST_SIMILARITY = 75  # percent; one letter in four may be misread
_SHORTEST_INSIDE = 5  # letters of a word that counts even inside another, since spaces are often lost


def label_words(texts: Iterable[str]) -> list[str]:
    """Short words turn up by chance, unless they are numbers."""
    words = dict.fromkeys(word for text in texts for word in name_words(text))
    return [word for word in words if word not in STOP_WORDS and len(word) > (1 if word.isdigit() else 2)]


class Label:
    """The words read in a photo."""

    def __init__(self, lines: Iterable[Line]) -> None:
        self.words = label_words(line.text for line in lines)
        self._similarities: dict[str, float] = {}

    def similarity(self, word: str) -> float:
        """From 0 to 1: how surely the word is there. A number is there exactly or not at all."""
        if word not in self._similarities:
            if word.isdigit():
                found = 100.0 * any(word == "".join(filter(str.isdigit, seen)) for seen in self.words)
            elif len(word) >= _SHORTEST_INSIDE and any(word in seen for seen in self.words):
                found = 100.0
            else:
                best = process.extractOne(word, self.words, scorer=fuzz.ratio, score_cutoff=_LEAST_SIMILARITY)
                found = best[1] if best else 0.0
            self._similarities[word] = found / 100
        return self._similarities[word]

    def letters(self, words: Collection[str]) -> float:
        """How many letters of these words are there."""
        return float(np.sum([len(word) * self.similarity(word) for word in words]))

    def share(self, words: Collection[str]) -> float:
        return self.letters(words) / max(sum(map(len, words)), 1)
