"""What was understood of the knowledge in use, for a visitor to check."""

from dataclasses import dataclass
from typing import Any

from kvqa.knowledge.describing import describe, in_words
from kvqa.knowledge.documents import Document
from kvqa.knowledge.records import Table
from kvqa.knowledge.storage.store import STARTER, Source, Store
from kvqa.rendering.thumbnails import thumbnail
from kvqa.server.library import Opened, is_saved_upload

# Enough to see that the header and the columns were found.
_FIRST_ROWS = 3
# A cell or a passage is cut here, since one may hold pages.
_LONGEST_CELL = 200
# Of each store's taught photos, since each is decoded.
_MOST_TAUGHT = 24


@dataclass
class JoinOverview:
    """The cells of `column` are values of `key` in another `table`."""

    column: str
    table: str
    key: str


@dataclass
class TableOverview:
    source: str
    rows: int
    headers: list[str]
    first_rows: list[list[str]]
    name_column: str
    joins: list[JoinOverview]
    notes: list[str]
    """What was left out or guessed."""


@dataclass
class FileOverview:
    name: str
    """As evidence cites it."""
    upload: str | None
    """Its id, if it is an upload."""
    store: str | None
    removable: bool
    """Whether it was saved to its store through the server."""
    summary: str
    tables: list[TableOverview]
    passages: list[str]
    """How a document begins."""
    notes: list[str]


@dataclass
class TaughtPhoto:
    store: str
    thing: str
    id: str
    photo: str | None
    """A `data:` URL."""


@dataclass
class Overview:
    files: list[FileOverview]
    taught: list[TaughtPhoto]
    """Some of the photos that were taught."""
    has_things: bool
    """Whether `about` has anything to name."""
    notices: list[str]


def overview(opened: Opened) -> Overview:
    knowledge = opened.knowledge
    described = describe(knowledge)
    own = [source for source in knowledge.sources if source.contents.name != STARTER]
    taught = [photo for label in dict.fromkeys(opened.stores.values()) for photo in _taught(opened, label)]
    files = [_file(opened, source, described[str(source.path)]) for source in own]
    return Overview(files, taught, bool(knowledge.catalogue), list(knowledge.notices))


def _file(opened: Opened, source: Source, description: dict[str, Any]) -> FileOverview:
    store = opened.stores.get(source.path)
    return FileOverview(
        source.contents.name,
        opened.uploads.get(source.path),
        store,
        bool(store) and is_saved_upload(source.path),
        in_words(description)[0],
        list(map(_table, source.contents.tables, description["tables"])),
        [_cut(text) for document in source.contents.documents for text in _first_passages(document)],
        description["notes"],
    )


def _table(table: Table, description: dict[str, Any]) -> TableOverview:
    rows = range(min(len(table), _FIRST_ROWS))
    return TableOverview(
        table.source,
        len(table),
        [column.header for column in table.columns],
        [[_cut(column.text(row)) for column in table.columns] for row in rows],
        description["name_column"],
        [JoinOverview(**join) for join in description["joins"]],
        table.notes,
    )


def _first_passages(document: Document) -> list[str]:
    passages = map(document.passage, range(min(len(document), _FIRST_ROWS)))
    return [" ".join(sentence.text for sentence in passage.sentences) for passage in passages]


def _cut(text: str) -> str:
    return text if len(text) <= _LONGEST_CELL else text[:_LONGEST_CELL] + "…"


def _taught(opened: Opened, label: str) -> list[TaughtPhoto]:
    folder = Store(label).folder
    photos = [(thing, path) for thing, paths in opened.knowledge.taught.items() for path in paths]
    own = [(thing, path) for thing, path in photos if path.parent == folder][-_MOST_TAUGHT:]
    return [TaughtPhoto(label, thing, path.stem, thumbnail(path)) for thing, path in own]
