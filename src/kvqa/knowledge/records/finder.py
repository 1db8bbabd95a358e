"""Finding records by a name, a code, or some words of a name."""

import re
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from kvqa.knowledge.arrays.sorted_arrays import joined, locate
from kvqa.knowledge.records.headers import header_nouns
from kvqa.knowledge.records.joins import Join
from kvqa.knowledge.records.table import Record, Table
from kvqa.text.names import code_key, name_key, name_words, phrase_key, word_key
from kvqa.text.words import lemma

Hit = tuple[Record, int]
"""A record, and the column in which it matched."""

# How many rows one word puts forward. A commoner word still counts for the rows that others put forward.
_CANDIDATES = 2000
# Among more hits than this, none is preferred for its exact spelling: they are a log's entries, or variants.
_MOST_COMPARED = 200
# Where the head of a name ends: "Apron with Pocket", "Drill, cordless", "Milk 1.5%".
_AFTER_HEAD = re.compile(r"(?i) (?:with|for|of|in|on|at|from|no\.?) |[,(]| - | \d")


class Finder:
    """A cell that only refers to another table's row finds that row, and not its own."""

    def __init__(self, tables: Sequence[Table], joins: Sequence[Join]) -> None:
        self._tables = tables
        self._references = {(join.source, join.source_column) for join in joins if not join.same_thing}

    @cached_property
    def header_words(self) -> set[str]:
        """The words of every header. In a question they ask for a column, and name no thing."""
        return {noun for table in self._tables for column in table.columns for noun in header_nouns(column.header)}

    def by_name(self, text: str) -> list[Hit]:
        """By a whole name or alias, or with its forename first."""
        return self._hits("names", phrase_key(text), text)

    def by_words(self, words: Sequence[str], written: str) -> list[Hit]:
        """`by_name` for a text that is already split into words."""
        return self._hits("names", " ".join(map(word_key, words)), written)

    def by_code(self, text: str) -> list[Hit]:
        return self._hits("codes", code_key(text), text)

    def by_part(self, words: Sequence[str]) -> tuple[Record, ...]:
        """The records of the one name that has all of these words; none if several names have."""
        found = [(table, rows) for table in self._tables if len(rows := _rows_with(table, words))]
        found = [pair for pair in found if (pair[0], pair[0].name_column) not in self._references] or found
        names = set()
        for table, rows in found:
            codes = table.columns[table.name_column].codes[rows]
            names |= {phrase_key(table.name(row)) for row in rows[np.unique(codes, return_index=True)[1][:20]].tolist()}
        if len(names) != 1:
            return ()
        return tuple(Record(table, row) for table, rows in found for row in rows.tolist())

    def spelling(self, word: str) -> str | None:
        """The word as names have it, which may be as its singular ("knife" for "knives"); None if no name has it."""
        return next(
            (form for form in (word, lemma(word)) if (form == word or _is_plural(word)) and self.any_name_has([form])),
            None,
        )

    def any_name_has(self, words: Sequence[str]) -> bool:
        """Whether some table has each of these words in a name."""
        return any(all(len(table.words.find(word_key(word))[0]) for word in words) for table in self._tables)

    def is_head_of_a_name(self, word: str) -> bool:
        """Whether the word is the noun that the one name with it is about: "lock" of "Door Lock with Keypad"."""
        word = self.spelling(word) or word
        heads = (name_words(_AFTER_HEAD.split(record.name)[0])[-1:] for record in self.by_part([word])[:1])
        return any(list(map(word_key, head)) == [word_key(word)] for head in heads)

    def search(self, words: Sequence[str], limit: int) -> list[Record]:
        """Best first: by the summed rarity of the words that a name has, then the shortest name."""
        keys = {word_key(word) for text in words for word in name_words(text)}
        postings = [{key: table.words.find(key)[0] for key in keys} for table in self._tables]
        total = sum(map(len, self._tables))
        rarity = {key: np.log1p(total / max(sum(len(rows[key]) for rows in postings), 1)) for key in keys}
        scored: list[tuple[float, Record]] = []
        for table, posting in zip(self._tables, postings, strict=True):
            rows = np.unique(joined((rows[: max(limit, _CANDIDATES)] for rows in posting.values()), np.int32))
            scores = -1e-6 * _name_lengths(table, rows)
            for key in keys:
                scores[locate(posting[key], rows)[0]] += rarity[key]
            scored += [(scores[n], Record(table, int(rows[n]))) for n in (-scores).argsort(kind="stable")[:limit]]
        return [record for _, record in sorted(scored, key=lambda pair: -pair[0])[:limit]]

    def _hits(self, index: str, key: str, written: str) -> list[Hit]:
        """The cells with this key. Those spelt as `written` win over the rest, and names win over aliases."""
        found = [(table, *getattr(table, index).find(key)) for table in self._tables] if key else []
        own = [
            (table, rows[kept], columns[kept])
            for table, rows, columns in found
            if len(rows)
            and (
                kept := np.array([(table, n) not in self._references for n in range(len(table.columns))])[columns]
            ).any()
        ]
        hits = [
            (Record(table, row), column)
            for table, rows, columns in own or [entry for entry in found if entry[0].is_log]
            for row, column in zip(rows.tolist(), columns.tolist(), strict=True)
            if own or column == table.name_column
        ]
        if 1 < len(hits) <= _MOST_COMPARED:
            hits = [hit for hit in hits if _is_spelt(hit, written)] or hits
            hits = [hit for hit in hits if hit[1] not in hit[0].table.alias_columns] or hits
        return hits


def records_of(hits: Sequence[Hit]) -> tuple[Record, ...]:
    return tuple(dict.fromkeys(record for record, _ in hits))


def _is_spelt(hit: Hit, written: str) -> bool:
    (table, row), column = hit
    return name_key(written) in map(name_key, table.columns[column].items(row))


def _is_plural(word: str) -> bool:
    return not word.endswith(("ing", "ed"))


def _rows_with(table: Table, words: Sequence[str]) -> np.ndarray:
    """The rows that have every one of these words in their name or aliases."""
    rows, *others = sorted((table.words.find(word_key(word))[0] for word in words), key=len)
    for other in others:
        rows = rows[locate(other, rows)[0]]
    return rows


def _name_lengths(table: Table, rows: np.ndarray) -> np.ndarray:
    names = table.columns[table.name_column]
    offsets = np.frombuffer(names.texts.buffers()[1], np.int64)[names.texts.offset :]
    return offsets[names.codes[rows] + 1] - offsets[np.maximum(names.codes[rows], 0)]
