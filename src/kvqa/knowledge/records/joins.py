"""A column that holds the keys of a table."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kvqa.knowledge.arrays.sorted_arrays import joined, matches
from kvqa.knowledge.arrays.terms import strings
from kvqa.knowledge.records.column import ColumnType
from kvqa.knowledge.records.index import hashes
from kvqa.knowledge.records.table import Table
from kvqa.text.codes import code_key
from kvqa.text.names import phrase_key

_BRACKETED_ID = re.compile(r" \(([^()]+)\)$")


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
        return np.unique(self.find(self.source.columns[self.source_column].items(row))[1])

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
        found, targets = self.find(list(strings(items)))
        which, places = matches(found, occurrences)
        return rows[which], targets[places]

    def find(self, texts: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
        """(sorted indices into `texts`, the target's rows that have them as keys)."""
        found, rows, columns = Keys(texts, self.target.columns[self.target_column].type).look_up(self.target)
        kept = np.flatnonzero(columns == self.target_column)
        kept = kept[np.lexsort((rows[kept], found[kept]))]
        return found[kept], rows[kept]


class Keys:
    """Texts to be looked up as the names or the ids of a table's rows, or only as the `kind` that is sought."""

    def __init__(self, texts: Sequence[str], kind: ColumnType | None = None) -> None:
        self.texts = texts
        self._as_names = hashes(map(phrase_key, () if kind == ColumnType.ID else texts))
        self._as_codes = hashes(map(code_key, texts if kind in (None, ColumnType.ID) else ()))
        ids = {n: match[1] for n, text in enumerate(texts) if text[-1] == ")" and (match := _BRACKETED_ID.search(text))}
        self._with_id, self._ids = np.fromiter(ids, np.int64), hashes(map(code_key, ids.values()))

    def any_in(self, table: Table) -> bool:
        """A quick test of whether `look_up` can find anything."""
        return (
            table.names.has_any(self._as_names) or table.codes.has_any(self._as_codes) or table.codes.has_any(self._ids)
        )

    def look_up(self, table: Table) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """(indices into the texts, the rows that they are keys of, the key columns).

        An alias stands for the name. So does `Paris (Q90)`, whose id tells which Paris is meant.
        """
        is_id = np.array([column.type == ColumnType.ID for column in table.columns])
        names, codes = table.names, table.codes
        by_code, in_codes = matches(codes.keys, self._as_codes)
        by_code, in_codes = (array[is_id[codes.columns[in_codes]]] for array in (by_code, in_codes))
        by_name, in_names = matches(names.keys, self._as_names)
        by_name, in_names = (array[~is_id[names.columns[in_names]]] for array in (by_name, in_names))
        by_id, in_ids = matches(codes.keys, self._ids)
        kept = is_id[codes.columns[in_ids]] & ~np.isin(self._with_id[by_id], by_name)
        found = joined([by_code, by_name, self._with_id[by_id[kept]]], np.int64)
        rows = joined([codes.rows[in_codes], names.rows[in_names], codes.rows[in_ids[kept]]], np.int32)
        columns = np.full(len(rows), table.name_column)
        columns[: len(in_codes)] = codes.columns[in_codes]
        return found, rows, columns
