"""The records that a question names."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from kvqa.knowledge.records.column import ColumnType
from kvqa.knowledge.records.finder import Finder, records_of
from kvqa.knowledge.records.headers import header_nouns
from kvqa.knowledge.records.table import Record
from kvqa.text.dates import find_dates
from kvqa.text.names import Word, find_words, name_words, word_key
from kvqa.text.units import find_quantities, unit_symbol
from kvqa.text.words import STOP_WORDS, classes, lemma

How = Literal["name", "alias", "code", "part"]
# A UUID has five groups, and a hyphenated ISBN too.
_CODE_WORDS = 8
# No name is sought from a word further than this into a text.
_MOST_WORDS = 500
_NUMBERED = frozenset({"no", "nr", "number", "id", "code", "item", "unit", "tag"})


class Mention(NamedTuple):
    """The characters `start:end` of a question name these records.

    A `part` is some words of one name, and a `code` may be a bare number: both can be chance, so weigh them.
    """

    start: int
    end: int
    records: tuple[Record, ...]
    how: How


def find_mentions(finder: Finder, question: str) -> list[Mention]:
    """In the question's order. Of two that overlap the longer wins, and a whole name wins over a part as long."""
    words = list(find_words(question))[:_MOST_WORDS]
    found = [*_codes(finder, question, words), *_names(finder, question, words)]
    kept: list[Mention] = []
    for mention in sorted(found, key=lambda m: (m.start - m.end, m.how == "part", m.how == "code", m.start)):
        if all(mention.end <= other.start or other.end <= mention.start for other in kept):
            kept.append(mention)
    return sorted(kept, key=lambda mention: mention.start)


def _names(finder: Finder, question: str, words: list[Word]) -> Iterator[Mention]:
    spelt = [finder.spelling(word.text) for word in words]
    for first in range(len(words)):
        run: list[str] = []
        for last in range(first, len(words)):
            if not (word := spelt[last]) or not finder.any_name_has([*run, word][-3:]):
                break
            run.append(word)
            start, end = words[first].start, words[last].end
            if _cuts_a_code(question, start, end) or _is_small_talk(question, words[first : last + 1]):
                continue
            if hits := finder.by_words(run, question[start:end]):
                is_name = any(column == record.table.name_column for record, column in hits)
                if not all(map(str.isdigit, run)):
                    yield Mention(start, end, records_of(hits), "name" if is_name else "alias")
            elif _may_be_a_part(finder, question, words[first : last + 1]) and (records := finder.by_part(run)):
                yield Mention(start, end, records, "part")


def _codes(finder: Finder, question: str, words: list[Word]) -> Iterator[Mention]:
    measures = [(q.start, q.end) for q in find_quantities(question) if q.unit]
    measures += [(date.start, date.end) for date in find_dates(question) if date.end - date.start > len("2024")]
    for first in range(len(words)):
        for last in range(first, min(first + _CODE_WORDS, len(words))):
            start, end = words[first].start, words[last].end
            text = question[start:end]
            if not (hits := finder.by_code(text)) or _cuts_a_code(question, start, end):
                continue
            if not any(a <= start and end <= b and (a, b) != (start, end) for a, b in measures):
                before = words[first - 1].text if first else ""
                numbered = question[:start].endswith("#") or before in _NUMBERED
                if hits := [hit for hit in hits if _is_meant_as_code(text, "" if numbered else before or "?", *hit)]:
                    yield Mention(start, end, records_of(hits), "code")


def _is_meant_as_code(text: str, before: str, record: Record, place: int) -> bool:
    """Whether a text that has a cell's key was meant as that code. `before` is empty after "number" or "#"."""
    column, words = record.table.columns[place], name_words(text)
    if text.isdigit():
        # A small number needs a word for what it numbers: "bus 7", but not "older than 7".
        kinds = [column.header, record.table.title, record.name]
        kinds += [cells.text(record.row) for cells in record.table.columns if cells.type == ColumnType.TEXT]
        labels = {noun for kind in kinds for noun in header_nouns(kind)}
        return len(text) > 2 or not before or (word_key(before) in labels and before not in STOP_WORDS)
    if words in map(name_words, column.items(record.row)) and not text.replace(" ", "").isalpha():
        return column.type == ColumnType.ID and (
            len(words) == 1 or " " not in text or words[0] != "a" or text[0] == "A"
        )
    if not any(map(str.isdigit, text)):
        # Letters alone: "TEA" is a code and "tea" a word. "Snow board" is the name "Snowboard".
        ordinary = len(words) == 1 and (words[0] in STOP_WORDS or bool(classes(lemma(words[0]))))
        return (
            len(text) > 2 and not STOP_WORDS & set(words[:: len(words) - 1 or 1]) and (text.isupper() or not ordinary)
        )
    # Spaced otherwise than the cell: "lt 0042" is LT-0042, but "a 1" is not A1, nor "6 13" 613.
    return " " not in text or (text.isupper() or (words[0] not in STOP_WORDS and len(text) > 4))


def _cuts_a_code(question: str, start: int, end: int) -> bool:
    """Whether the span is a piece of something like AP-310-XL, 1987.3.4 or 12.50."""
    before, after = question[max(start - 2, 0) : start + 1], question[end - 1 : end + 2]
    joint = r"\d[.,:]\d|\d[-/_]\w|\w[-/_]\d"
    return bool(re.fullmatch(joint, before) or re.fullmatch(joint, after))


def _is_small_talk(question: str, words: list[Word]) -> bool:
    """Words like "it" and "can" name the novel or the tin only with a capital within the sentence, or after "the"."""
    if not all(word.text in STOP_WORDS for word in words):
        return False
    before = question[: words[0].start].rstrip()
    capital = question[words[0].start].isupper() and words[0].text != "i" and before[-1:] not in ("", ".", "?", "!")
    return not capital and not re.search(r"(?i)\b(the|a|my|our)$", before)


def _may_be_a_part(finder: Finder, question: str, words: list[Word]) -> bool:
    """Whether these words are more likely a short form of some name than the question's own words."""
    texts = [word.text for word in words]
    if texts[0] in STOP_WORDS or texts[-1] in STOP_WORDS:
        return False
    telling = [word for word in words if word.text not in STOP_WORDS and not word.text.isdigit()]
    telling = [
        word for word in telling if word_key(word.text) not in finder.header_words and not unit_symbol(word.text)
    ]
    if len(words) > 1 or not telling:
        return bool(telling)
    [word] = telling
    kinds = classes(word.text) or classes(lemma(word.text))
    before = question[: word.start].rstrip()
    if not kinds or (
        question[word.start].isupper() and before[-1:] not in ("", ".", "?", "!") and not question.isupper()
    ):
        return len(word.text) > 2
    # A common noun must be what the name is about ("the lock", not "the door", for a door lock), and no "any milk".
    definite = re.search(r"(?i)\b(the|my|our|your|a|an|many|much)( \w+)?$", before)
    return bool(definite) and bool(set(kinds) & set("TMCPn")) and finder.is_head_of_a_name(word.text)
