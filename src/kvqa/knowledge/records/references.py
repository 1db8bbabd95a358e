"""Finding the joins among tables: which columns hold which tables' keys."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from kvqa.knowledge.records import headers
from kvqa.knowledge.records.column import ColumnType, sample
from kvqa.knowledge.records.headers import Words, header_key, header_nouns
from kvqa.knowledge.records.joins import Join, Keys
from kvqa.knowledge.records.table import Table
from kvqa.text.codes import code_key

# How many of a column's distinct values are tried against each table.
_SAMPLE = 200
# The share of them that must be keys.
_SHARE = 0.5
# The same where the headers agree, since a table to look things up in is often incomplete.
_SHARE_IF_NAMED = 0.1
# The head of a firm may be listed as her own manager, but few others are.
_SHARE_OF_ITSELF = 0.34
# A key column may hold a few slips.
_KEY_DISTINCTNESS = 0.9
# Numbers shorter than a barcode are in many tables' id columns by chance.
_TELLING_DIGITS = 8
# Two columns that both repeat a few values would pair every row with very many.
_MOST_PAIRS = 50_000_000

_PARENT = Words("parent|manager|supervisor|reports to|mother|father|sire|dam|part of|replaces|replaced by")
_REFERRING = (ColumnType.ID, ColumnType.NAME, ColumnType.TEXT, ColumnType.LIST, ColumnType.NUMBER)


def find_joins(tables: Sequence[Table]) -> list[Join]:
    """For each column, the key columns that it refers to: the best one in each table, its own included."""
    joins = [
        join
        for source in tables
        for place, column in enumerate(source.columns)
        if column.type in _REFERRING and not column.unit and place not in source.alias_columns
        for join in _joins_of(source, place, tables)
    ]
    joins = list(_without_mirrors(joins))
    # A column that refers to another table is no key, even if no two of its cells are the same.
    references = {(join.source, join.source_column) for join in joins if not join.same_thing}
    return [
        j for j in joins if (j.target, j.target_column) not in references or j.target_column == j.target.name_column
    ]


def _joins_of(source: Table, place: int, tables: Sequence[Table]) -> list[Join]:
    column = source.columns[place]
    keys = Keys(sample(column.texts if column.members is None else column.members.values, _SAMPLE))
    joins = []
    for target in tables:
        if (target is source and place == source.name_column) or not keys.any_in(target):
            continue
        found, _, columns = keys.look_up(target)
        shares = {key: len(np.unique(found[columns == key])) / len(keys.texts) for key in set(columns.tolist())}
        for key in sorted(shares, key=shares.__getitem__, reverse=True):
            join = Join(source, place, target, key)
            if _is_possible(join) and _is_likely(join, keys.texts, shares[key]):
                joins.append(replace(join, same_thing=_is_about_the_same(join)))
                break
    return [join for join in joins if join.same_thing or _headers_agree(join)] or joins


def _is_possible(join: Join) -> bool:
    source, target = join.source, join.target
    is_name = join.target_column == target.name_column and not target.is_log
    if not (is_name or _identifies(target, join.target_column)):
        return False
    if len(source) > _MOST_PAIRS * target.columns[join.target_column].distinctness:
        return False
    if source is target:
        return join.source_column != join.target_column and not _points_at_itself(join)
    # Two branches' stock lists are more rows of one kind, and add no column to each other.
    return join.source_column != join.target_column or _header_keys(source) != _header_keys(target)


def _is_likely(join: Join, texts: Sequence[str], share: float) -> bool:
    source, target = join.source, join.target
    column, key = source.columns[join.source_column], target.columns[join.target_column]
    is_name = join.source_column == source.name_column
    if column.type == ColumnType.NUMBER or all(
        code.isdigit() and len(code) < _TELLING_DIGITS for code in map(code_key, texts)
    ):
        if source is target:
            return share >= _SHARE and _PARENT.within(column.header)
        counts = (
            column.type == ColumnType.NUMBER
            and " " in header_key(column.header)
            and headers.AMOUNT.within(column.header)
        )
        # A log's subjects are some table's things, unless its header names another kind of thing.
        is_subject = is_name and source.is_log and (min(map(len, texts)) > 2 or not header_nouns(column.header))
        is_same = header_key(column.header) == header_key(key.header) not in ("id", "no")
        return share >= _SHARE and not counts and (_headers_agree(join) or is_subject or is_same)
    if source is not target and (_headers_agree(join) or (is_name and join.target_column == target.name_column)):
        return share >= _SHARE_IF_NAMED or share * len(texts) >= _SHARE * len(key.texts)
    # One of two values is a key by chance too often.
    return share >= _SHARE and (share == 1 or len(texts) > 2)


def _points_at_itself(join: Join) -> bool:
    """Whether rows find themselves by it, as they do by a slug, or by a category that is also their name."""
    column = join.source.columns[join.source_column]
    cells = [(row, item) for row in np.flatnonzero(column.codes >= 0)[:_SAMPLE].tolist() for item in column.items(row)]
    found, targets = join.find([item for _, item in cells])
    own = np.array([row for row, _ in cells])[found] == targets
    return own.sum() > _SHARE_OF_ITSELF * len(np.unique(found))


def _headers_agree(join: Join) -> bool:
    """Whether the source's header names the target or its key, in full or cut short: `Supplier` and `Sup ID`."""
    ours = header_nouns(join.source.columns[join.source_column].header)
    theirs = header_nouns(join.target.columns[join.target_column].header) | header_nouns(join.target.title)
    pairs = (sorted((a, b), key=len) for a in ours for b in theirs)
    return any(short == long or (len(short) > 2 and long.startswith(short)) for short, long in pairs)


def _is_about_the_same(join: Join) -> bool:
    """Two tables' names or first ids. `Vendor ID` further along a row of vehicles is a reference."""
    ends = (join.source, join.source_column), (join.target, join.target_column)
    return join.source is not join.target and all(
        not table.is_log and _leads(table, place) and _identifies(table, place) for table, place in ends
    )


def _without_mirrors(joins: Sequence[Join]) -> Iterator[Join]:
    """One join for two tables of the same things. Where two columns hold each other's keys, the reference stays."""
    paired: set[frozenset[Table]] = set()
    kept: set[tuple[Table, int, Table, int]] = set()
    for join in sorted(joins, key=_precedence):
        pair = frozenset((join.source, join.target))
        is_mirror = (join.target, join.target_column, join.source, join.source_column) in kept
        if not is_mirror and not (join.same_thing and pair in paired):
            kept.add((join.source, join.source_column, join.target, join.target_column))
            paired |= {pair} if join.same_thing else set()
            yield join


def _precedence(join: Join) -> tuple[bool, bool, bool]:
    """A log refers to things, a column that repeats to one that does not, and a later column to a leading one."""
    source, place = join.source, join.source_column
    return not source.is_log, _identifies(source, place), _leads(source, place)


def _leads(table: Table, place: int) -> bool:
    """Whether the column is the name, or the first id if that stands before the name or right after it."""
    first_id = next((n for n, column in enumerate(table.columns) if column.type == ColumnType.ID), None)
    return place == table.name_column or (place == first_id and place <= table.name_column + 1)


def _identifies(table: Table, place: int) -> bool:
    """Whether the column holds the names or ids of the table's own rows, nearly all different."""
    column = table.columns[place]
    is_key = not table.is_log if place == table.name_column else column.type == ColumnType.ID
    return is_key and column.distinctness >= _KEY_DISTINCTNESS


def _header_keys(table: Table) -> list[str]:
    return [header_key(column.header) for column in table.columns]
