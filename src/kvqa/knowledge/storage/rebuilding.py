"""A table of records from its facts, which is how an export and a store of format 1 hold it."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa

from kvqa.knowledge.arrays.sorted_arrays import row_starts
from kvqa.knowledge.arrays.terms import take
from kvqa.knowledge.graph.statements import Statements
from kvqa.knowledge.records import Column, Table
from kvqa.knowledge.records.inference.building import build_table
from kvqa.knowledge.records.inference.cells import gathered
from kvqa.tabular.table import Column as TextColumn

ALIAS, PHOTO = "alias", "photo"
"""The relations under which other names and the paths of reference photos stand among the facts."""


def whole_alias(alias: str) -> str:
    """The alias as a tail. A closing bar keeps its commas from being read as separators."""
    return alias + "|" * ("," in alias)


def rebuilt(
    facts: Statements,
    record: np.ndarray,
    name_header: str,
    folder: Path | None,
    places: Mapping[str, int],
    notes: Sequence[str] = (),
) -> Table:
    """`record` says which row each fact belongs to, in the rows' order. A fact with no relation only names its row.

    `places` are those of the columns, as far as they are known. The names take the first place that is free.
    """
    _, firsts, row = np.unique(record, return_index=True, return_inverse=True)
    count = len(firsts)

    def column(header: str, texts: np.ndarray, rows: np.ndarray, cited: np.ndarray) -> Column:
        values: pa.Array = take(facts.texts, texts).dictionary_encode()
        return gathered(TextColumn(header, values, rows), count, cited)

    columns = []
    order, starts = facts.relation.argsort(kind="stable"), row_starts(facts.relation, len(facts.relations))
    for number, header in enumerate(facts.relations):
        if header:
            own = order[starts[number] : starts[number + 1]]
            columns.append(column(header, facts.tail[own], row[own], facts.row[own]))
    columns.sort(key=lambda column: places.get(column.header, np.inf))
    name = min(set(range(len(columns) + 1)) - set(places.values()), default=len(columns))
    columns.insert(name, column(name_header, facts.head[firsts], np.arange(count), facts.row[firsts]))
    return build_table(facts.origin, facts.row[firsts], columns, name_column=name, folder=folder, notes=notes)
