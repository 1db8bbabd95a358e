"""Which records the barcodes and printed codes in a photo name."""

import math
import re
import string
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from kvqa.graphs.facts import Fact
from kvqa.knowledge.records import Catalogue, ColumnType, Record
from kvqa.perception.codes import Barcode
from kvqa.perception.lines import Line
from kvqa.perception.photos import Box
from kvqa.text.codes import code_key

DECISIVE = 10.0
"""The log odds at which a code needs no look at the thing: five digits, or a letter and three."""

_WORD = re.compile(r"[^\s:;,#=?&()\[\]\"']+")
_PART_OF_A_PAYLOAD = re.compile(r"[^\s:;,#=?&()\[\]\"/|]+")
_MOST_WORDS = 5  # an ISBN is printed in as many groups
_SHORTEST = 3  # characters; shorter numbers are all around, as prices, sizes and routes
_SHORT_ODDS = (0.0, 0.0, 2.0)  # log odds by length, enough to break a tie between lookalikes
_CLEAR = 0.9  # the confidence that each character needs before a code that no row has is believed
_CORRECTED_LENGTHS = range(5, 21)  # a shorter code is within one letter of too many others
_CORRECTED = 0.85  # how far a doubtful reading is believed when only one listed code can be meant
_LOOKALIKE_DIGIT = dict(zip("SBGZDT", "586207", strict=True))
_TWINS = {"I": "1", "1": "I", "Q": "0", "0": "Q", "O": "Q"}  # confused even when read surely
_LONGEST_PAYLOAD = 300  # characters of a QR code that are searched for a code


class Code(NamedTuple):
    """A code in the photo that some records have, or that has the pattern of theirs."""

    text: str
    source: str
    """`barcode` or `printed text`."""
    box: Box
    log_odds: float
    """How much likelier it is to be there as the thing's own code than by chance."""
    confidence: float
    """That it was read rightly."""
    columns: dict[Record, int]
    """The records that have it, and where."""

    def evidence(self, record: Record) -> Fact:
        column = record.table.columns[self.columns[record]]
        # The scanner reports a UPC as an EAN, with a zero that is not printed under the bars.
        text = next((item for item in column.items(record.row) if f"0{item}" == self.text), self.text)
        return Fact(f"{self.source} {text}", "=", column.header, "scene", record.table.origin(record.row))


def has_codes(catalogue: Catalogue) -> bool:
    """Whether reading a photo for codes can matter."""
    columns = (column for table in catalogue.thing_tables for column in table.columns)
    return any(column.type == ColumnType.ID or column.code_pattern for column in columns)


def scanned_codes(barcodes: Iterable[Barcode], catalogue: Catalogue) -> list[Code]:
    """A QR code often holds a link that ends in the code, and a GS1 barcode holds several fields."""
    codes = []
    for text, box in barcodes:
        parts = [part for part in _PART_OF_A_PAYLOAD.findall(text[:_LONGEST_PAYLOAD]) if any(map(str.isdigit, part))]
        whole = Code(text, "barcode", box, DECISIVE, 1.0, _having(text, catalogue))
        # A short number in a link may be anybody's.
        inner = [Code(part, "barcode", box, _log_odds(part), 1.0, _having(part, catalogue)) for part in parts[::-1]]
        listed = [code for code in (whole, *inner) if code.columns]
        codes += (listed or [code for code in (whole, *inner) if catalogue.fits_code_pattern(code.text)])[:1]
    return codes


def printed_codes(lines: Sequence[Line], catalogue: Catalogue) -> list[Code]:
    """Runs of whole words, so that 613 is never found in 6135. Of overlapping runs, the longest counts."""
    codes = []
    for line in [*lines, *_stacked(lines)]:
        found = _in_line(line, catalogue)
        if line.upside_down and not any(code.columns for code in found):
            turned = Line(line.upside_down, line.box, (min(line.confidences),) * len(line.upside_down))
            found = [code for code in _in_line(turned, catalogue) if code.columns and not found] or found
        codes += found if any(code.columns for code in found) else _misread(line, catalogue) or found
    codes = list({code_key(code.text): code for code in sorted(codes, key=lambda code: code.confidence)}.values())
    return [code for code in codes if not any(_is_part(code, other) for other in codes)]


def _in_line(line: Line, catalogue: Catalogue) -> list[Code]:
    words = list(_WORD.finditer(line.text))
    spans = [(first.start(), last.end()) for at, first in enumerate(words) for last in words[at : at + _MOST_WORDS]]
    codes = []
    for start, end in spans:
        text = line.text[start:end]
        columns = _having(text, catalogue)
        has_digit = any(map(str.isdigit, text))
        if not has_digit:
            # Names are words on a label, which say less: a carton of apple juice says APPLE.
            columns = {record: at for record, at in columns.items() if record.table.columns[at].type == ColumnType.ID}
        confidences = list(zip(text, line.confidences[start:end], strict=True))
        if columns:
            # A doubtful letter is borne out by the match, but the neighbouring digit is as likely to be listed.
            confidence = min((each for character, each in confidences if character.isdigit()), default=1.0)
            if confidence < _CORRECTED and _log_odds(text) >= DECISIVE and not _has_neighbours(text, catalogue):
                confidence = _CORRECTED
        else:
            confidence = min((each for character, each in confidences if character.isalnum()), default=0.0)
        if columns or (has_digit and confidence >= _CLEAR and catalogue.fits_code_pattern(text)):
            codes.append(Code(text, "printed text", line.box, _log_odds(text), confidence, columns))
    return codes


def _misread(line: Line, catalogue: Catalogue) -> list[Code]:
    """The one listed code that the line would be but for a doubtful letter. A digit is never taken for another."""
    read = [pair for pair in zip(line.text.upper(), line.confidences, strict=False) if pair[0].isalnum()]
    text = "".join(character for character, _ in read)
    digits = [confidence for character, confidence in read if character.isdigit()]
    if len(text) not in _CORRECTED_LENGTHS or not 0 < len(digits) < len(text):
        return []
    spellings = set()
    for place, (character, confidence) in enumerate(read):
        others = [*_TWINS.get(character, "")]
        if confidence < _CLEAR:
            others += [*string.ascii_uppercase.replace("O", ""), *_LOOKALIKE_DIGIT.get(character, "")]
            others += [""] if character.isalpha() else []
        spellings |= {text[:place] + other + text[place + 1 :] for other in others}
    if min(line.confidences) < _CLEAR:
        # The outline of a blurred line often cuts off its first or last letter.
        spellings |= {
            longer for letter in string.ascii_uppercase.replace("O", "") for longer in (letter + text, text + letter)
        }
    found = [columns for spelling in spellings if (columns := _having(spelling, catalogue))]
    if len(found) != 1:
        return []
    return [
        Code(line.text, "printed text", line.box, _log_odds(text), min(_CORRECTED, float(np.median(digits))), found[0])
    ]


def _stacked(lines: Sequence[Line]) -> Iterator[Line]:
    """Each two short lines that stand one above the other or side by side, as one. Many plates have two rows."""
    for first, second in zip(lines, lines[1:], strict=False):
        a, b = first.box, second.box
        gap = max(max(a.left, b.left) - min(a.right, b.right), max(a.top, b.top) - min(a.bottom, b.bottom))
        text = f"{first.text} {second.text}"
        if gap < min(a.right - a.left, a.bottom - a.top) and text.count(" ") < _MOST_WORDS:
            box = Box.around([a[:2], a[2:], b[:2], b[2:]], (1, 1))
            yield Line(text, box, (*first.confidences, 1.0, *second.confidences))


def _is_part(code: Code, other: Code) -> bool:
    """Whether it is only some words of a longer code, as 613 is of BX 613."""
    key, longer = code_key(code.text), code_key(other.text)
    return key != longer and key in longer and code.text in other.text and (bool(other.columns) or not code.columns)


def _has_neighbours(text: str, catalogue: Catalogue) -> bool:
    """Whether a listed code differs by one digit. If none does, a misreading is unlikely to have hit this one."""
    places = [place for place, character in enumerate(text) if character.isdigit()]
    others = {f"{text[:place]}{digit}{text[place + 1 :]}" for place in places for digit in string.digits} - {text}
    return any(_having(other, catalogue) for other in others)


def _having(text: str, catalogue: Catalogue) -> dict[Record, int]:
    return {record: column for record, column in catalogue.by_code(text) if record.table in catalogue.thing_tables}


def _log_odds(text: str) -> float:
    """The log of how many texts have its shape."""
    characters = [character for character in text if character.isalnum()]
    if len(characters) < _SHORTEST:
        return _SHORT_ODDS[len(characters)]
    return min(sum(math.log(10 if character.isdigit() else 26) for character in characters), DECISIVE)
