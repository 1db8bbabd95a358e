"""The user's things as a visitor picks among them."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice

import numpy as np
import pyarrow.compute as pc

from kvqa.decision.decision import Identity
from kvqa.knowledge.records import Catalogue, ColumnType, Record
from kvqa.querying.inquiry import Shown
from kvqa.rendering.rows import record_of
from kvqa.rendering.thumbnails import reference_photo
from kvqa.server.library import Opened

# As many as a phone's screen shows above its keyboard.
_MOST_FOUND = 6


@dataclass
class Card:
    """One of your things."""

    name: str
    origin: str
    about: str
    """Means this thing alone: its name if no other has it, else its id, else its origin."""
    photo: str | None
    """A reference photo, as a `data:` URL."""
    store: str | None
    """The store that holds it, if it can be taught photos of it."""


def cards_of(opened: Opened, things: Iterable[Identity]) -> list[Card]:
    records = (record_of(thing, opened.knowledge.catalogue) for thing in things)
    return [_card(opened, record) for record in records if record]


def search(opened: Opened, text: str) -> list[Card]:
    """By a name, a code or an origin; then by a part of a name, as while it is being typed; then by some words."""
    catalogue = opened.knowledge.catalogue
    exact = (thing.record for thing in Shown.called(catalogue, text).things)
    by_words = (record for record in catalogue.search(text.split(), _MOST_FOUND) if not record.table.is_log)
    found = dict.fromkeys(chain(islice(exact, _MOST_FOUND), _containing(catalogue, text), by_words))
    return [_card(opened, record) for record in islice(found, _MOST_FOUND)]


def _containing(catalogue: Catalogue, text: str) -> Iterator[Record]:
    for table in catalogue.thing_tables:
        names = table.columns[table.name_column]
        matching = pc.indices_nonzero(pc.match_substring(names.texts, text, ignore_case=True))[:_MOST_FOUND]
        for code in matching.to_pylist():
            rows = np.flatnonzero(names.codes == code)[: 1 if table.is_log else _MOST_FOUND]
            yield from (Record(table, row) for row in rows.tolist())


def _card(opened: Opened, record: Record) -> Card:
    knowledge, (table, row) = opened.knowledge, record
    ids = (column.text(row) for column in table.columns if column.type == ColumnType.ID)
    # An origin means another thing once a row is inserted above it, so it comes last.
    unique = next((text for text in (record.name, *ids) if _means_only(knowledge.catalogue, text, record)), None)
    # The table of documents' titles belongs to all the documents.
    files = [source for source in knowledge.sources if table in source.contents.tables]
    files = files or [source for source in knowledge.sources if source.contents.documents]
    stores = {opened.stores.get(source.path) for source in files}
    store = stores.pop() if unique and len(stores) == 1 else None
    origin = table.origin(row)
    return Card(record.name, origin, unique or origin, reference_photo(knowledge.catalogue, record), store)


def _means_only(catalogue: Catalogue, text: str, record: Record) -> bool:
    things = Shown.called(catalogue, text).things if text else ()
    return len(things) == 1 and (things[0].record == record or record.row in things[0].entries)
