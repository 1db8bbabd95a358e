"""Columns that hold the keys of a table."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kvqa.knowledge.arrays.sorted_arrays import joined, matches
from kvqa.knowledge.arrays.terms import strings
from kvqa.knowledge.records.column import Column, ColumnType, sample
from kvqa.knowledge.records.headers import Words, header_key, header_nouns
from kvqa.knowledge.records.index import Index, hashes
from kvqa.knowledge.records.table import Table
from kvqa.text.names import code_key, phrase_key

# How many of a column's distinct values are tried against each table.
_SAMPLE = 200
# The share of them that must be keys. Lower when the headers agree, since a lookup table is often incomplete.
_SHARE = 0.5
_SHARE_IF_NAMED = 0.1
# The head of a firm may be listed as her own manager, but few others are.
_SHARE_OF_ITSELF = 0.34
_SMALL_DIGITS = 5
_PARENT = Words("parent|manager|supervisor|reports to|mother|father|sire|dam|part of|replaces|replaced by")
_BRACKETED_ID = re.compile(r".+ \(([^()]+)\)")
_REFERRING_TYPES = (ColumnType.ID, ColumnType.NAME, ColumnType.TEXT, ColumnType.LIST, ColumnType.NUMBER, ColumnType.URL)


@dataclass(frozen=True, eq=False)
class Join:
    """The cells of the source column hold keys of the target column."""

    source: Table
    source_column: int
    target: Table
    target_column: int
    same_thing: bool = False
    """Whether the two rows describe one thing, as when two files list it. If not, one refers to the other."""

    def forward(self, row: int) -> np.ndarray:
        """The target's rows that a source row refers to."""
        return np.unique(self._find(self.source.columns[self.source_column].items(row))[1])

    def backward(self, target_row: int) -> np.ndarray:
        """The source's rows that refer to a target row."""
        return np.unique(self.pairs[0][self.pairs[1] == target_row])

    @cached_property
    def targets(self) -> np.ndarray:
        """[source rows] the first row that each refers to, or -1."""
        targets = np.full(len(self.source), -1, np.int32)
        targets[self.pairs[0][::-1]] = self.pairs[1][::-1]
        return targets

    @cached_property
    def pairs(self) -> tuple[np.ndarray, np.ndarray]:
        """Every reference, as (source rows, target rows). A list's cell may make several."""
        items, occurrences, rows = self.source.columns[self.source_column].entries()
        found, targets = self._find(list(strings(items)))
        which, places = matches(found, occurrences)
        return rows[which], targets[places]

    def _find(self, texts: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
        """(sorted indices into `texts`, the target's rows that have them as keys)."""
        found, rows, columns = _Keys(texts).look_up(self.target, _is_code(self.target, self.target_column))
        kept = _key_column(self.target, columns) == self.target_column
        found, rows = found[kept], rows[kept]
        # In "Paris (Q90)" the id tells which Paris, where the whole text is no key.
        ids = {
            n: match[1] for n, text in enumerate(texts) if text[-1] == ")" and (match := _BRACKETED_ID.fullmatch(text))
        }
        if unknown := sorted(ids.keys() - set(found.tolist())) if ids else []:
            which, more, _ = _Keys([ids[n] for n in unknown]).look_up(self.target, codes=True)
            found, rows = joined([found, np.array(unknown)[which]], np.int64), joined([rows, more], np.int32)
        order = np.lexsort((rows, found))
        return found[order], rows[order]


class _Keys:
    """Texts to be looked up as names or as codes. Each kind of hash is made once, when first needed."""

    def __init__(self, texts: Sequence[str]) -> None:
        self.texts = texts
        self._hashes: dict[bool, np.ndarray] = {}

    def look_up(self, table: Table, codes: bool) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """(indices into the texts, rows, columns) of the table's cells that match."""
        if codes not in self._hashes:
            self._hashes[codes] = hashes(map(code_key if codes else phrase_key, self.texts))
        index: Index = table.codes if codes else table.names
        found, places = matches(index.keys, self._hashes[codes])
        return found, index.rows[places], index.columns[places]


def find_joins(tables: Sequence[Table]) -> list[Join]:
    """For each column, the key columns that it refers to: the best one in each table, its own included."""
    joins: list[Join] = []
    for source in tables:
        for place, column in enumerate(source.columns):
            if column.type in _REFERRING_TYPES and not column.unit and place not in source.alias_columns:
                joins += _joins_of(source, place, tables)
    return list(_without_repeats(joins))


def _joins_of(source: Table, place: int, tables: Sequence[Table]) -> list[Join]:
    column = source.columns[place]
    keys = _Keys(sample(column.texts if column.members is None else column.members.flatten(), _SAMPLE))
    candidates = []
    for target in tables:
        shares = {
            key: share
            for key, share in _shares(keys, target).items()
            if _is_plausible(Join(source, place, target, key), keys.texts, share)
        }
        if shares:
            key = max(shares, key=shares.__getitem__)
            same = target is not source and _identifies(source, place) and _identifies(target, key)
            candidates.append(Join(source, place, target, key, same and _is_about_the_same(source, place, target, key)))
    named = [join for join in candidates if _headers_agree(join) or join.same_thing]
    return named or candidates


def _shares(keys: _Keys, target: Table) -> dict[int, float]:
    """For each key column of the target, the share of the texts that it holds."""
    shares = {}
    for codes in (True, False):
        found, _, columns = keys.look_up(target, codes)
        columns = _key_column(target, columns)
        for key in np.unique(columns).tolist():
            if _is_code(target, key) == codes:
                shares[key] = len(np.unique(found[columns == key])) / len(keys.texts)
    if ids := [match[1] for match in map(_BRACKETED_ID.fullmatch, keys.texts) if match]:
        found = _Keys(ids).look_up(target, codes=True)[0]
        if len(found):
            shares[target.name_column] = shares.get(target.name_column, 0) + len(np.unique(found)) / len(keys.texts)
    return shares


def _is_plausible(join: Join, texts: Sequence[str], share: float) -> bool:
    source, target = join.source, join.target
    column, key = source.columns[join.source_column], target.columns[join.target_column]
    # A log's subjects, and a foreign key that repeats, are the keys of some other table.
    if not _identifies(target, join.target_column) and (target.is_log or join.target_column != target.name_column):
        return False
    if source is target and (join.source_column in (source.name_column, join.target_column) or _points_at_itself(join)):
        return False
    # Two branches' stock lists are more rows of one kind, and add no column to each other.
    if source is not target and _headers(source) == _headers(target) and join.source_column == join.target_column:
        return False
    if column.type == ColumnType.NUMBER or all(text.isdigit() and len(text) < _SMALL_DIGITS for text in texts):
        # Small numbers are in every id column, so only the headers can tell.
        if source is target:
            return share >= _SHARE and _PARENT.within(column.header)
        is_subject = (
            source.is_log and join.source_column == source.name_column and join.target_column == target.name_column
        )
        return share >= _SHARE and (_headers_agree(join) or is_subject)
    both_names = join.source_column == source.name_column and join.target_column == target.name_column
    if source is not target and (both_names or _headers_agree(join)):
        return share >= _SHARE_IF_NAMED or share * len(texts) >= _SHARE * len(key.texts)
    return share >= _SHARE


def _points_at_itself(join: Join) -> bool:
    """Whether rows find themselves by it, as they do by a slug, or by a category that is also their name."""
    rows = np.flatnonzero(join.source.columns[join.source_column].codes >= 0)[:_SAMPLE].tolist()
    own = [row in targets for row in rows if len(targets := join.forward(row))]
    return sum(own) > _SHARE_OF_ITSELF * len(own)


def _headers_agree(join: Join) -> bool:
    """Whether the source's header names the target's table or its key: `Supplier` and `suppliers`, `SKU` and `SKU`."""
    nouns = header_nouns(join.source.columns[join.source_column].header)
    theirs = header_nouns(join.target.columns[join.target_column].header) | header_nouns(join.target.title)
    return any(
        a == b or (len(min(a, b, key=len)) > 2 and max(a, b, key=len).startswith(min(a, b, key=len)))
        for a in nouns
        for b in theirs
    )


def _is_about_the_same(source: Table, place: int, target: Table, key: int) -> bool:
    """Two tables' names, or ids that both put first. `Vendor ID` further along a row of vehicles is a reference."""

    def leads(table: Table, column: int) -> bool:
        first_id = next((n for n, cells in enumerate(table.columns) if cells.type == ColumnType.ID), None)
        return column == table.name_column or (column == first_id and column <= table.name_column + 1)

    return not source.is_log and not target.is_log and leads(source, place) and leads(target, key)


def _without_repeats(joins: Sequence[Join]) -> Iterator[Join]:
    """One join for two tables of the same things. Where two columns hold each other's keys, the reference stays."""
    seen: set[frozenset[Table]] = set()
    kept: set[tuple[Table, int, Table, int]] = set()
    for join in sorted(joins, key=lambda join: (not join.source.is_log, _leads(join))):
        pair = frozenset((join.source, join.target))
        if (join.target, join.target_column, join.source, join.source_column) in kept or (
            join.same_thing and pair in seen
        ):
            continue
        kept.add((join.source, join.source_column, join.target, join.target_column))
        if join.same_thing:
            seen.add(pair)
        yield join


def _leads(join: Join) -> bool:
    return join.source_column in (0, join.source.name_column)


def _identifies(table: Table, place: int) -> bool:
    """Whether the column holds the table's names or ids, nearly all different."""
    column: Column = table.columns[place]
    is_key = place == table.name_column or column.type == ColumnType.ID
    return is_key and column.distinctness >= 0.9 and not (table.is_log and place == table.name_column)


def _is_code(table: Table, place: int) -> bool:
    return table.columns[place].type == ColumnType.ID


def _key_column(table: Table, columns: np.ndarray) -> np.ndarray:
    """An alias stands for the name."""
    return (
        np.where(np.isin(columns, table.alias_columns), table.name_column, columns) if table.alias_columns else columns
    )


def _headers(table: Table) -> Iterable[str]:
    return [header_key(column.header) for column in table.columns]
