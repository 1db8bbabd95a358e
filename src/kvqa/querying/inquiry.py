"""One question put to a catalogue: its readings for each table, and what each gives for each thing."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np

from kvqa.knowledge.records import Catalogue, Record, Table
from kvqa.querying.naming import Named, as_things, describes, find_named, without_name
from kvqa.querying.network import header_share
from kvqa.querying.paths import find_paths
from kvqa.querying.planning import Candidate, plan
from kvqa.querying.query import Outcome, Query, Thing
from kvqa.querying.reader import QuestionReader, Reading
from kvqa.querying.running import run
from kvqa.querying.second_reading import reconsidered
from kvqa.querying.vocabulary import Operation, Source, Tag
from kvqa.recognition.subject import Subject

# Readings that need the photo, but are together less probable than this, are not worth recognising it for.
_NEGLIGIBLE = 0.05
# Of many namesakes, this many are tried. The rest count as things with other answers.
_MOST_THINGS = 30


class Finding(NamedTuple):
    """What one reading of the question gives for one thing, and the probability of both."""

    probability: float
    query: Query | None
    """None if no column holds the answer."""
    thing: Thing | None
    outcome: Outcome
    header_share: float = 0.0
    """The share of the words of the query's header that the question has."""


class Shown(NamedTuple):
    """What stands for "this": some things, or else one that is not listed."""

    things: tuple[Thing, ...] = ()
    why_not: str = "The photo shows none of the listed things."

    @classmethod
    def recognised(cls, subject: Subject) -> "Shown":
        things = []
        for record, probability, evidence in subject.sightings:
            entries = (
                record.table.columns[record.table.name_column].rows_with(record.name) if record.table.is_log else ()
            )
            things.append(Thing(record, probability, evidence, tuple(map(int, entries))))
        return cls(
            tuple(things), f"This is none of the listed things: {subject.reason}." if subject.reason else cls().why_not
        )

    @classmethod
    def called(cls, catalogue: Catalogue, name: str) -> "Shown":
        """`name` may also be a code, or where a record stands: `stock.csv:14`."""
        source, _, number = name.rpartition(":")
        tables = [table for table in catalogue.tables if table.source == source and number.isdecimal()]
        rows = [Record(table, int(row)) for table in tables for row in np.flatnonzero(table.row_numbers == int(number))]
        return cls(as_things(rows or catalogue.named(name)), _not_listed(name))


def _not_listed(name: str) -> str:
    return f"The tables do not list {name}."


class Querier:
    """Reads questions against one catalogue."""

    def __init__(self, catalogue: Catalogue, reader: QuestionReader) -> None:
        self._catalogue, self._reader = catalogue, reader
        self._paths = cache(lambda table: find_paths(catalogue, table))

    def inquire(self, whole: Reading, part: str, given: Shown | None, weights: Mapping[str, float]) -> "Inquiry":
        """`part` is the question or a half of it. `given` is the thing that the user says is meant.

        `weights` are those of the second reading.
        """
        reading = self._reader.read(part)
        named = find_named(self._catalogue, reading)
        if not named and part != whole.question:
            # In "the price and weight of the Fern Lamp", both halves are about the lamp.
            named = [
                each._replace(span=each.span._replace(start=0, end=0)) for each in find_named(self._catalogue, whole)
            ]
        things = [*(thing for each in named for thing in each.things), *(given.things if given else ())]
        known = [thing.record.table for thing in things]
        # A name draws the reader to columns of its own topic, so the question is also read without it.
        plans, unnamed = {}, without_name(part, named)
        for table in dict.fromkeys([*known, *self._catalogue.thing_tables]):
            paths = self._paths(table)
            headings = [path.heading for path in paths]
            scores = self._reader.match(reading, headings)
            if unnamed != part:
                other = self._reader.match(self._reader.read(unnamed), headings)
                scores = scores._replace(target=np.sqrt(scores.target * other.target))
            scores = scores._replace(target=reconsidered(reading, paths, scores.target / scores.target.sum(), weights))
            plans[table] = plan(reading, scores, paths, named)
        return Inquiry(reading, named, plans)


class Inquiry:
    def __init__(self, reading: Reading, named: Sequence[Named], plans: dict[Table, list[Candidate]]) -> None:
        self.reading, self._named, self._plans = reading, named, plans
        # The table that the question suits best answers for whatever is not about a known thing.
        suits = {table: sum(one.probability for one in plans[table] if _applies(one, table)) for table in plans}
        self._main = max(suits, key=suits.__getitem__, default=None)
        self._likely = [Candidate(None, 1.0)] if self._main is None else plans[self._main]

    @property
    def no_column(self) -> float:
        """The probability that no column holds the answer."""
        return sum(one.probability for one in self._likely if not one.query)

    def is_of(self, *sources: Source) -> bool:
        """Whether the answer is more likely than not to be found in these places, and in no column."""
        return self.no_column * sum(self.reading.source[source] for source in sources) > 0.5

    @property
    def unlisted(self) -> str:
        """The words of the question that seem to name something that the tables do not list."""
        return " ".join(each.span.text for each in self._named if not each.things)

    @property
    def pointer(self) -> str:
        """The words that say which thing in the photo is meant."""
        open_ = [each.span for each in self._named if len(each.things) != 1]
        return " ".join(span.text for span in self.reading.spans(Tag.POINTER) or open_[:1])

    @property
    def needs_photo(self) -> bool:
        """Whether the question is about the pictured thing, or names none or several, which the photo may settle."""
        open_ = (one for one in self._likely if not (one.query and one.query.of_all))
        pictured = sum(one.probability for one in open_ if not one.subject or len(one.subject.things) != 1)
        return bool(self._plans) and pictured > _NEGLIGIBLE

    @property
    def compares_in_photo(self) -> bool:
        return sum(one.probability for one in self._likely if _lacks_other(one.query) and not one.subject) > 0.5

    def findings(self, shown: Shown, beside: Shown | None = None) -> list[Finding]:
        """Their probabilities add up to at most 1. `beside` is a second thing in the photo."""
        found = [
            finding
            for table, candidates in self._plans.items()
            for candidate in candidates
            for finding in self._run(_with_other(candidate, beside), table, shown)
        ]
        if not found:
            return [Finding(1.0, None, None, Outcome(None, reason="Nothing that is recorded answers this."))]
        total = max(sum(finding.probability for finding in found), 1.0)
        scaled = (
            finding._replace(probability=finding.probability / total, header_share=self._header_share(finding.query))
            for finding in found
        )
        return sorted(scaled, key=lambda finding: -finding.probability)

    def _header_share(self, query: Query | None) -> float:
        return header_share(self.reading.question, query.target.heading) if query else 0.0

    def _run(self, candidate: Candidate, table: Table, shown: Shown) -> Iterator[Finding]:
        query, probability, named = candidate
        if query and query.of_all:
            if table is self._main:
                yield Finding(probability, query, None, run(query, None))
            return
        if named and table is not self._main:
            # Where the main table takes the name for a value, as in "do we get it from Acme?", it is not the subject.
            probability *= sum(one.probability for one in self._likely if one.subject)
        if named:
            # "The laptop" is no name in the tables, but may be what they say that the pictured thing is.
            described = tuple(
                thing for thing in shown.things[:_MOST_THINGS] if describes(named.span.text, thing.record)
            )
            shown = Shown(_narrowed(named.things, shown.things) or described, _not_listed(named.span.text))
        for thing in shown.things[:_MOST_THINGS]:
            if thing.record.table is table:
                absent = Outcome(None, reason=f"Nothing that is recorded about {thing.record.name} answers this.")
                yield Finding(probability * thing.probability, query, thing, run(query, thing) if query else absent)
        unlisted = 1 - sum(thing.probability for thing in shown.things)
        if table is self._main and unlisted > 0:
            yield Finding(probability * unlisted, query, None, Outcome(None, reason=shown.why_not))


def _applies(candidate: Candidate, table: Table) -> bool:
    named = candidate.subject.things if candidate.subject else ()
    return bool(candidate.query and candidate.query.is_whole) and (
        not named or any(thing.record.table is table for thing in named)
    )


def _lacks_other(query: Query | None) -> bool:
    return bool(query and query.operation in (Operation.MORE, Operation.LESS) and not query.other)


def _with_other(candidate: Candidate, beside: Shown | None) -> Candidate:
    query = candidate.query
    if not (query and _lacks_other(query) and beside and beside.things):
        return candidate
    other = beside.things[0]
    known = (other,) if other.record.table is query.target.base else ()
    return Candidate(replace(query, other=known), candidate.probability * other.probability, candidate.subject)


def _narrowed(namesakes: tuple[Thing, ...], pictured: Sequence[Thing]) -> tuple[Thing, ...]:
    """The namesakes, each as much likelier as the photo says."""
    seen = {thing.record: thing for thing in pictured}
    if len(namesakes) < 2:
        return namesakes
    rest = 1 - sum(seen[thing.record].probability for thing in namesakes if thing.record in seen)
    weighed = [
        thing._replace(probability=own.probability + rest * thing.probability, known_by=own.known_by)
        if (own := seen.get(thing.record))
        else thing._replace(probability=rest * thing.probability)
        for thing in namesakes
    ]
    return tuple(sorted(weighed, key=lambda thing: -thing.probability))
