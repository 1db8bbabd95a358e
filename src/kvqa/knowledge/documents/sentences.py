"""Text as sentences, and sentences as passages of a size that a model can read at once."""

import textwrap
from collections.abc import Iterator, Sequence

import sentencex

PASSAGE_WORDS = 90
"""A usual paragraph stays whole, and with its headings and a question it is under 200 tokens."""
_LONGEST_SENTENCE = 600
"""Characters. A longer one is a list or a table without full stops, and is cut."""
_BATCH = 20_000
"""Characters given to the splitter at a time, which keeps its work linear."""


def sentences(text: str) -> list[str]:
    """The sentences of a paragraph, each a piece of it without the spaces around it."""
    found: list[str] = []
    for start in range(0, len(text), _BATCH):
        for piece in sentencex.segment("en", (found.pop() if start and found else "") + text[start : start + _BATCH]):
            # The splitter also cuts after "approx." and after the number of a step.
            if found and len(found[-1]) < _LONGEST_SENTENCE and _runs_on(found[-1], piece):
                found[-1] += piece
            elif len(piece) > _LONGEST_SENTENCE:
                found += textwrap.wrap(
                    piece, _LONGEST_SENTENCE, expand_tabs=False, replace_whitespace=False, drop_whitespace=False
                )
            else:
                found.append(piece)
    return [sentence for piece in found if (sentence := piece.strip())]


def _runs_on(last: str, piece: str) -> bool:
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
