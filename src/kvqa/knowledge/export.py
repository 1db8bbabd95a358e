"""Knowledge as a triple table that can be added again."""

import json
from collections.abc import Iterator
from itertools import chain, count
from typing import BinaryIO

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

_TYPES = {"weight": pa.float32(), "record": pa.int64()}
_SCHEMA = pa.schema((name, _TYPES.get(name, pa.string())) for name in HEADER)
_BATCH = 65536
"""Facts written at a time, which bounds the memory."""


def export(knowledge: Knowledge, file: BinaryIO, kind: str) -> None:
    """Write every fact, alias and photo as `csv`, `tsv`, `jsonl` or `parquet`."""
    batches = chain(_records(knowledge.catalogue), *map(_triples, knowledge.commonsense.segments))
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
        relations, parts = zip(*_cells(table, catalogue), strict=True)
        rows, cited = (joined((part[place] for part in parts), np.int32) for place in (0, 2))
        relation = np.repeat(np.arange(len(parts), dtype=np.int32), [len(part[0]) for part in parts])
        tails = pa.concat_arrays([part[1] for part in parts])
        del parts
        order = rows.argsort(kind="stable")
        for start in range(0, len(order), _BATCH):
            facts = order[start : start + _BATCH]
            own, place = np.unique(rows[facts], return_inverse=True)
            numbers = pa.array(cited[facts], mask=cited[facts] == 0).cast(pa.string())
            columns = [
                take(pa.array(map(table.name, own.tolist())), place),
                take(pa.array(relations), relation[facts]),
                take(tails, facts),
                pa.repeat(1.0, len(facts)),
                pc.binary_join_element_wise(table.source, numbers, ":", null_handling="skip"),
                pa.repeat(title, len(facts)),
                pa.array(rows[facts] + 1),
                pa.repeat(table.columns[table.name_column].header, len(facts)),
            ]
            yield pa.record_batch(columns, HEADER).cast(_SCHEMA)


def _cells(table: Table, catalogue: Catalogue) -> list[tuple[str, tuple[np.ndarray, pa.Array, np.ndarray]]]:
    """Each relation with its rows, tails and cited rows. A record with none has an empty relation and tail."""

    def listed(pairs: list[tuple[int, str]]) -> tuple[np.ndarray, pa.Array, np.ndarray]:
        rows = np.array([row for row, _ in pairs], np.int32)
        return rows, pa.array([text for _, text in pairs], TEXT), table.row_numbers[rows]

    cells = [(table.columns[place].header, table.written(place)) for place in fact_columns(table)]
    everyone = range(len(table))
    for column in (table.columns[place] for place in alias_columns(table)):
        cells.append((ALIAS, listed([(row, whole_alias(alias)) for row in everyone for alias in column.items(row)])))
    for column in (column for column in table.columns if column.type == ColumnType.PHOTO):
        links = [(row, text) for row in everyone if (text := column.text(row)) and not table.photos(row)]
        cells.append((column.header, listed(links)))
    if table.photo_lists is not None or catalogue.taught:
        photos = [(row, photo) for row in everyone for photo in catalogue.photos(Record(table, row))]
        cells.append((PHOTO, listed([(row, str(photo)) for row, photo in photos if not is_gone(photo)])))
    is_bare = np.bincount(joined((rows for _, (rows, _, _) in cells), np.int32), minlength=len(table)) == 0
    return [*cells, ("", listed([(row, "") for row in np.flatnonzero(is_bare).tolist()]))]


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
            *[pa.nulls(len(facts))] * 2,
        ]
        yield pa.record_batch(columns, HEADER).cast(_SCHEMA)
