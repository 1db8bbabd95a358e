"""OK-VQA's stemming of answers ("racing" is scored as "race"), whose code was never published."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import lru_cache

import Stemmer

from kvqa.datasets.vqa_metric import normalise

_IRREGULAR = {
    "children": "child", "feet": "foot", "geese": "goose", "men": "man", "mice": "mouse", "teeth": "tooth",
    "women": "woman", "knives": "knife", "wives": "wife", "leaves": "leaf", "loaves": "loaf", "scarves": "scarf",
    "buses": "bus", "skis": "ski", "taxis": "taxi", "cookies": "cookie", "movies": "movie",
}  # fmt: skip
_PLURAL_ENDINGS = (
    (r"(..[^aeiou])ies", r"\1y"),
    (r"(.+l)ves", r"\1f"),
    (r"(.*(?:ss|sh|[^a]ch|[eo]ach|x|zz|ato|ero|ango))es", r"\1"),
    (r"(..+[^siu])s", r"\1"),
)


def singular(word: str) -> str:
    """A lower-case English noun's singular, by rule."""
    for ending, replacement in _PLURAL_ENDINGS if word not in _IRREGULAR else ():
        if match := re.fullmatch(ending, word):
            return match.expand(replacement)
    return _IRREGULAR.get(word, word)


class AnswerStemmer:
    """Stems each word as the (raw answer, stemmed answer) pairs most often do, and other words by rule.

    The annotations behave like Porter's stemmer wherever it gives a real word, and otherwise only drop plurals.
    The words seen in the pairs stand in for the dictionary.
    """

    def __init__(self, pairs: Iterable[tuple[str, str]] = ()) -> None:
        seen: defaultdict[str, Counter[str]] = defaultdict(Counter)
        for raw, stemmed in pairs:
            words, stems = normalise(raw).split(), normalise(stemmed).split()
            if len(words) == len(stems):
                for word, stem in zip(words, stems, strict=True):
                    seen[word][stem] += 1
        self._table = {word: stems.most_common(1)[0][0] for word, stems in seen.items()}
        self._words = frozenset(self._table.values())
        self._porter = Stemmer.Stemmer("english")
        self.stem = lru_cache(maxsize=1 << 17)(self._stem)

    def _stem(self, answer: str) -> str:
        return " ".join(self._table.get(word) or self._by_rule(word) for word in normalise(answer).split())

    def _by_rule(self, word: str) -> str:
        word = singular(word.removesuffix("'s").removesuffix("'") or word)
        stem = self._porter.stemWord(word)
        if stem in self._words:
            return stem
        if word.endswith(("ing", "ed")) and stem != word:
            if stem + "e" in self._words:
                return stem + "e"
            if stem.endswith("i") and word.startswith(stem[:-1] + "y"):
                return stem[:-1] + "y"
            if len(word) - len(stem) <= 4:
                return stem
        return word
