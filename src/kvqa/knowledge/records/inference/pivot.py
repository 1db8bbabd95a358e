"""A user's triples as records: a row for each head and a column for each relation."""

from pathlib import Path

import numpy as np
import pyarrow as pa

from kvqa.knowledge.arrays.sorted_arrays import row_starts
from kvqa.knowledge.arrays.terms import strings, term_ids
from kvqa.knowledge.graph.statements import Statements
from kvqa.knowledge.records import headers
from kvqa.knowledge.records.headers import Words
from kvqa.knowledge.records.inference.building import build_table
from kvqa.knowledge.records.inference.cells import gathered
from kvqa.knowledge.records.table import Table
from kvqa.tabular.table import Column as TextColumn

# Up to this many triples are records whatever their shape, within the next two limits.
_FEW_TRIPLES = 10_000
_MOST_COLUMNS = 1000
_MOST_CELLS = 50_000_000
# More triples than that are records if they fill this share of their table's cells,
_LEAST_FILLED = 0.05
# unless they are a network: most tails are heads, and a filled cell has more values than this.
_NETWORK_VALUES = 2

_LABEL = Words("name|title|label|pref label")


def suits_records(triples: Statements) -> bool:
    """Whether the triples describe things by their attributes. A large sparse graph or network does not."""
    count, relations = len(triples.head), len(triples.relations)
    is_head = np.bincount(triples.head, minlength=len(triples.texts)) > 0
    cells = int(is_head.sum()) * relations
    if relations > _MOST_COLUMNS or cells > _MOST_CELLS or triples.citations:
        return False
    if count <= _FEW_TRIPLES:
        return True
    filled = len(np.unique(triples.head.astype(np.int64) * relations + triples.relation))
    is_network = is_head[triples.tail].mean() > 0.5 and count > _NETWORK_VALUES * filled
    return filled >= _LEAST_FILLED * cells and not is_network


def pivoted_records(triples: Statements, folder: Path | None, notes: tuple[str, ...] = ()) -> list[Table]:
    """One table; and another for each kind of thing that the rest refer to and share no relation with.

    Heads that differ only in case or spacing are one row. Each value is cited by the row of its own triple.
    """
    if not len(triples.head):
        return []
    ids = term_ids(strings(triples.texts if triples.keys is None else triples.keys))
    head, tail = ids[triples.head], ids[triples.tail]
    group = _groups(triples, head, tail)
    return [
        _table(triples.select(facts), head[facts], folder, notes if number == group[0] else ())
        for number in dict.fromkeys(group[np.sort(np.unique(group, return_index=True)[1])].tolist())
        if len(facts := np.flatnonzero(group == number))
    ]


def _groups(triples: Statements, head: np.ndarray, tail: np.ndarray) -> np.ndarray:
    """For each triple, the table that it goes in."""
    heads, entity = np.unique(head, return_inverse=True)
    telling = np.array([not _is_common(name) for name in triples.relations])[triples.relation]
    # Each thing and each relation takes the least number of any that it is linked with, until none changes.
    kind, relation_kind = np.full(len(heads), len(triples.relations)), np.arange(len(triples.relations))
    things, relations = entity[telling], triples.relation[telling]
    while not np.array_equal(kind[things], relation_kind[relations]):
        np.minimum.at(kind, things, relation_kind[relations])
        np.minimum.at(relation_kind, relations, kind[things])
    target = np.minimum(heads.searchsorted(tail), len(heads) - 1)
    refers = (heads[target] == tail) & (kind[target] != kind[entity])
    return np.where(np.isin(kind, kind[target[refers]]), kind, -1)[entity]


def _is_common(relation: str) -> bool:
    """Whether things of any kind have it."""
    return (
        _LABEL.are(relation)
        or headers.ALIAS.are(relation)
        or relation.lower() in ("type", "id", "description", "photo")
    )


def _table(triples: Statements, head: np.ndarray, folder: Path | None, notes: tuple[str, ...]) -> Table:
    _, firsts, row = np.unique(head, return_index=True, return_inverse=True)
    row, firsts = firsts.argsort().argsort()[row], np.sort(firsts)
    count = len(firsts)
    # A label is no fact about itself.
    is_label = np.array([_LABEL.are(name) for name in triples.relations])[triples.relation]
    facts = np.flatnonzero(~is_label | (triples.head != triples.tail))
    spellings: dict[str, int] = {}
    merged = np.array(
        [spellings.setdefault(" ".join(name.casefold().split()), n) for n, name in enumerate(triples.relations)]
    )
    relation = merged[triples.relation[facts]]
    facts, starts = facts[relation.argsort(kind="stable")], row_starts(relation, len(merged))
    columns = []
    for number, name in enumerate(triples.relations):
        if len(own := facts[starts[number] : starts[number + 1]]):
            values = TextColumn(name, triples.texts.take(triples.tail[own]).dictionary_encode(), row[own])
            columns.append(gathered(values, count, triples.row[own]))
    # Where a relation gives every thing's name, the heads may be ids.
    labelled = any(_LABEL.are(column.header) and 2 * column.filled > count for column in columns)
    taken = {column.header.casefold() for column in columns}
    header = next(name for name in ("id" if labelled else "name", "subject", "(subject)") if name not in taken)
    names: pa.Array = triples.texts.take(triples.head[firsts]).dictionary_encode()
    columns.insert(0, gathered(TextColumn(header, names, np.arange(count)), count, triples.row[firsts]))
    name_column = None if labelled else 0
    return build_table(
        triples.origin, triples.row[firsts], columns, name_column=name_column, folder=folder, notes=notes
    )
