"""From the reader's scores to the queries that a question may mean, each with its probability."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from kvqa.knowledge.records.headers import header_nouns
from kvqa.querying.conditions import ORDERINGS
from kvqa.querying.naming import Named
from kvqa.querying.network import header_share
from kvqa.querying.operands import Operands
from kvqa.querying.paths import Path
from kvqa.querying.query import Query
from kvqa.querying.reader import Reading, Scores
from kvqa.querying.vocabulary import Content, Operation, Reach, Source
from kvqa.querying.weighing import HELD, LEAST, MISFIT, VALUELESS, column_fit, likely, toward_ingredients
from kvqa.text.abbreviations import spelt_out
from kvqa.text.names import phrase_key
from kvqa.text.numbers import find_numbers
from kvqa.text.words import degree, words

_ORDERED = (Content.NUMBER, Content.DATE)
_OVER_ROWS = (Operation.COUNT, Operation.SUM, Operation.MEAN, Operation.LIST, Operation.ENTRY)
_EXTREMES = (Operation.MAX, Operation.MIN, Operation.MAXVAL, Operation.MINVAL)
_BY_DATE = (Operation.LATEST, Operation.EARLIEST)
_COMPARING = (Operation.MORE, Operation.LESS)
_OF_TWO = {Operation.MAX: Operation.MORE, Operation.MIN: Operation.LESS}


class Candidate(NamedTuple):
    query: Query | None
    """None if no column holds the answer."""
    probability: float
    subject: Named | None = None
    """The thing that the question names, if the query is about that one and not the photo's."""


def plan(reading: Reading, scores: Scores, paths: Sequence[Path], named: Sequence[Named]) -> list[Candidate]:
    """What a question may mean for the rows of one table, the likeliest first."""
    operands = Operands(reading, scores, paths, named)
    # A log that has the question's own words ("brakes replaced") is likely to have the date asked for.
    logs = {path.table for path in paths if operands.shared(path)}
    dated = [HELD if path.table in logs and path.content == Content.DATE else 1 for path in paths]
    target = scores.target * [*(column_fit(path, reading, named) for path in paths), 1] * [*dated, 1]
    scores = scores._replace(target=toward_ingredients(target / target.sum(), reading, paths))
    planner, subject = _Planner(operands, scores), next(iter(named), None)
    unseen = 1 - reading.source[[Source.SEEN, Source.WRITTEN]].sum()
    naming = scores.target[-1] * scores.operation[-1, Operation.NAME] * unseen
    if not named and any(number.value > 1 for number in find_numbers(reading.question)):
        naming = 0.0  # "Which two are these?" would get only one of them.
    # "Which driver is this?" asks for a column, if there is one called Driver.
    others = (path for path in paths if not path.hops and path.place not in (None, path.base.name_column))
    fit = MISFIT if any(header_share(reading.question, path.heading) == 1 for path in others) else 1.0
    candidates = [Candidate(Query(Operation.NAME, paths[0]), naming * fit, subject)]
    candidates.append(Candidate(None, scores.target[-1] - naming, subject))
    untried = 1 - scores.target[-1]
    for place, of_target in likely(scores.target[:-1]):
        for operation, of_operation in likely(scores.operation[place]):
            untried -= of_target * of_operation
            for query, weight in planner.queries(Operation(operation), place):
                candidates.append(planner.about(query, of_target * of_operation * weight))
    total = untried + sum(candidate.probability for candidate in candidates)
    scaled = [each._replace(probability=each.probability / total) for each in candidates]
    return sorted((each for each in scaled if each.probability > LEAST), key=lambda each: -each.probability)


class _Planner:
    def __init__(self, operands: Operands, scores: Scores) -> None:
        self.operands, self.scores = operands, scores
        self.reading, self.paths, self.named = operands.reading, operands.paths, operands.named

    def queries(self, asked: Operation, place: int) -> Iterator[tuple[Query | None, float]]:
        """The ways to complete an operation on a column, each with its weight."""
        path = self.paths[place]
        if path.reach != Reach.ENTRIES and max(map(degree, words(self.reading.question)), default=0) == 1:
            asked = _OF_TWO.get(asked, asked)  # "Which has less sugar?" is of two things in the photo, not of all.
        operation, unclear = _suited(asked, path), Query(Operation.TEST, path)
        if asked == Operation.NOTE:
            yield None, 1.0
        elif operation is None:
            yield unclear, MISFIT
        elif path.is_remark and not _names_header(self.reading.question, path):
            yield unclear, 1.0
        elif operation == Operation.TEST:
            for condition, weight in self.operands.conditions(place, is_test=True):
                yield Query(operation, condition.path if condition else path, condition), weight
        elif path.reach == Reach.ENTRIES and operation not in _COMPARING:
            of_all = self.reading.of_all * (MISFIT if self.named else 1)
            for query, weight in self._filtered(Query(operation, path)):
                yield query, weight * (1 - of_all)
                yield query and replace(query, of_all=True), weight * of_all
        elif operation in (*_OVER_ROWS, *_EXTREMES):
            # One thing has one row, so its "total weight" or "top speed" is just a cell.
            is_cell = path.content != Content.ROWS and operation not in (Operation.MAX, Operation.MIN)
            yield (
                Query(Operation.CELL, path) if is_cell else unclear,
                (1 - self.reading.of_all) * (1 if is_cell else MISFIT),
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
        is_than = (
            condition and condition.comparator in ORDERINGS and not value and self.operands.compares(condition.path)
        )
        if query and named and (query.operation in _COMPARING or is_than):
            if not named[-1].things:
                return Candidate(query, weight, named[-1])
            query = replace(query, other=tuple(t for t in named.pop().things if t.record.table is query.target.base))
        if query and query.of_all and named:
            # "How many buses do we have?" is not a count of all the rows.
            return Candidate(Query(Operation.TEST, query.target, of_all=True), weight * MISFIT)
        return Candidate(query, weight, next(iter(named), None))

    def _filtered(self, query: Query) -> Iterator[tuple[Query | None, float]]:
        """The query with each filter that the question may set, and with none."""
        question, (*by_column, lacking, none) = self.reading.question, self.scores.filter
        yield None, lacking
        near = [(at, path) for at, path in enumerate(self.paths) if path.table is query.target.table]
        flags = {at for at, path in near if path.content == Content.FLAG and header_share(question, path.heading) == 1}
        picks_one = query.operation in (Operation.CELL, Operation.ENTRY)
        is_entry = picks_one or query.operation in _BY_DATE
        yield (
            query,
            none * (MISFIT**2 if flags else MISFIT if self.operands.values else VALUELESS if picks_one else 1.0),
        )
        literal = flags | {
            at for at, path in near if self.operands.categories(path) or (is_entry and self.operands.shared(path))
        }
        for place in literal.union(at for at, _ in likely(np.array(by_column))):
            if (
                self.named
                and self.paths[place].table.is_log
                and self.paths[place].place == query.target.table.name_column
            ):
                continue  # The thing that a log's entries are about is the subject, and no filter.
            share = max(by_column[place], MISFIT * none * (place in literal))
            for condition, weight in self.operands.conditions(place, is_test=False):
                unclear = Query(Operation.TEST, query.target, of_all=True)
                fit = 1.0 if condition or self.operands.values else MISFIT
                yield replace(query, condition=condition) if condition else unclear, share * weight * fit


def _suited(operation: Operation, path: Path) -> Operation | None:
    """The operation, or the one that it comes to on this column. None if it cannot be done on it."""
    content, many = path.content, path.reach == Reach.ENTRIES
    if operation == Operation.NAME:
        return Operation.CELL if content == Content.TEXT and not many else None
    if content == Content.ROWS:
        dated = operation in _BY_DATE and path.date_place is not None
        return operation if dated or operation in (Operation.COUNT, Operation.LIST) else None
    if operation == Operation.CELL and content == Content.FLAG and not many:
        return Operation.TEST
    if operation == Operation.COUNT:
        return Operation.CELL if not many else Operation.SUM if content == Content.NUMBER else None
    if operation in _BY_DATE and not (many and (path.date_place is not None or content == Content.DATE)):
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
