"""The records that a question names."""

import re
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

import numpy as np

from kvqa.knowledge.records.column import ColumnType
from kvqa.knowledge.records.finder import Finder, Hit, of_one_name, records_of
from kvqa.knowledge.records.headers import header_nouns
from kvqa.knowledge.records.table import Record, Table
from kvqa.text.dates import find_dates
from kvqa.text.names import Word, find_words, name_words, word_key
from kvqa.text.units import find_quantities, unit_symbol
from kvqa.text.words import STOP_WORDS, classes, lemma

# A UUID has five groups, and a hyphenated ISBN too.
_CODE_WORDS = 8
# Only so many words of a text are searched, as the work may grow with their square.
_MOST_WORDS = 200
_NUMBERED = re.compile(r"(?i)(#|\b(no\.?|nr\.?|number|id|code|item|unit|tag) #?)$")
_COMPARED = re.compile(r"(?i)\b(than|over|under|above|below|least|most|since|before|after|until|between|within) $")
_DEFINITE = re.compile(r"(?i)\b(the|my|our|your|a|an|many|much)( \w+)? $")
# Where the head of a name ends: "Apron with Pocket", "Drill, cordless", "Milk 1.5%".
_AFTER_HEAD = re.compile(r"(?i) (?:with|for|of|in|on|at|from|no\.?) |[,(]| - | \d")
_JOINT = re.compile(r"\d[.,:]\d|\d[-/_]\w|\w[-/_]\d")


class Mention(NamedTuple):
    """The characters `start:end` of a question name these records.

    A `part` is some words of one name, and a `code` may be a bare number: both can be chance, so weigh them.
    """

    start: int
    end: int
    records: tuple[Record, ...]
    how: Literal["name", "alias", "code", "part"]


class _Span(NamedTuple):
    """Some words of a question, one after another."""

    question: str
    words: Sequence[Word]

    @property
    def bounds(self) -> tuple[int, int]:
        return self.words[0].start, self.words[-1].end

    @property
    def text(self) -> str:
        return self.question[slice(*self.bounds)]

    @property
    def before(self) -> str:
        """The few words in front of it."""
        return self.question[max(self.bounds[0] - 40, 0) : self.bounds[0]]

    def cuts_a_code(self) -> bool:
        """Whether it is a piece of something like AP-310-XL, 1987.3.4 or 12.50."""
        start, end = self.bounds
        edges = self.question[max(start - 2, 0) : start + 1], self.question[end - 1 : end + 2]
        return any(map(_JOINT.fullmatch, edges))

    def is_capitalised(self, word: Word) -> bool:
        """Whether the word has a capital that the start of a sentence does not explain."""
        begins_sentence = self.question[: word.start].rstrip()[-1:] in ("", ".", "?", "!")
        is_shouted = self.question.isupper() or self.question.istitle()
        return self.question[word.start].isupper() and word.text != "i" and not begins_sentence and not is_shouted


class MentionFinder:
    """Finds whole names and codes in any table, and common words of a name only among `thing_tables`."""

    def __init__(self, finder: Finder, thing_tables: Sequence[Table]) -> None:
        self._finder = finder
        self._things = set(thing_tables)
        # In a question these ask for a column, and name no thing.
        self._header_words = {n for table in finder.tables for c in table.columns for n in header_nouns(c.header)}

    def find(self, question: str) -> list[Mention]:
        """In the question's order. Of two that overlap the longer wins, and a whole name wins over a part as long."""
        words = list(find_words(question))[:_MOST_WORDS]
        found = [*self._codes(question, words), *self._names(question, words)]
        kept: list[Mention] = []
        for mention in sorted(found, key=lambda m: (m.start - m.end, m.how == "part", m.how == "code", m.start)):
            if all(mention.end <= other.start or other.end <= mention.start for other in kept):
                kept.append(mention)
        return sorted(kept, key=lambda mention: mention.start)

    def _names(self, question: str, words: list[Word]) -> Iterator[Mention]:
        spelt = [self._finder.spelling(word.text) for word in words]
        for first in range(len(words)):
            for end in range(first + 1, len(words) + 1):
                span, run = _Span(question, words[first:end]), spelt[first:end]
                if not (found := self._finder.with_words(run)):
                    break
                if span.cuts_a_code() or _is_grammar(span) or all(map(str.isdigit, run)):
                    continue
                if hits := self._finder.by_name(" ".join(run), span.text):
                    is_name = any(column == record.table.name_column for record, column in hits)
                    yield Mention(*span.bounds, records_of(hits), "name" if is_name else "alias")
                elif records := self._by_part(span, run, found):
                    yield Mention(*span.bounds, records, "part")

    def _by_part(self, span: _Span, run: list[str], found: dict[Table, np.ndarray]) -> tuple[Record, ...]:
        """The one name that has these words, if they are more likely its short form than the question's own words."""
        telling = [
            word
            for word in span.words
            if not (word.text in STOP_WORDS or word.text.isdigit() or unit_symbol(word.text) or len(word.text) < 3)
            if word_key(word.text) not in self._header_words
        ]
        if not telling or run[0] in STOP_WORDS or run[-1] in STOP_WORDS:
            return ()
        if any(span.is_capitalised(word) or not _is_english(word.text) for word in telling):
            return of_one_name(found)
        # Common words must speak of one thing ("the lock", not "any milk"), and not of a supplier or a room.
        if not _DEFINITE.search(span.before):
            return ()
        records = of_one_name({table: rows for table, rows in found.items() if table in self._things})
        # One word must be what the name is about: "lock" and not "door", for a Door Lock with Keypad.
        head = head_noun(records[0].name) if records else ""
        return records if len(run) > 1 or word_key(head) == word_key(run[0]) else ()

    def _codes(self, question: str, words: list[Word]) -> Iterator[Mention]:
        searched = question[: words[-1].end + 1] if words else ""
        measures = [(quantity.start, quantity.end) for quantity in find_quantities(searched) if quantity.unit]
        measures += [(period.start, period.end) for period in find_dates(searched)]
        for first in range(len(words)):
            for end in range(first + 1, min(first + _CODE_WORDS, len(words)) + 1):
                span = _Span(question, words[first:end])
                start, stop = span.bounds
                if span.cuts_a_code() or any(a <= start and stop <= b and b - a > stop - start for a, b in measures):
                    continue
                if hits := [hit for hit in self._finder.by_code(span.text) if _is_meant_as_code(span, hit)]:
                    yield Mention(start, stop, records_of(hits), "code")


def _is_english(word: str) -> bool:
    return word in STOP_WORDS or bool(classes(word) or classes(lemma(word)))


def _is_grammar(span: _Span) -> bool:
    """Words like "it" and "can" name the novel or the tin only with a capital, or after "the"."""
    if any(word.text not in STOP_WORDS for word in span.words):
        return False
    return not span.is_capitalised(span.words[0]) and not re.search(r"(?i)\b(the|a|my|our) $", span.before)


def _is_meant_as_code(span: _Span, hit: Hit) -> bool:
    """Whether a text that has a cell's key was meant as that code."""
    (table, row), place = hit
    text, words, column = span.text, [word.text for word in span.words], table.columns[place]
    if text.isdigit():
        if _NUMBERED.search(span.before) or (len(text) > 2 and not _COMPARED.search(span.before)):
            return True
        # A small number needs a word for what it numbers: "bus 7", but not "is 7 enough".
        kinds = [column.header, table.title, table.name(row)]
        kinds += [cells.text(row) for cells in table.columns if cells.type == ColumnType.TEXT]
        nouns = {noun for kind in kinds for noun in header_nouns(kind)} - STOP_WORDS
        return any(word_key(word) in nouns for word in name_words(span.before)[-1:])
    is_spaced_alike = words in map(name_words, column.items(row))
    if is_spaced_alike and column.type != ColumnType.ID:
        return False
    if not any(map(str.isdigit, text)):
        # "TEA" is a code and "tea" a word, while "snow board" is the name Snowboard.
        is_plain = {words[0], words[-1]} & STOP_WORDS or (
            len(words) == 1 and column.type == ColumnType.ID and _is_english(words[0])
        )
        return len(text) > 2 and (not is_plain or (text.isupper() and not span.question.isupper()))
    # "lt 0042" is LT-0042, but "a 1" is not A1, nor "6 13" 613.
    if " " not in text or text.isupper():
        return True
    return words[0] not in STOP_WORDS and (is_spaced_alike or len(text) > 5)


def head_noun(name: str) -> str:
    """The word that a name is about: `lock` for `Door Lock with Keypad`. Empty if it has no words."""
    return "".join(name_words(_AFTER_HEAD.split(name)[0])[-1:])
