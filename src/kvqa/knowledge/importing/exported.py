"""The form of an export, and reading one back.

It is a table of triples. Further columns say where in which table a fact belongs, so that two things of one
name stay two, and a log keeps which value goes with which date.
"""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kvqa.errors import InputError
from kvqa.knowledge.graph.statements import Statements
from kvqa.knowledge.records import Table
from kvqa.knowledge.records.headers import header_key
from kvqa.knowledge.storage.rebuilding import rebuilt
from kvqa.tabular.table import Column as TextColumn
from kvqa.tabular.table import Table as TextTable

HEADER = ["head", "relation", "tail", "weight", "origin", "table", "record", "column", "name_column"]
GRAPH = "(graph)"
"""The `table` of a fact that belongs to a graph, such as common sense, and to no record."""
_TRIPLE = HEADER[:5]
"""All that an export of format 1 has."""
_FORMULA = r"('*[=+\-@\t\r])"


def guarded(cells: pa.Array) -> pa.Array:
    """An apostrophe before what a spreadsheet would run as a formula. A signed number is none."""
    number = pc.match_substring_regex(cells, r"^[+-][\d.,]+$")
    return pc.if_else(number, cells, pc.replace_substring_regex(cells, f"^{_FORMULA}", r"'\1", max_replacements=1))


def _unguarded(cells: pa.Array) -> pa.Array:
    return pc.replace_substring_regex(cells, f"^'{_FORMULA}", r"\1", max_replacements=1)


def is_export(table: TextTable) -> bool:
    """Whatever a spreadsheet's user has since done to the order and the spelling of its headers."""
    return {_key(column) for column in table.columns}.issuperset(_TRIPLE)


def _key(column: TextColumn) -> str:
    return header_key(column.name).replace(" ", "_")


def read_export(table: TextTable, folder: Path | None, as_records: bool) -> tuple[list[Table], TextTable, TextTable]:
    """The tables of records, the triples of graphs, and any other triples, such as rows that a person added."""
    count = len(table.rows)
    cells = dict.fromkeys(HEADER, pa.nulls(count, pa.large_string()))
    for column in table.columns:
        # Only delimited text is guarded, and only it has a header row.
        cells[_key(column)] = _unguarded(column.cells(count)) if table.header_row else column.cells(count)
    extra = [column.name for column in table.columns if _key(column) not in HEADER and len(column.places)]
    notes = [*table.notes, *(f"the column {name!r} is no part of an export and was left out" for name in extra)]
    title = pc.fill_null(cells["table"], "").dictionary_encode()
    titles = np.array(title.dictionary.to_pylist(), object)
    in_graph = (titles == GRAPH)[title.indices.to_numpy()]
    in_record = cells["record"].is_valid().to_numpy(zero_copy_only=False) & ~in_graph & as_records

    def triples(kept: np.ndarray) -> TextTable:
        columns = [TextColumn.of(name, cells[name].filter(kept)) for name in _TRIPLE]
        return replace(table, columns=columns, rows=table.rows[kept], notes=[] if tables else notes)

    tables: list[Table] = []
    for number in range(len(titles)):
        if (own := in_record & (title.indices.to_numpy() == number)).any():
            columns = {name: cells[name].filter(own) for name in HEADER}
            tables.append(_records(table.origin, table.rows[own], columns, folder))
    if tables:
        tables[0] = replace(tables[0], notes=[*notes, *tables[0].notes])
    return tables, triples(in_graph), triples(~in_graph & ~in_record)


def _records(origin: str, rows: np.ndarray, cells: dict[str, pa.Array], folder: Path | None) -> Table:
    """A record is known by its number and its head, so that a row copied for a new thing does not join the old one."""
    has_tail = cells["tail"].is_valid()
    for name, is_empty in (
        ("head", cells["head"].is_null()),
        ("relation", pc.and_(cells["relation"].is_null(), has_tail)),
    ):
        if (place := pc.index(is_empty, True).as_py()) >= 0:
            raise InputError(f"{origin}: row {rows[place]}: the {name} cell is empty")
    relation, tail = (pc.if_else(has_tail, cells[name], "") for name in ("relation", "tail"))
    facts = Statements.from_columns(origin, cells["head"], relation, tail, rows)
    record = cells["record"].dictionary_encode().indices.to_numpy().astype(np.int64) * len(facts.texts) + facts.head
    numbers = cells["column"].take(np.unique(facts.relation, return_index=True)[1]).to_pylist()
    places = {name: int(n) - 1 for name, n in zip(facts.relations, numbers, strict=True) if n and n.isdecimal()}
    title, name_header = (cells[name][0].as_py() for name in ("table", "name_column"))
    # The title helps to tell the columns' types, so it is given as a sheet's name would be.
    table = rebuilt(replace(facts, origin=f"{origin}:{title or ''}"), record, name_header or "name", folder, places)
    return replace(table, source=origin)
