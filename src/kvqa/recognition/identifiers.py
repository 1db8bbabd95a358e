"""Which records the barcodes and printed codes in a photo name, and how much that proves."""

import math
import re
import string
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from kvqa.graphs.facts import Fact
from kvqa.knowledge.records import Catalogue, ColumnType, Record
from kvqa.perception.codes import Barcode
from kvqa.perception.photos import Box
from kvqa.perception.printed import Line
from kvqa.recognition.subject import Sighting, Subject
from kvqa.text.codes import code_key

_DECISIVE = 10.0  # the log odds at which a code needs no look at the thing: five digits, or a letter and three
_MOST_CERTAIN = 0.995  # a tag can be on the wrong thing
_SURELY_READ = 0.75  # a code that is read less surely gets a second reading
_OVERLOOKED = 0.02  # the probability that the thing is a listed one that it does not look like
_STRAY_NUMBER = 1.0  # the log odds of an unlisted plain number: it may be a price, a route or a telephone's
_WORD = re.compile(r"[^\s:;,#=?&()\[\]\"']+")
_PART_OF_A_PAYLOAD = re.compile(r"[^\s:;,#=?&()\[\]\"/|]+")
_MOST_WORDS = 5  # an ISBN is printed in as many groups
_SHORTEST = 3  # characters; shorter numbers are all around, as prices, sizes and routes
_SHORT_ODDS = (0.0, 0.0, 2.0)  # log odds by length, enough to break a tie between lookalikes
_CLEAR = 0.9  # the confidence that each character needs before a code that no row has is believed
_CORRECTED_LENGTHS = range(5, 21)  # a shorter code is within one letter of too many others
_CORRECTED = 0.85  # the most that a code is believed once a letter of it is corrected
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


def is_decisive(code: Code) -> bool:
    return code.log_odds >= _DECISIVE and code.confidence >= _SURELY_READ and bool(code.columns or not _is_number(code))


def weigh_codes(seen: Subject, codes: Sequence[Code], preferred: Mapping[Record, float], count: int) -> Subject:
    """What the picture said of the `count` things, updated by Bayes' rule with the codes that were read.

    `preferred` has log odds from the question, which choose among things that each show their code.
    """
    # A thing's other numbers, and its neighbours', say nothing against the code that it is listed under.
    if any(code.columns and is_decisive(code) for code in codes):
        codes = [code for code in codes if code.columns and is_decisive(code)]
    strength = lambda code: (is_decisive(code), code.log_odds, code.confidence)  # noqa: E731
    owned = {record: code for code in sorted(codes, key=strength) for record in code.columns}
    strange = max((code for code in codes if not code.columns), key=strength, default=None)
    if not codes:
        return seen
    pictured = {each.record: each for each in seen.sightings}
    odds = {record: each.probability for record, each in pictured.items()}
    unlisted, reason = seen.unlisted, seen.reason
    if any(map(is_decisive, owned.values())):
        odds, unlisted = {}, 0.0
    for record, code in owned.items():
        odds[record] = (odds.get(record, 0) + _OVERLOOKED / count) * math.exp(code.log_odds + preferred.get(record, 0))
    if strange:
        is_stray = _is_number(strange) and not any(_resembles(strange, each.record) for each in seen.sightings[:1])
        unlisted = (unlisted + _OVERLOOKED) * math.exp(_STRAY_NUMBER if is_stray else strange.log_odds)
        reason = f"it shows the {'barcode' if strange.source == 'barcode' else 'code'} {strange.text}, which no row has"
    total = sum(odds.values()) + unlisted
    sightings = []
    for record, each in odds.items():
        if record in owned and owned[record].log_odds:
            # A misread code leaves the thing as likely as its picture made it.
            code, by_picture = owned[record], pictured[record].probability if record in pictured else 0.0
            believed = each / total * min(code.confidence, _MOST_CERTAIN)
            sightings.append(Sighting(record, max(believed, min(by_picture, each / total)), code.evidence(record)))
            if code.confidence < _SURELY_READ:
                reason = f"its code is hard to read, and may not be {code.text}"
        elif record in pictured:
            sightings.append(pictured[record]._replace(probability=each / total))
    return Subject.of(sightings, reason)


def scanned_codes(barcodes: Iterable[Barcode], catalogue: Catalogue) -> list[Code]:
    """A QR code often holds a link that ends in the code, and a GS1 barcode holds several fields."""
    codes = []
    for text, box in barcodes:
        parts = [part for part in _PART_OF_A_PAYLOAD.findall(text[:_LONGEST_PAYLOAD]) if any(map(str.isdigit, part))]
        whole = Code(text, "barcode", box, _DECISIVE, 1.0, _having(text, catalogue))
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


def _having(text: str, catalogue: Catalogue) -> dict[Record, int]:
    return {record: column for record, column in catalogue.by_code(text) if record.table in catalogue.thing_tables}


def _log_odds(text: str) -> float:
    """The log of how many texts have its shape."""
    characters = [character for character in text if character.isalnum()]
    if len(characters) < _SHORTEST:
        return _SHORT_ODDS[len(characters)]
    return min(sum(math.log(10 if character.isdigit() else 26) for character in characters), _DECISIVE)


def _is_number(code: Code) -> bool:
    return code.source != "barcode" and not any(map(str.isalpha, code.text))


def _resembles(code: Code, record: Record) -> bool:
    """Whether the record has a code of the same series: as long, and beginning with the same half."""
    key, (table, row) = code_key(code.text), record
    own = (
        code_key(column.text(row)) for column in table.columns if column.type == ColumnType.ID or column.code_pattern
    )
    return any(len(each) == len(key) and each.startswith(key[: (len(key) + 1) // 2]) for each in own)
