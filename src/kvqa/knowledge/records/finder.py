"""Finding records by a name, a code, or some words of a name."""

from collections.abc import Sequence

import numpy as np

from kvqa.knowledge.arrays.sorted_arrays import joined, locate
from kvqa.knowledge.records.column import ColumnType
from kvqa.knowledge.records.index import Index
from kvqa.knowledge.records.joins import Join
from kvqa.knowledge.records.table import Record, Table
from kvqa.text.codes import code_key
from kvqa.text.names import name_key, name_words, phrase_key, word_key
from kvqa.text.words import lemma

Hit = tuple[Record, int]
"""A record, and the column in which it matched."""

# How many rows one word puts forward. A commoner word still counts for the rows that others put forward.
_CANDIDATES = 2000
# Among more hits than this, none is preferred for its exact spelling: they are a log's entries, or variants.
_MOST_COMPARED = 200


class Finder:
    """Looks in every table's indexes. A cell that only refers to another row finds that row, and not its own."""

    def __init__(self, tables: Sequence[Table], joins: Sequence[Join]) -> None:
        self.tables = tables
        self._refers = {table: np.zeros(len(table.columns), bool) for table in tables}
        for join in joins:
            self._refers[join.source][join.source_column] |= not join.same_thing

    def refers(self, table: Table, column: int) -> bool:
        """Whether the column's cells are the keys of other rows."""
        return bool(self._refers[table][column])

    def by_name(self, text: str, written: str = "") -> list[Hit]:
        """By a whole name or alias, or with its forename first. `written` is the text before any respelling.

        A name that is an id is found by `by_code`.
        """
        hits = self._hits([table.names for table in self.tables], phrase_key(text), written or text)
        return [(record, column) for record, column in hits if record.table.columns[column].type != ColumnType.ID]

    def by_code(self, text: str) -> list[Hit]:
        return self._hits([table.codes for table in self.tables], code_key(text), text)

    def with_words(self, words: Sequence[str]) -> dict[Table, np.ndarray]:
        """The rows whose name or aliases have all of these words, for each table that has any."""
        found = {}
        for table in self.tables:
            rows, *others = sorted((table.words.find(key)[0] for key in set(map(word_key, words))), key=len)
            for other in others:
                rows = rows[locate(other, rows)[0]]
            if len(rows):
                found[table] = rows
        return {table: rows for table, rows in found.items() if not self.refers(table, table.name_column)} or found

    def spelling(self, word: str) -> str:
        """The word as names have it: as it is, or else as its singular, "knife" for "knives"."""
        is_verb_form = word.endswith(("ing", "ed"))
        return word if is_verb_form or self.with_words([word]) else lemma(word)

    def search(self, words: Sequence[str], limit: int) -> list[Record]:
        """Best first: by the summed rarity of the words that a name has, then the shortest name."""
        keys = sorted({word_key(word) for text in words for word in name_words(text)})
        postings = [{key: table.words.find(key)[0] for key in keys} for table in self.tables]
        total = sum(map(len, self.tables))
        rarity = {key: np.log1p(total / max(sum(len(rows[key]) for rows in postings), 1)) for key in keys}
        scored: list[tuple[float, Record]] = []
        for table, posting in zip(self.tables, postings, strict=True):
            rows = np.unique(joined((rows[: max(limit, _CANDIDATES)] for rows in posting.values()), np.int32))
            scores = -1e-6 * _name_lengths(table, rows)
            for key in keys:
                scores[locate(posting[key], rows)[0]] += rarity[key]
            scored += [(scores[n], Record(table, int(rows[n]))) for n in (-scores).argsort(kind="stable")[:limit]]
        return [record for _, record in sorted(scored, key=lambda pair: -pair[0])[:limit]]

    def _hits(self, indexes: Sequence[Index], key: str, written: str) -> list[Hit]:
        """The cells with this key. Those spelt as `written` win over the rest, and names win over aliases."""
        found = [(table, *index.find(key)) for table, index in zip(self.tables, indexes, strict=True) if key]
        found = [entry for entry in found if len(entry[1])]
        # A log may have entries about a thing that its table of things lacks.
        hits = [
            hit for table, rows, columns in found for hit in _kept(table, rows, columns, ~self._refers[table][columns])
        ]
        hits = hits or [hit for t, rows, columns in found for hit in _kept(t, rows, columns, columns == t.name_column)]
        if 1 < len(hits) <= _MOST_COMPARED:
            hits = [hit for hit in hits if _is_spelt(hit, written)] or hits
            hits = [(record, column) for record, column in hits if column not in record.table.alias_columns] or hits
        return hits


def records_of(hits: Sequence[Hit]) -> tuple[Record, ...]:
    return tuple(dict.fromkeys(record for record, _ in hits))


def of_one_name(found: dict[Table, np.ndarray]) -> tuple[Record, ...]:
    """The records at these rows, if all have the same name; else none."""
    names = set()
    for table, rows in found.items():
        _, firsts = np.unique(table.columns[table.name_column].codes[rows[:_CANDIDATES]], return_index=True)
        names |= {phrase_key(table.name(row)) for row in rows[firsts[:_MOST_COMPARED]].tolist()}
    return (
        tuple(Record(table, row) for table, rows in found.items() for row in rows.tolist()) if len(names) == 1 else ()
    )


def _kept(table: Table, rows: np.ndarray, columns: np.ndarray, kept: np.ndarray) -> list[Hit]:
    return [
        (Record(table, row), column) for row, column in zip(rows[kept].tolist(), columns[kept].tolist(), strict=True)
    ]


def _is_spelt(hit: Hit, written: str) -> bool:
    (table, row), column = hit
    return name_key(written) in map(name_key, table.columns[column].items(row))


def _name_lengths(table: Table, rows: np.ndarray) -> np.ndarray:
    names = table.columns[table.name_column]
    offsets = np.frombuffer(names.texts.buffers()[1], np.int64)[names.texts.offset :]
    return offsets[names.codes[rows] + 1] - offsets[np.maximum(names.codes[rows], 0)]
