"""Telling a log, whose rows are dated entries about things, from a list of things."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from kvqa.knowledge.records import headers
from kvqa.knowledge.records.column import Column, ColumnType
from kvqa.knowledge.records.headers import Words
from kvqa.knowledge.records.inference.naming import THING, is_called_a_name

_EVENTS = (
    "log|logbook|history|journal|diary|event|entry|entrie|ticket|job|loan|rental|booking|order|invoice|sale|payment",
    "transaction|visit|service|svc|repair|maintenance|inspection|incident|observation|sighting|occurrence|reading",
    "measurement|weighing|feeding|treatment|movement|checkout|deliverie|delivery|shipment|trip|test|audit|appointment",
)
_EVENT = Words(*_EVENTS)
_WHEN = Words("date|time|timestamp|datetime|date time|when|day|datum|fecha|month|week|opened|observed on|date out")
# Dates that a thing has, and that do not date a row.
_PROPERTY = Words(
    "last|next|due|exp|expiry|expires|expiration|until|end|best before|use by|warranty|purchase|purchased|bought",
    "acquired|acquisition|birth|born|dob|death|died|made|built|installed|release|released|published|added|updated",
    "modified|started|hired|joined|planted|since|eol|registered|first",
)


class Log(NamedTuple):
    date_column: int
    subject_column: int
    """The column that names what each entry is about."""


def find_log(columns: Sequence[Column], name: int, title: str, name_is_given: bool) -> Log | None:
    """A log has a date that is no property of a thing, and a subject that comes again or a title that says so."""
    dates = [
        n for n, column in enumerate(columns) if column.type == ColumnType.DATE and not _PROPERTY.within(column.header)
    ]
    dates = [n for n in dates if columns[n].filled >= 0.8 * len(columns[n].codes)]
    if not dates:
        return None
    when = max(dates, key=lambda n: _WHEN.are(columns[n].header) + _EVENT.within(columns[n].header))
    header = columns[when].header
    entry_ids = [c for c in columns if c.type == ColumnType.ID and c.distinctness == 1 and _EVENT.within(c.header)]
    says_so = _EVENT.end(re.sub(r"[\W_\d]+$", "", title)) or bool(entry_ids)
    dates_rows = _WHEN.are(header) or _EVENT.within(header)
    named = name_is_given or is_called_a_name(columns[name], title)
    subject = name if name_is_given else _subject(columns, name, named, entry_ids)
    has_own_id = any(
        c.type == ColumnType.ID and c.distinctness == 1 and c not in entry_ids and c is not columns[subject]
        for c in columns
    )
    comes_again = _has_several_dates(columns[subject], columns[when])
    if says_so:
        is_log = comes_again or dates_rows or not named
    elif has_own_id:
        # Three prints called Untitled have their own ids and dates. A log begins with its date.
        is_log = comes_again and dates_rows and when < subject and columns[subject].distinctness <= 0.75
    else:
        is_log = (comes_again and (dates_rows or when <= 2)) or (dates_rows and when == 0 and not named)
    return Log(when, subject) if is_log else None


def _subject(columns: Sequence[Column], name: int, named: bool, entry_ids: Sequence[Column]) -> int:
    """A name that the header vouches for; else the first id that is not the entry's own; else the first label."""
    if (
        named
        and not _EVENT.within(columns[name].header)
        and not (entry_ids and columns[name].distinctness == 1 and not THING.within(columns[name].header))
    ):
        return name

    def fit(column: Column) -> float:
        if column.type not in (ColumnType.ID, ColumnType.TEXT, ColumnType.NUMBER) or column in entry_ids or column.unit:
            return -10
        other = headers.PERSON.within(column.header) or headers.REMARK.within(column.header)
        own_id = column.type == ColumnType.ID and column.distinctness == 1 and headers.IDENTIFIER.are(column.header)
        thing = (
            THING.within(column.header)
            and len(column.header.split()) == 1
            or THING.within(column.header)
            and column.type == ColumnType.ID
        )
        base = {ColumnType.ID: 2, ColumnType.TEXT: 0, ColumnType.NUMBER: -3}[column.type]
        return (
            base
            + 2 * thing
            - 3 * other
            - 3 * own_id
            + 0.5 * (column.distinctness < 1)
            + 2 * column.filled / len(column.codes)
        )

    return int(np.argmax([fit(column) - 0.1 * place for place, column in enumerate(columns)]))


def _has_several_dates(subject: Column, dates: Column) -> bool:
    """Whether a tenth or more of the rows give a further date for a subject."""
    filled = (subject.codes >= 0) & (dates.codes >= 0)
    pairs = subject.codes[filled].astype(np.int64) * len(dates.texts) + dates.codes[filled]
    return len(np.unique(pairs)) - len(subject.texts) >= max(1, 0.1 * len(pairs))
