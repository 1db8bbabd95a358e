"""Saying what was understood of each file, and what is known of a thing."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from kvqa.errors import InputError
from kvqa.graphs.facts import Fact
from kvqa.knowledge.base import Knowledge
from kvqa.knowledge.records import Catalogue, ColumnType, Table, headers, summary
from kvqa.knowledge.storage.contents import Contents, is_gone
from kvqa.knowledge.storage.teaching import suggestion


def describe(knowledge: Knowledge) -> dict[str, dict[str, Any]]:
    """By each file's path: its counts, its notes, and its tables' name columns, column types and joins, as JSON."""
    return {str(source.path): _file(source.contents, knowledge.catalogue) for source in knowledge.sources}


def in_words(description: dict[str, Any]) -> tuple[str, list[str]]:
    """One file's description as a line of counts, and further lines about its tables."""
    nouns = {"facts": "fact", "entities": "entity", "aliases": "alias", "photos": "photo", "passages": "passage"}
    counts = ", ".join(_count(description[many], one, many) for many, one in nouns.items() if description[many])
    lines = [line for table in description["tables"] for line in _table_in_words(table)]
    return counts + " (commonsense)" * description["commonsense"], lines + [f"note: {n}" for n in description["notes"]]


def unused_photos(knowledge: Knowledge) -> list[str]:
    """A sentence for each taught thing that no table lists any more, as after a change of its name or name column."""
    return [
        f"No table lists {name!r} now, so its {_count(len(photos), 'taught photo')} cannot be used; "
        f"`teach` under its new name, or `forget`: {', '.join(map(str, photos))}"
        for name, photos in knowledge.taught.items()
        if not knowledge.catalogue.called(name)
    ]


def alias_columns(table: Table) -> list[int]:
    """The columns that hold nothing but other names. A column of Latin names gives other names too, but also facts."""
    return [place for place in table.alias_columns if headers.ALIAS.are(table.columns[place].header)]


def fact_columns(table: Table) -> list[int]:
    """All columns but those of the names, the aliases and the photos."""
    others = {table.name_column, *alias_columns(table)}
    return [n for n, column in enumerate(table.columns) if n not in others and column.type != ColumnType.PHOTO]


@dataclass
class Known:
    """What is known of a thing or a term."""

    facts: list[Fact] = field(default_factory=list)
    aliases: list[str] = field(default_factory=list)
    photos: list[Path] = field(default_factory=list)
    more: int = 0
    """How many facts lie past the limit."""


def look_up(knowledge: Knowledge, term: str, limit: int) -> Known:
    """The facts about a term and those that have it as their value, at most `limit` for each table and direction."""
    catalogue, graph, known = knowledge.catalogue, knowledge.commonsense, Known()
    records = catalogue.called(term)
    names = dict.fromkeys([term, *(record.name for record in records)])
    for table in catalogue.tables:
        places = fact_columns(table)
        own = [(row, place) for other, row in records if other is table for place in places]
        naming = [(int(row), p) for p in places for name in names for row in table.columns[p].rows_with(name)]
        own = [(row, place) for row, place in own if table.columns[place].codes[row] >= 0]
        for cells in (own, sorted(set(naming) - set(own))):
            known.facts += [fact for cell in cells[:limit] for fact in table.facts(*cell)]
            known.more += len(cells[limit:])
    known.aliases = list(dict.fromkeys(alias for table, row in records for alias in table.aliases(row)))
    known.photos = list(dict.fromkeys(p for record in records for p in catalogue.photos(record) if not is_gone(p)))
    ids = graph.find([term])
    shown = list(dict.fromkeys(graph.around(ids, limit).ref.tolist()))
    known.facts += graph.facts(shown)
    known.more += len(set(graph.around(ids, graph.fact_count).ref.tolist())) - len(shown)
    if not (known.facts or records):
        raise InputError(f"nothing is known about {term!r}{suggestion(catalogue, term)}")
    return known


def _file(contents: Contents, catalogue: Catalogue) -> dict[str, Any]:
    tables = contents.tables
    return {
        "facts": sum(len(segment.head) for segment in contents.segments)
        + sum(
            _values(table, place, table.columns[place].given_apart) for table in tables for place in fact_columns(table)
        ),
        "entities": sum(
            len(table.columns[table.name_column].texts) if table.is_log else len(table) for table in tables
        ),
        "aliases": sum(_values(table, place, True) for table in tables for place in alias_columns(table)),
        "photos": sum(not is_gone(photo) for photo in contents.photos()),
        "passages": sum(map(len, contents.documents)),
        "commonsense": bool(contents.segments),
        "tables": [summary.describe(table, catalogue) for table in tables],
        "notes": contents.remarks(),
    }


def _values(table: Table, place: int, by_member: bool) -> int:
    column = table.columns[place]
    if by_member and column.members is not None:
        return int(np.diff(column.members.offsets.to_numpy())[column.codes[column.codes >= 0]].sum())
    return column.filled


def _table_in_words(table: dict[str, Any]) -> Iterator[str]:
    rows, name = _count(table["rows"], "row"), table["name_column"]
    if table["log_dated_by"]:
        yield f"{table['source']}: a log of {rows} about each {name}, dated by {table['log_dated_by']}"
    else:
        yield f"{table['source']}: {rows}, named by {name}"
    by_type: dict[str, list[str]] = {}
    for column in table["columns"]:
        unit = column["unit"] and column["unit"] not in column["header"]
        by_type.setdefault(column["type"], []).append(column["header"] + f" ({column['unit']})" * bool(unit))
    yield from (f"  {kind}: {', '.join(names)}" for kind, names in by_type.items())
    yield from (f"  join: {join['column']} is {join['key']} in {join['table']}" for join in table["joins"])
    yield from (f"  note: {note}" for note in table["notes"])


def _count(number: int, one: str, many: str = "") -> str:
    return f"{number:,} {one if number == 1 else many or one + 's'}"
