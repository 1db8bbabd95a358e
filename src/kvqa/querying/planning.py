"""From the reader's scores to the queries that a question may mean, each with its probability.

The reader sees headers and one sample cell. What the cells themselves say is added here: whether an operation suits
its column's type, and whether the question's value is one that the column holds.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from kvqa.knowledge.records import ColumnType
from kvqa.knowledge.records.column import sample
from kvqa.knowledge.records.headers import header_nouns
from kvqa.querying.conditions import MEMBERSHIP, ORDERINGS, value_range
from kvqa.querying.ingredients import allergens_in, diets_in
from kvqa.querying.membership import texts_with
from kvqa.querying.naming import Named
from kvqa.querying.network import header_share
from kvqa.querying.paths import Path
from kvqa.querying.query import Condition, Query, Unsettled
from kvqa.querying.reader import Reading, Scores
from kvqa.querying.vocabulary import Comparator, Content, Operation, Reach, Tag
from kvqa.text.abbreviations import spelt_out
from kvqa.text.dates import find_dates
from kvqa.text.names import phrase_key
from kvqa.text.units import convert, find_quantities, unit_symbol
from kvqa.text.words import STOP_WORDS

# Parts of a query that are less probable than this are not tried, and count as no answer.
_LEAST = 0.004
_MOST_TRIED = 4
# What is left of a reading's probability when it does not suit the column's type or leaves a value unused.
_MISFIT = 0.1
# How much likelier a reading is when its column holds the very value that the question gives.
_HELD = 20.0
# Categories are sought among the question's words in columns with at most this many different values.
_MOST_CATEGORIES = 300
# "Any left?" has no number, and is asked of a column of counts. Such a column has some small one.
_SMALL_COUNT = 20

# "The owner's tickets" is asked far less often than "its tickets", in much the same words.
_ROUNDABOUT = 0.1
# How much likelier a column is when it measures what the question's unit does.
_SAME_UNIT = 3.0
_ASKED_UNIT = re.compile(r"\b(?:many|in) ([a-z]{2,}(?:[ -][a-z]+)?)", re.IGNORECASE)

# A question with no value in it is seldom a test of a cell of text: "status?" asks for the cell.
_VALUELESS = 0.3

_ORDERED = (Content.NUMBER, Content.DATE)
_OVER_ROWS = (Operation.COUNT, Operation.SUM, Operation.MEAN, Operation.LIST, Operation.ENTRY)
_EXTREMES = (Operation.MAX, Operation.MIN, Operation.MAXVAL, Operation.MINVAL)
_BY_DATE = (Operation.LATEST, Operation.EARLIEST)
_COMPARING = (Operation.MORE, Operation.LESS)


class Candidate(NamedTuple):
    query: Query | None
    """None if no column holds the answer."""
    probability: float
    subject: Named | None = None
    """The thing that the question names, if the query is about that one and not the photo's."""


def plan(reading: Reading, scores: Scores, paths: Sequence[Path], named: Sequence[Named]) -> list[Candidate]:
    """What a question may mean for the rows of one table, the likeliest first."""
    target = scores.target * [*(_prior(path, reading.question) for path in paths), 1]
    scores = scores._replace(target=target / target.sum())
    planner, subject = _Planner(reading, scores, paths, named), next(iter(named), None)
    naming = scores.target[-1] * scores.operation[-1, Operation.NAME]
    # "Which driver is this?" asks for a column, if there is one called Driver.
    others = (path for path in paths if not path.hops and path.place not in (None, path.base.name_column))
    fit = _MISFIT if any(header_share(reading.question, path.heading) == 1 for path in others) else 1.0
    candidates = [Candidate(Query(Operation.NAME, paths[0]), naming * fit, subject)]
    candidates.append(Candidate(None, scores.target[-1] - naming, subject))
    untried = 1 - scores.target[-1]
    for place, of_target in _likely(scores.target[:-1]):
        for operation, of_operation in _likely(scores.operation[place]):
            untried -= of_target * of_operation
            for query, weight in planner.queries(Operation(operation), place):
                candidates.append(planner.about(query, of_target * of_operation * weight))
    total = untried + sum(candidate.probability for candidate in candidates)
    scaled = [each._replace(probability=each.probability / total) for each in candidates]
    return sorted((each for each in scaled if each.probability > _LEAST), key=lambda each: -each.probability)


def _prior(path: Path, question: str) -> float:
    """What the reader cannot see: a roundabout way to a column, or a unit other than the one asked for."""
    hops = [hop for hop in path.hops if not hop.join.same_thing]
    prior = _ROUNDABOUT if len(hops) > 1 and any(hop.backward for hop in hops) else 1.0
    asked = _ASKED_UNIT.search(question)
    unit = asked and (unit_symbol(asked[1].replace("-", " ")) or unit_symbol(asked[1].split()[0]))
    if unit and path.content == Content.NUMBER and path.column.unit:
        prior *= _MISFIT**2 if convert(1, unit, path.column.unit) is None else _SAME_UNIT
    return prior


def _likely(probabilities: np.ndarray) -> list[tuple[int, float]]:
    order = np.argsort(-probabilities)[:_MOST_TRIED].tolist()
    return [(at, float(probabilities[at])) for at in order if probabilities[at] > _LEAST]


class _Planner:
    def __init__(self, reading: Reading, scores: Scores, paths: Sequence[Path], named: Sequence[Named]) -> None:
        self.reading, self.scores, self.paths, self.named = reading, scores, paths, named
        self.values = [span.text for span in reading.spans(Tag.VALUE)]

    def queries(self, asked: Operation, place: int) -> Iterator[tuple[Query | None, float]]:
        """The ways to complete an operation on a column, each with its weight."""
        path = self.paths[place]
        operation, unclear = _suited(asked, path), Query(Operation.TEST, path)
        if asked == Operation.NOTE:
            yield None, 1.0
        elif operation is None:
            yield unclear, _MISFIT
        elif path.is_remark and not _names_header(self.reading.question, path):
            yield unclear, 1.0
        elif operation == Operation.TEST:
            for condition, weight in self._conditions(place, is_test=True):
                yield Query(operation, condition.path if condition else path, condition), weight
        elif path.reach == Reach.ENTRIES and operation not in _COMPARING:
            of_all = self.reading.of_all * (_MISFIT if self.named else 1)
            for query, weight in self._filtered(Query(operation, path)):
                yield query, weight * (1 - of_all)
                yield query and replace(query, of_all=True), weight * of_all
        elif operation in (*_OVER_ROWS, *_EXTREMES):
            # One thing has one row, so its "total weight" or "top speed" is just a cell.
            is_cell = path.content != Content.ROWS and operation not in (Operation.MAX, Operation.MIN)
            yield (
                Query(Operation.CELL, path) if is_cell else unclear,
                (1 - self.reading.of_all) * (1 if is_cell else _MISFIT),
            )
            for query, weight in self._filtered(Query(operation, path, of_all=True)):
                yield query, weight * self.reading.of_all
        else:
            yield Query(operation, path), 1.0

    def about(self, query: Query | None, weight: float) -> Candidate:
        """Shares out the named things: the subject, what it is compared with, or the condition's value."""
        condition = query.condition if query else None
        value = condition.value if condition else ""
        named = [each for each in self.named if not (value and each.span.text in value)]
        is_than = condition and condition.comparator in ORDERINGS and not value and self._compares(condition.path)
        if query and named and (query.operation in _COMPARING or is_than):
            if not named[-1].things:
                return Candidate(query, weight, named[-1])
            query = replace(query, other=tuple(t for t in named.pop().things if t.record.table is query.target.base))
        if query and query.of_all and named:
            # "How many buses do we have?" is not a count of all the rows.
            return Candidate(Query(Operation.TEST, query.target, of_all=True), weight * _MISFIT)
        return Candidate(query, weight, next(iter(named), None))

    def _compares(self, path: Path) -> bool:
        """Whether a named thing is what a cell is compared with, and not the subject of "is there any X left?"."""
        if not self.named or not _holds_counts(path):
            return bool(self.named)
        return len(self.named) > 1 or "than" in self.reading.question[: self.named[0].span.start].lower().split()

    def _filtered(self, query: Query) -> Iterator[tuple[Query | None, float]]:
        """The query with each filter that the question may set, and with none."""
        question, (*by_column, lacking, none) = self.reading.question, self.scores.filter
        yield None, lacking
        near = [(at, path) for at, path in enumerate(self.paths) if path.table is query.target.table]
        flags = {at for at, path in near if path.content == Content.FLAG and header_share(question, path.heading) == 1}
        yield query, none * (_MISFIT**2 if flags else _MISFIT if self.values else 1.0)
        literal = flags | {at for at, path in near if self._categories(path)}
        for place in literal.union(at for at, _ in _likely(np.array(by_column))):
            share = max(by_column[place], _MISFIT * none * (place in literal))
            for condition, weight in self._conditions(place, is_test=False):
                unclear = Query(Operation.TEST, query.target, of_all=True)
                yield replace(query, condition=condition) if condition else unclear, share * weight

    def _conditions(self, place: int, is_test: bool) -> Iterator[tuple[Condition | None, float]]:
        """None stands for a comparison that cannot be made."""
        path = self.paths[place]
        for comparator, weight in _likely(self.scores.comparator[place]):
            condition, fit = self._condition(path, Comparator(comparator), is_test)
            yield condition, weight * fit

    def _condition(self, path: Path, comparator: Comparator, is_test: bool) -> tuple[Condition | None, float]:
        """The condition, and how well it suits the column and the question's values."""
        question = self.reading.question
        if path.content == Content.FLAG:
            fit = _flag_fit(question, path.column.header)
            return (Condition(path, comparator), fit) if fit else (None, _MISFIT)
        if comparator in (Comparator.PAST, Comparator.FUTURE) and path.content == Content.DATE:
            return Condition(path, comparator), _MISFIT if any(map(find_dates, self.values)) else 1.0
        if comparator in MEMBERSHIP and path.content == Content.TEXT:
            return self._membership(path, comparator, is_test)
        if comparator not in (*MEMBERSHIP, *ORDERINGS) or path.content == Content.ROWS:
            return None, 1.0
        found = [one[:2] for one in (find_dates if path.content == Content.DATE else find_quantities)(question)]
        found = [(a, b) for a, b in found if not any(each.span.start <= a < each.span.end for each in self.named)]
        tagged = [span for span in found if self.reading.tagged(*span)[Tag.VALUE] > _MISFIT]
        if len(tagged or found) == 1 and (tagged or not self._compares(path)):
            value = question[slice(*(tagged or found)[0])]
            return (Condition(path, comparator, value), 1.0) if _fits(path, value) else (None, _MISFIT)
        is_any_left = comparator in (Comparator.GT, Comparator.LE) and _holds_counts(path) and not found
        if not self.values and comparator in ORDERINGS and (is_any_left or (is_test and self._compares(path))):
            return Condition(path, comparator), 1.0
        return None, _MISFIT if self.values else 1.0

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
        values = self.values or self._categories(path) or others[-1:]
        if len(values) != 1:
            return None, 1.0 if values else _VALUELESS
        is_held = path.column.type != ColumnType.LONG_TEXT and len(texts_with(path.column, values[0])) > 0
        return Condition(path, comparator, values[0]), _HELD if is_held else 1.0

    def _categories(self, path: Path) -> list[str]:
        """The values of a column of categories that stand in the question."""
        column = path.column
        if path.content != Content.TEXT or column.type not in (ColumnType.TEXT, ColumnType.LIST):
            return []
        texts = column.texts if column.members is None else column.members.flatten()
        asked = f" {phrase_key(self.reading.question)} "
        found = [text for text in sample(texts, _MOST_CATEGORIES) if text.lower() not in STOP_WORDS and len(text) > 2]
        return sorted((text for text in found if f" {phrase_key(text)} " in asked), key=len)[-1:]


def _suited(operation: Operation, path: Path) -> Operation | None:
    """The operation, or the one that it comes to on this column. None if it cannot be done on it."""
    content, many = path.content, path.reach == Reach.ENTRIES
    if operation == Operation.NAME:
        return Operation.CELL if content == Content.TEXT and not many else None
    if content == Content.ROWS:
        dated = operation in _BY_DATE and path.table.date_column is not None
        return operation if dated or operation in (Operation.COUNT, Operation.LIST) else None
    if operation == Operation.CELL and content == Content.FLAG and not many:
        return Operation.TEST
    if operation == Operation.COUNT:
        return Operation.CELL if not many else Operation.SUM if content == Content.NUMBER else None
    if operation in _BY_DATE and not (many and (path.table.date_column is not None or content == Content.DATE)):
        return Operation.CELL if not many else None
    if operation in (Operation.SUM, Operation.MEAN):
        return operation if content == Content.NUMBER else None
    if operation in (*_EXTREMES, *_COMPARING):
        return operation if content in _ORDERED else None
    if operation in (Operation.LIST, Operation.ENTRY) and not many:
        return Operation.CELL
    return None if operation == Operation.SAME and many else operation


def _names_header(question: str, path: Path) -> bool:
    return not header_nouns(spelt_out(path.column.header)).isdisjoint(phrase_key(question).split())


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


def _flag_fit(question: str, header: str) -> float:
    """A flag for one allergen or diet says nothing of another, however near the two are in meaning."""
    asked, flagged = allergens_in(question) | diets_in(question), allergens_in(header) | diets_in(header)
    return 1.0 if not (asked and flagged) else _HELD if asked & flagged else 0.0
