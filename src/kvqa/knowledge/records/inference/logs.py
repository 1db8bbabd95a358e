"""Telling a log, whose rows are dated entries about things, from a list of things."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from kvqa.knowledge.records import headers
from kvqa.knowledge.records.column import Column, ColumnType
from kvqa.knowledge.records.headers import Words, header_key, header_nouns
from kvqa.knowledge.records.inference.name_headers import SAYS_NAME, THING, header_points
from kvqa.knowledge.records.inference.naming import is_amount

_EVENTS = (
    "log|logbook|history|journal|diary|event|entry|entrie|ticket|job|loan|rental|booking|order|invoice|sale|payment",
    "transaction|visit|service|svc|repair|maintenance|inspection|incident|observation|sighting|occurrence|reading",
    "measurement|weighing|feeding|treatment|movement|checkout|deliverie|delivery|shipment|trip|audit|appointment",
)
_EVENT = Words(*_EVENTS)
_WHEN = Words(
    "date|time|timestamp|datetime|date time|when|day|datum|fecha|month|week|opened|observed on|date (?:out|from|seen)"
)
# Dates that a thing has, and that do not date a row.
_PROPERTY = Words(
    "last|next|due|exp|expiry|expires|expiration|until|end|best before|use by|warranty|purchase|purchased|bought",
    "acquired|acquisition|birth|born|dob|death|died|made|built|installed|release|released|published|added|updated",
    "modified|started|hired|joined|planted|since|eol|registered|first",
)
_AFTER_TITLE = re.compile(r"( (\d+|export|report|list|data|all))+$")
_WITNESS = Words("recorder|observer|recorded by|observed by|logged by")
# A specimen has the date on which it was collected, and is a thing still.
_SPECIMEN = Words("accession|catalog|catalogue|specimen")
# Points for being the column that a log's entries are about, set as those in `naming` were.
_SUBJECT_TYPES = {ColumnType.ID: 2, ColumnType.TEXT: 0, ColumnType.NUMBER: -2}
_BY_HEADER = 3  # for `Vehicle`, and against `Driver`
_FULL = 2  # every entry has a subject
_REPEATS = 0.5  # which comes again
_EACH_COLUMN_RIGHT = -0.1
# Where things have ids of their own, a log's subjects repeat at least this much.
_SUBJECT_DISTINCTNESS = 0.75
# A log has its date among its first so many columns.
_LEADING_COLUMNS = 3
# The share of a log's rows that have a date.
_LEAST_DATED = 0.8


class Log(NamedTuple):
    date_column: int
    subject_column: int
    """The column that names what each entry is about."""


def find_log(columns: Sequence[Column], name: int, title: str, name_is_given: bool) -> Log | None:
    """A log has a date that is no property of a thing, and a subject that comes again or a title that says so."""
    if (when := event_date(columns)) is None:
        return None
    # An `Order no` after an asset's own tag, and its `Service tag`, number no entry.
    first_id = [column for column in columns if column.type == ColumnType.ID][:1]
    entry_ids = [
        column
        for column in first_id
        if column.distinctness == 1 and _EVENT.within(column.header) and not headers.PRINTED_CODE.within(column.header)
    ]
    says_so = _EVENT.end(_AFTER_TITLE.sub("", header_key(title))) or bool(entry_ids)
    says_so = says_so or any(_WITNESS.within(column.header) for column in columns)
    dates_rows = _WHEN.are(columns[when].header) or _EVENT.within(columns[when].header)
    place = name if name_is_given else _subject(columns, name, title, says_so, entry_ids)
    subject = columns[place]
    if name == when:
        return Log(when, place if subject.distinctness < 1 and not is_amount(subject) else when)
    comes_again = _has_several_dates(subject, columns[when])
    if any(c.distinctness == 1 and _SPECIMEN.within(c.header) for c in columns) and not comes_again:
        is_log = False
    elif says_so:
        is_log = comes_again or dates_rows or place != name
    elif any(c.type == ColumnType.ID and c.distinctness == 1 and c is not subject for c in columns):
        # Three prints called Untitled have their own ids and dates. A log begins with its date.
        is_log = (
            comes_again
            and dates_rows
            and when < min(place, _LEADING_COLUMNS)
            and subject.distinctness <= _SUBJECT_DISTINCTNESS
        )
    elif comes_again:
        is_log = (dates_rows or when < _LEADING_COLUMNS) and (
            place == name or when < name or columns[name].distinctness < 1
        )
    else:
        is_log = dates_rows and when == 0 and subject.type == ColumnType.ID
    return Log(when, place) if is_log else None


def event_date(columns: Sequence[Column]) -> int | None:
    """The column that may date each row, as `Purchased` or `Due` does not."""
    dates = {
        place: _WHEN.are(column.header) + _EVENT.within(column.header)
        for place, column in enumerate(columns)
        if column.type == ColumnType.DATE and not _PROPERTY.within(column.header)
        if column.filled >= _LEAST_DATED * len(column.codes)
    }
    return max(dates, key=dates.__getitem__, default=None)


def _subject(columns: Sequence[Column], name: int, title: str, says_so: bool, entry_ids: Sequence[Column]) -> int:
    """The name column, if its header names things; else the column that is most like a reference to a thing."""
    names = columns[name]
    # In a list of tickets, `Title` names the ticket and not the printer.
    names_entries = says_so and names.distinctness == 1 and header_key(names.header) in ("title", "name")
    if _names_things(names, title) and not (_EVENT.within(names.header) or names_entries):
        return name

    def fit(place: int) -> float:
        column, header = columns[place], columns[place].header
        if column.type not in _SUBJECT_TYPES or column in entry_ids or is_amount(column):
            return -np.inf
        is_id = column.type == ColumnType.ID
        is_own_id = is_id and column.distinctness == 1 and headers.IDENTIFIER.are(header)
        is_thing = (
            THING.are(header)
            or (THING.within(header) and (is_id or headers.IDENTIFIER.end(header)))
            or _names_things(column, title)
        )
        is_other = headers.PERSON.within(header) or headers.REMARK.within(header) or is_own_id
        counts_up = column.type == ColumnType.NUMBER and place <= 1
        score: float = _SUBJECT_TYPES[column.type] + _BY_HEADER * ((is_thing or counts_up) - is_other)
        score += _REPEATS * (column.distinctness < 1) + _FULL * column.filled / len(column.codes)
        return score + _EACH_COLUMN_RIGHT * place

    return max(range(len(columns)), key=fit)


def _has_several_dates(subject: Column, dates: Column) -> bool:
    """Whether a tenth or more of the rows give a further date for a subject."""
    filled = (subject.codes >= 0) & (dates.codes >= 0)
    pairs = subject.codes[filled].astype(np.int64) * len(dates.texts) + dates.codes[filled]
    return len(np.unique(pairs)) - len(subject.texts) >= max(1, 0.1 * len(pairs))


def _names_things(column: Column, title: str) -> bool:
    return header_points(column.header, header_nouns(title)) >= SAYS_NAME
