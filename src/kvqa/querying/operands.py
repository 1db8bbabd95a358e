"""Completing a condition on a column: its comparator, and the value that the question compares the cell with."""

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from kvqa.knowledge.records import ColumnType
from kvqa.knowledge.records.column import sample
from kvqa.querying.conditions import MEMBERSHIP, ORDERINGS, value_range
from kvqa.querying.membership import texts_with
from kvqa.querying.naming import Named
from kvqa.querying.paths import Path
from kvqa.querying.query import Condition, Unsettled
from kvqa.querying.reader import Reading, Scores
from kvqa.querying.vocabulary import Comparator, Content, Reach, Tag
from kvqa.querying.weighing import HELD, MISFIT, VALUELESS, allergen_asked, flag_fit, likely
from kvqa.text.abbreviations import spelt_out
from kvqa.text.dates import find_dates
from kvqa.text.names import phrase_key
from kvqa.text.units import find_quantities
from kvqa.text.words import STOP_WORDS, content_words, lemma

# Categories are sought among the question's words in this many of a column's values.
_MOST_CATEGORIES = 300
# "Any left?" has no number, and is asked of a column of counts. Such a column has some small one.
_SMALL_COUNT = 20


class Operands:
    """One question's values, against the columns that can be reached from one table."""

    def __init__(self, reading: Reading, scores: Scores, paths: Sequence[Path], named: Sequence[Named]) -> None:
        self.reading, self.scores, self.paths, self.named = reading, scores, paths, named
        self.values = [span.text for span in reading.spans(Tag.VALUE)]

    def conditions(self, place: int, is_test: bool) -> Iterator[tuple[Condition | None, float]]:
        """None stands for a comparison that cannot be made."""
        path = self.paths[place]
        for comparator, weight in likely(self.scores.comparator[place]):
            condition, fit = self._condition(path, Comparator(comparator), is_test)
            yield condition, weight * fit

    def _condition(self, path: Path, comparator: Comparator, is_test: bool) -> tuple[Condition | None, float]:
        """The condition, and how well it suits the column and the question's values."""
        question = self.reading.question
        if path.content == Content.FLAG:
            fit = flag_fit(question, path.column.header)
            return (Condition(path, comparator), fit) if fit else (None, MISFIT)
        if comparator in (Comparator.PAST, Comparator.FUTURE) and path.content == Content.DATE:
            return Condition(path, comparator), MISFIT if any(map(find_dates, self.values)) else 1.0
        if comparator in MEMBERSHIP and path.content == Content.TEXT:
            return self._membership(path, comparator, is_test)
        # One cell of text may hold a measure, but a column of text cannot be filtered by size.
        is_ordered = path.content in (Content.NUMBER, Content.DATE) or (is_test and path.content == Content.TEXT)
        if comparator not in (*MEMBERSHIP, *ORDERINGS) or not is_ordered:
            return None, 1.0
        found = [one[:2] for one in (find_dates if path.content == Content.DATE else find_quantities)(question)]
        found = [(a, b) for a, b in found if not any(each.span.start <= a < each.span.end for each in self.named)]
        found = [(a, b) for a, b in found if not question[:a].lower().endswith(" per ")]  # "Per 100 g" is no limit.
        tagged = [span for span in found if self.reading.tagged(*span)[Tag.VALUE] > MISFIT]
        values = [question[start:end] for start, end in tagged or found]
        # "Is ten dollars enough for one?" has two numbers, and one amount.
        values = [value for value in values if value.lower() != "one"] or values
        if len(values) == 1 and (tagged or not self.compares(path)):
            (value,) = values
            return (Condition(path, comparator, value), 1.0) if _fits(path, value) else (None, MISFIT)
        is_any_left = comparator in (Comparator.GT, Comparator.LE) and _holds_counts(path) and not found
        if not self.values and comparator in ORDERINGS and (is_any_left or (is_test and self.compares(path))):
            return Condition(path, comparator), 1.0
        return None, MISFIT if self.values else 1.0

    def _membership(self, path: Path, comparator: Comparator, is_test: bool) -> tuple[Condition | None, float]:
        # A supplier that the question names is asked of the supplier's name, not of the id that refers to it.
        join = path.onward
        if join and not join.target.is_log and join.target_column != join.target.name_column:
            through = (
                one for one in self.paths if one.hops[:-1] == path.hops and one.hops and one.hops[-1] == (join, False)
            )
            names = next((one for one in through if one.place == join.target.name_column), path)
            path = path if any(len(texts_with(path.column, value)) for value in self.values) else names
        others = [
            each.span.text
            for each in self.named
            if not any(t.record.table is path.base for t in each.things) or not is_test
        ]
        allergen = allergen_asked(self.reading)
        values = self.values or self.categories(path) or ([allergen] if allergen else others[-1:])
        values = values or ([] if is_test else self.shared(path))
        if len(values) != 1:
            return None, 1.0 if values else VALUELESS
        is_held = path.column.type != ColumnType.LONG_TEXT and len(texts_with(path.column, values[0])) > 0
        return Condition(path, comparator, values[0]), HELD if is_held and not (is_test and self.values) else 1.0

    @cached_property
    def _other_words(self) -> list[str]:
        """The question's words that are neither a listed thing's name nor a header's."""
        named = " ".join(
            [*(each.span.text for each in self.named if each.things), *(spelt_out(one.label) for one in self.paths)]
        )
        known = set(map(lemma, content_words(named)))
        return [word for word in content_words(self.reading.question) if lemma(word) not in known]

    def shared(self, path: Path) -> list[str]:
        """The question's words that a log's entries use, as one value: "brakes replaced"."""
        if path.reach != Reach.ENTRIES or path.content != Content.TEXT or path.column.type == ColumnType.ID:
            return []
        shared = [word for word in self._other_words if len(texts_with(path.column, word))]
        return [" ".join(shared)] if shared else []

    def categories(self, path: Path) -> list[str]:
        """The values of a column of categories that stand in the question."""
        column = path.column
        if path.content != Content.TEXT or column.type not in (ColumnType.TEXT, ColumnType.LIST):
            return []
        texts = column.texts if column.members is None else column.members.flatten()
        asked = f" {phrase_key(self.reading.question)} "
        found = [text for text in sample(texts, _MOST_CATEGORIES) if text.lower() not in STOP_WORDS and len(text) > 2]
        return sorted((text for text in found if f" {phrase_key(text)} " in asked), key=len)[-1:]

    def compares(self, path: Path) -> bool:
        """Whether a named thing is what a cell is compared with, and not the subject of "is there any X left?"."""
        if not self.named or not _holds_counts(path):
            return bool(self.named)
        return len(self.named) > 1 or "than" in self.reading.question[: self.named[0].span.start].lower().split()


def _fits(path: Path, value: str) -> bool:
    try:
        return path.content == Content.TEXT or value_range(path.content, path.column.unit, value) is not None
    except Unsettled:
        return True  # It is a date, and running the query will say what is wrong with it.


def _holds_counts(path: Path) -> bool:
    parsed = path.column.parsed
    if path.content != Content.NUMBER or path.column.unit or parsed is None or np.isnan(parsed).all():
        return False
    return bool(np.nanmax(parsed % 1) == 0 and np.nanmin(parsed) <= _SMALL_COUNT)
