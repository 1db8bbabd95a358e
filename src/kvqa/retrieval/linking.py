"""Finding a graph's terms in a question or in a scene's entities: the longest lemmatised n-grams."""

from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

from kvqa.knowledge.graph import Graph
from kvqa.text.words import STOP_WORDS, lemma, words

# The most words in a term that is looked for. Longer ones are sentences, which no question repeats.
_LONGEST = 6


class Link(NamedTuple):
    id: int
    start: int
    stop: int
    """The words `start:stop` of the text."""


def link(graph: Graph, texts: Sequence[str], nested: bool = False) -> list[list[Link]]:
    """Each text's links, the longest first. With `nested`, "tennis racket" also links "tennis" and "racket"."""
    spellings: list[tuple[int, int, int, str]] = []
    for number, text in enumerate(texts):
        plain = words(text)
        lemmas = [lemma(word) for word in plain]
        for start, stop in _spans(plain):
            found = [plain[start:stop], [*plain[start : stop - 1], lemmas[stop - 1]], lemmas[start:stop]]
            found.append([word for word in lemmas[start:stop] if word not in STOP_WORDS])
            spellings += [(number, start, stop, form) for form in dict.fromkeys(map(" ".join, found)) if form]
        spellings += [(number, *written) for written in _as_written(text)]
    links: list[dict[int, Link]] = [{} for _ in texts]
    ids = graph.find([form for *_, form in spellings]).tolist()
    hits = sorted(
        (start - stop, order, number, Link(ids[order], start, stop))
        for order, (number, start, stop, _) in enumerate(spellings)
        if ids[order]
    )
    for *_, number, hit in hits:
        if nested or not any(hit.start < other.stop and other.start < hit.stop for other in links[number].values()):
            links[number].setdefault(hit.id, hit)
    return [list(found.values()) for found in links]


def _spans(plain: Sequence[str]) -> list[tuple[int, int]]:
    """Runs of words that end in a content word, and are not only stop words."""
    return [
        (start, stop)
        for stop in range(1, len(plain) + 1)
        if plain[stop - 1] not in STOP_WORDS
        for start in range(max(stop - _LONGEST, 0), stop)
    ]


def _as_written(text: str) -> list[tuple[int, int, str]]:
    """Runs of several words with their punctuation, for names such as "Ferryman's Bell" and "Smith & Co"."""
    pieces = text.split()
    ends = [0, *accumulate(len(words(piece)) for piece in pieces)]
    runs = [(start, stop) for stop in range(len(pieces) + 1) for start in range(max(stop - _LONGEST, 0), stop - 1)]
    written = [(start, stop, " ".join(pieces[start:stop])) for start, stop in runs]
    return [
        (ends[start], ends[stop], form)
        for start, stop, run in written
        if set(words(run)) - STOP_WORDS
        for form in dict.fromkeys([run.strip("?!,;:\"“”'"), run.strip("?!.,;:\"“”'").removesuffix("'s")])
    ]
