"""Knowledge as a triple table that can be added again."""

import json
import logging
from collections.abc import Iterator
from itertools import chain, count
from typing import BinaryIO, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from kvqa.knowledge.arrays.sorted_arrays import joined
from kvqa.knowledge.arrays.terms import take
from kvqa.knowledge.base import Knowledge
from kvqa.knowledge.describing import alias_columns, fact_columns
from kvqa.knowledge.graph.segment import Segment
from kvqa.knowledge.importing.exported import GRAPH, HEADER, guarded
from kvqa.knowledge.records import Catalogue, ColumnType, Record, Table
from kvqa.knowledge.storage.contents import is_gone
from kvqa.knowledge.storage.rebuilding import ALIAS, PHOTO, whole_alias
from kvqa.tabular.table import TEXT

log = logging.getLogger(__name__)

_TYPES = {"weight": pa.float32(), "record": pa.int64(), "column": pa.int64()}
_SCHEMA = pa.schema((name, _TYPES.get(name, pa.string())) for name in HEADER)
_BATCH = 65536
"""Facts written at a time, which bounds the memory."""


class _Values(NamedTuple):
    """A table's values under one relation."""

    relation: str
    column: int | None
    """Its number in the table, from 1."""
    rows: np.ndarray
    tails: pa.Array
    cited: np.ndarray


def export(knowledge: Knowledge, file: BinaryIO, kind: str) -> None:
    """Write every fact, alias and photo as `csv`, `tsv`, `jsonl` or `parquet`."""
    if knowledge.documents:
        log.warning("An export holds no documents, so %d were left out", len(knowledge.documents.documents))
    has_tables = any(source.contents.tables for source in knowledge.sources)
    batches = chain(_records(knowledge.catalogue) if has_tables else (), *map(_triples, knowledge.commonsense.segments))
    if kind == "jsonl":
        for batch in batches:
            file.writelines(f"{json.dumps(row, ensure_ascii=False)}\n".encode() for row in batch.to_pylist())
    elif kind == "parquet":
        from pyarrow.parquet import ParquetWriter

        with ParquetWriter(file, _SCHEMA) as writer:
            for batch in batches:
                writer.write(batch)
    else:
        delimiter = "\t" if kind == "tsv" else ","
        file.write(f"{delimiter.join(HEADER)}\n".encode())
        for batch in batches:
            cells = [guarded(column) if column.type == pa.string() else column for column in batch.columns]
            csv.write_csv(
                pa.record_batch(cells, _SCHEMA), file, csv.WriteOptions(include_header=False, delimiter=delimiter)
            )


def _records(catalogue: Catalogue) -> Iterator[pa.RecordBatch]:
    """Row by row. Each table gets a title of its own, by which its records are put together again."""
    taken = {GRAPH}
    for table in catalogue.tables:
        titles = chain([table.title], (f"{table.title} {number}" for number in count(2)))
        taken.add(title := next(title for title in titles if title not in taken))
        parts = _values(table, catalogue)
        relations, numbers = pa.array(part.relation for part in parts), pa.array([p.column for p in parts], pa.int64())
        part_of = np.repeat(np.arange(len(parts), dtype=np.int32), [len(part.rows) for part in parts])
        rows, cited = joined((part.rows for part in parts), np.int32), joined((part.cited for part in parts), np.int32)
        tails = pa.concat_arrays([part.tails for part in parts])
        del parts
        order = rows.argsort(kind="stable")
        for start in range(0, len(order), _BATCH):
            facts = order[start : start + _BATCH]
            own, place = np.unique(rows[facts], return_inverse=True)
            cited_rows = pa.array(cited[facts], mask=cited[facts] == 0).cast(pa.string())
            columns = [
                take(pa.array(map(table.name, own.tolist())), place),
                take(relations, part_of[facts]),
                take(tails, facts),
                pa.repeat(1.0, len(facts)),
                pc.binary_join_element_wise(table.source, cited_rows, ":", null_handling="skip"),
                pa.repeat(title, len(facts)),
                pa.array(rows[facts] + 1),
                take(numbers, part_of[facts]),
                pa.repeat(table.columns[table.name_column].header, len(facts)),
            ]
            yield pa.record_batch(columns, HEADER).cast(_SCHEMA)


def _values(table: Table, catalogue: Catalogue) -> list[_Values]:
    """The facts, aliases and photos. A record with none of them gets an empty relation and tail."""

    def listed(relation: str, column: int | None, pairs: list[tuple[int, str]]) -> _Values:
        rows = np.array([row for row, _ in pairs], np.int32)
        return _Values(relation, column, rows, pa.array([text for _, text in pairs], TEXT), table.row_numbers[rows])

    parts = [_Values(table.columns[place].header, place + 1, *table.written(place)) for place in fact_columns(table)]
    rows = range(len(table))
    for place, column in enumerate(table.columns):
        if place in alias_columns(table):
            aliases = [(row, whole_alias(alias)) for row in rows for alias in column.items(row)]
            parts.append(listed(ALIAS, place + 1, aliases))
        elif column.type == ColumnType.PHOTO:
            links = [(row, text) for row in rows if (text := column.text(row)) and not table.photos(row)]
            parts.append(listed(column.header, place + 1, links))
    if table.photo_lists is not None or catalogue.taught:
        photos = [(row, photo) for row in rows for photo in catalogue.photos(Record(table, row))]
        parts.append(listed(PHOTO, None, [(row, str(photo)) for row, photo in photos if not is_gone(photo)]))
    is_bare = np.bincount(joined((part.rows for part in parts), np.int32), minlength=len(table)) == 0
    return [*parts, listed("", None, [(row, "") for row in np.flatnonzero(is_bare).tolist()])]


def _triples(segment: Segment) -> Iterator[pa.RecordBatch]:
    written = np.lexsort((segment.row, segment.sheet))
    for start in range(0, len(written), _BATCH):
        facts = written[start : start + _BATCH]
        columns = [
            take(segment.texts, segment.head_text[facts]),
            take(pa.array(segment.relations), segment.relation[facts]),
            take(segment.texts, segment.tail_text[facts]),
            pa.array(segment.weight[facts]),
            pa.array(map(segment.origin, facts.tolist())),
            pa.repeat(GRAPH, len(facts)),
            *[pa.nulls(len(facts))] * 3,
        ]
        yield pa.record_batch(columns, HEADER).cast(_SCHEMA)
