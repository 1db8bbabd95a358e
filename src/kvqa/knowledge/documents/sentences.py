"""Text as sentences, and sentences as passages of a size that a model can read at once."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

import sentencex

from kvqa.text.units import unit_symbol

PASSAGE_WORDS = 90
"""A usual paragraph stays whole, and with its headings and a question it is under 200 tokens."""
_LONGEST_SENTENCE = 600
"""Characters. A longer one is a list or a table without full stops, and is cut."""
_BATCH = 20_000
"""Characters given to the splitter at a time, since its time grows with their square."""
_PARTS_OF_A_LONG_ONE = re.compile(rf"(?s).{{1,{_LONGEST_SENTENCE}}}(?:\s|$)|.{{{_LONGEST_SENTENCE}}}")
_UNIT_AT_THE_END = re.compile(r"\d ?(°?[A-Za-z]{1,4})\. +(?=[A-Z])")


def sentences(text: str) -> list[str]:
    """The sentences of a paragraph, each a piece of it without the spaces around it."""
    found: list[str] = []
    for piece in _pieces(text):
        if found and len(found[-1]) + len(piece) <= _LONGEST_SENTENCE and _runs_on(found[-1], piece):
            found[-1] += piece
        else:
            found += _PARTS_OF_A_LONG_ONE.findall(piece)
    return [sentence for piece in found if (sentence := piece.strip())]


def _pieces(text: str) -> Iterator[str]:
    """The splitter takes the unit in "74 C. Stir" for an initial, so the text is cut there first."""
    cuts = {match.end() for match in _UNIT_AT_THE_END.finditer(text) if unit_symbol(match[1])}
    cuts |= {max(n, text.find(". ", n, n + _LONGEST_SENTENCE) + 2) for n in range(_BATCH, len(text), _BATCH)}
    for start, end in pairwise(sorted({0, *cuts, len(text)})):
        yield from sentencex.segment("en", text[start:end])


def _runs_on(last: str, piece: str) -> bool:
    """The splitter also cuts after "approx." and after the number of a step."""
    return not last.endswith("\n") and (piece[:1].islower() or last.strip(" .").isdigit())


def passage_starts(texts: Sequence[str]) -> Iterator[int]:
    """Which of a paragraph's sentences start its passages, which are of about equal length."""
    sizes = [len(text.split()) for text in texts]
    share = sum(sizes) / (sum(sizes) // PASSAGE_WORDS + 1)
    filled = 0
    for number, size in enumerate(sizes):
        if not number or filled + size / 2 > share:
            yield number
            filled = 0
        filled += size
