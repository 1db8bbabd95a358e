"""All of the user's tables, how they join, and the ways to find a record in them."""

import re
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path

from xxhash import xxh3_128_hexdigest

from kvqa.knowledge.records.column import ColumnType
from kvqa.knowledge.records.finder import Finder, Hit, of_one_name, records_of
from kvqa.knowledge.records.headers import PRINTED_CODE
from kvqa.knowledge.records.inference.logs import event_date
from kvqa.knowledge.records.joins import Join
from kvqa.knowledge.records.mentions import Mention, MentionFinder
from kvqa.knowledge.records.references import find_joins
from kvqa.knowledge.records.table import Record, Table
from kvqa.text.codes import code_key
from kvqa.text.names import name_words
from kvqa.text.words import ARTICLES


class Catalogue:
    """`taught` gives more reference photos, by the name, alias or id of their thing. An empty catalogue is falsy."""

    def __init__(self, tables: Sequence[Table] = (), taught: Mapping[str, Sequence[Path]] | None = None) -> None:
        self.tables = tuple(tables)
        self._taught = taught or {}

    def __bool__(self) -> bool:
        return bool(self.tables)

    @cached_property
    def fingerprint(self) -> str:
        """Changes with any cell, origin or reference photo's path."""
        photos = [table.photo_paths for table in self.tables], sorted(self._taught.items())
        parts = [(table.source, table.fingerprint) for table in self.tables], photos
        return xxh3_128_hexdigest(repr(parts).encode(errors="replace"))

    @cached_property
    def joins(self) -> tuple[Join, ...]:
        return tuple(find_joins(self.tables))

    @cached_property
    def thing_tables(self) -> tuple[Table, ...]:
        """The tables whose rows a photo can show.

        A table with photos always is one. Else a log is none, nor any table whose rows are about another's. Nor is one
        that others merely refer to, such as their suppliers, unless it has printed codes or a log of its own.
        If that leaves no table, the next best will do.
        """
        references = [join for join in self.joins if not join.same_thing and join.source is not join.target]
        about = [join for join in references if _is_about(join)]
        referred = {join.target for join in references} - {join.target for join in about}
        pictured = {record.table for record in self.taught} | {t for t in self.tables if t.photo_lists is not None}
        lists = [t for t in self.tables if not t.is_log and not any(join.source is t for join in about)]
        things = {table for table in lists if table not in referred or _has_printed_codes(table)}
        chosen = (things | pictured) or set(lists or self.tables)
        return tuple(table for table in self.tables if table in chosen)

    @cached_property
    def taught(self) -> dict[Record, list[Path]]:
        """The taught photos of each record that has any."""
        taught: dict[Record, list[Path]] = {}
        for name, paths in self._taught.items():
            for record in self.called(name):
                taught.setdefault(record, []).extend(paths)
        return taught

    def photos(self, record: Record) -> list[Path]:
        """The record's reference photos: its table's, then the taught ones."""
        return list(dict.fromkeys([*record.table.photos(record.row), *self.taught.get(record, ())]))

    def called(self, text: str) -> tuple[Record, ...]:
        """The records with this whole name, alias or id. A name may have its forename first."""
        return records_of(self._finder.by_name(text) or self._finder.by_code(text))

    def named(self, text: str) -> tuple[Record, ...]:
        """`called`, also after an article or in the plural; or else the records of the one name with these words."""
        words = name_words(text)
        words = [self._finder.spelling(word) for word in words[len(words) > 1 and words[0] in ARTICLES :]]
        if (records := self.called(text)) or not words:
            return records
        return self.called(" ".join(words)) or of_one_name(self._finder.with_words(words))

    def mentions(self, question: str) -> list[Mention]:
        """Where a question names records, in its order and without overlaps. The longest name wins."""
        return self._mention_finder.find(question) if self else []

    def by_code(self, text: str) -> list[Hit]:
        """The records that have this text as an id, code or name, each with that column. See `code_key`."""
        return self._finder.by_code(text)

    def fits_code_pattern(self, text: str) -> bool:
        """Whether the text has the form of the codes in some id column of things, as LT-0099 has beside LT-0042."""
        return bool(self._code_pattern.fullmatch(code_key(text)))

    def search(self, words: Sequence[str], limit: int) -> list[Record]:
        """The records whose names best match these words."""
        return self._finder.search(words, limit)

    @cached_property
    def _finder(self) -> Finder:
        return Finder(self.tables, self.joins)

    @cached_property
    def _mention_finder(self) -> MentionFinder:
        return MentionFinder(self._finder, self.thing_tables)

    @cached_property
    def _code_pattern(self) -> re.Pattern[str]:
        patterns = [
            column.code_pattern
            for table in self.thing_tables
            for place, column in enumerate(table.columns)
            if column.code_pattern and not self._finder.refers(table, place)
        ]
        return re.compile("|".join(patterns) or "(?!)")


def _is_about(join: Join) -> bool:
    """Whether the source's rows are entries about the target's, as sign-out slips are about props.

    Whatever its headers say, such a table has only numbers for names, a date, and fewer columns than the things have.
    """
    source = join.source
    if join.source_column == source.name_column:
        return True
    is_numbered = source.columns[source.name_column].type in (ColumnType.ID, ColumnType.NUMBER, ColumnType.DATE)
    # Or it begins with its own number and then the thing's, and some person's column was taken for its name.
    is_numbered |= join.source_column == 1 and all(column.type == ColumnType.ID for column in source.columns[:2])
    is_lean = len(source.columns) < len(join.target.columns) and not _has_printed_codes(source)
    return is_numbered and is_lean and event_date(source.columns) is not None


def _has_printed_codes(table: Table) -> bool:
    return any(column.type == ColumnType.ID and PRINTED_CODE.within(column.header) for column in table.columns)
