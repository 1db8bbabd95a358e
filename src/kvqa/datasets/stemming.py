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
    They leave answers with digits alone. The words seen in the pairs stand in for the dictionary.
    """

    def __init__(self, pairs: Iterable[tuple[str, str]] = ()) -> None:
        seen: defaultdict[str, Counter[str]] = defaultdict(Counter)
        for raw, stemmed in pairs:
            words, stems = normalise(raw).split(), normalise(stemmed).split()
            if len(words) == len(stems) and not _has_digit(raw):
                for word, stem in zip(words, stems, strict=True):
                    seen[word][stem] += 1
        self._table = {word: stems.most_common(1)[0][0] for word, stems in seen.items()}
        self._words = frozenset(self._table.values())
        self._porter = Stemmer.Stemmer("english")
        self.stem = lru_cache(maxsize=1 << 17)(self._stem)

    def _stem(self, answer: str) -> str:
        if _has_digit(answer):
            return normalise(answer)
        return " ".join(self._table.get(word) or self._by_rule(word) for word in normalise(answer).split())

    def _by_rule(self, word: str) -> str:
        word = word.removesuffix("'s").removesuffix("'") or word
        word = word if word in _IRREGULAR and not word.endswith("s") else singular(word)
        if word.endswith("ed"):
            return word
        stem = self._porter.stemWord(word)
        if stem in self._words or stem == word:
            return stem
        if not word.endswith("ing") or len(word) - len(stem) > 4:
            return word
        if stem + "e" in self._words or re.search(r"([cvzu]|[^s]s|[^lraeiou]l|[dr]g)$", stem):
            return stem + "e"
        return stem[:-1] + "y" if word.endswith("ying") and stem.endswith("i") else stem


def _has_digit(answer: str) -> bool:
    return any(map(str.isdigit, answer))
