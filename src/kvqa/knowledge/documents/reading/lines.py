"""Headings and paragraphs from bare lines, as plain text, PDFs and scans give them."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from kvqa.knowledge.documents.reading.blocks import LOWEST_LEVEL, Block, Piece, is_like_a_heading
from kvqa.text.words import STOP_WORDS

_BULLET = re.compile(r"\s*(?:[-*–]\s+|[•◦▪●·\uf0a7\uf0b7]\s*|\(?\d{1,2}[.)]\s+)")
_HASHES = re.compile(r"(#{1,6}) +")
_RULE = re.compile(r"\s*([=\-~*_])\1{2,}\s*")
_SECTION_NUMBER = re.compile(r"\d+(\.\d+)+\.? ")
_LABEL = re.compile(r"[^\W\d][\w ()/-]{0,30}: \S")
_FULL = 0.75
"""A line that is shorter than this share of the usual full line was ended on purpose, and not by wrapping."""
_NARROWEST = 50
"""Characters. Text is seldom wrapped to less, so a file of short lines is a list."""


class Line(NamedTuple):
    text: str
    place: int
    after_gap: bool
    level: int = 0
    """Where its type shows that it is a heading."""


def text_lines(text: str) -> list[Line]:
    """The lines of plain text. One that is underlined is a heading."""
    lines: list[Line] = []
    gap = True
    for number, line in enumerate(text.split("\n"), 1):
        if (rule := _RULE.fullmatch(line)) and not gap and is_like_a_heading(lines[-1].text):
            lines[-1] = lines[-1]._replace(level=1 if rule[1] == "=" else 2)
        elif line.strip() and not rule:
            lines.append(Line(line.strip(), number, gap))
        gap = bool(rule) or not line.strip()
    return lines


def line_blocks(lines: Sequence[Line]) -> Iterator[Block]:
    """Where no line is marked as a heading, those that look like one are taken for one."""
    lines = [_without_hashes(line) for line in lines]
    lengths = sorted(len(line.text) for line in lines)
    full = _FULL * max(lengths[len(lengths) * 3 // 4] if lines else 0, _NARROWEST)
    if not any(line.level for line in lines[1:]):
        lines = [line._replace(level=line.level or _guessed_level(lines, n, full)) for n, line in enumerate(lines)]
    pieces: list[Piece] = []
    level, is_item = 0, False
    for number, line in enumerate(lines):
        bullet = None if line.level else _BULLET.match(line.text)
        if not number or bullet or _starts_a_block(lines[number - 1], line, full):
            if pieces:
                yield Block(pieces, level, is_item)
            pieces, level, is_item = [], line.level, bool(bullet) or not line.after_gap
        text = line.text[bullet.end() :] if bullet else line.text
        pieces.append(Piece(text if re.search(r"\w[-\xad]$", text) else text + " ", line.place))
    if pieces:
        yield Block(pieces, level, is_item)


def _without_hashes(line: Line) -> Line:
    hashes = _HASHES.match(line.text)
    return line._replace(text=line.text[hashes.end() :], level=len(hashes[1])) if hashes else line


def _starts_a_block(last: Line, line: Line, full: float) -> bool:
    if line.after_gap or line.level != last.level:
        return True
    if line.level:
        return line.level == LOWEST_LEVEL
    stopped = len(last.text) < full or bool(_LABEL.match(last.text) and _LABEL.match(line.text))
    runs_on = last.text.endswith((",", "-")) or STOP_WORDS.intersection(last.text.split()[-1:])
    return stopped and not runs_on and not line.text[:1].islower()


def _guessed_level(lines: Sequence[Line], number: int, full: float) -> int:
    """A heading follows a finished paragraph or another heading, and is followed by the start of a sentence."""
    line = lines[number]
    if number + 1 == len(lines) or not is_like_a_heading(line.text):
        return 0
    last, following = lines[number - 1], lines[number + 1]
    opens = (
        not number or line.after_gap or last.text.endswith((".", "!", "?")) or (number == 1 and len(last.text) < full)
    )
    stands_alone = following.after_gap or (len(line.text) < full and not following.text[:1].islower())
    in_a_list = not following.after_gap and _BULLET.match(line.text) and _BULLET.match(following.text)
    if not (opens and stands_alone) or in_a_list or (number and _LABEL.match(line.text)):
        return 0
    if numbered := _SECTION_NUMBER.match(line.text):
        return 2 + numbered[0].strip(". ").count(".")
    return 1 if not number else 2 if line.text.isupper() or line.text[0].isdigit() else LOWEST_LEVEL
