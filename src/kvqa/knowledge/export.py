"""Knowledge as a triple table that can be added again."""

import json
from collections.abc import Iterator
from typing import BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from kvqa.knowledge.graph import Graph
from kvqa.knowledge.graph.segment import Segment

EXPORT_HEADER = ["head", "relation", "tail", "weight", "origin"]
_SCHEMA = pa.schema((name, pa.float32() if name == "weight" else pa.string()) for name in EXPORT_HEADER)
_FORMULA = r"('*[=+\-@\t\r])"
_BATCH = 65536


def export(graphs: list[Graph], file: BinaryIO, kind: str) -> None:
    """Write every fact, alias and photo as `csv`, `tsv`, `jsonl` or `parquet`."""
    batches = (batch for graph in graphs for batch in _batches(graph))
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
        file.write(f"{delimiter.join(EXPORT_HEADER)}\n".encode())
        for batch in batches:
            cells = [_guarded(column) if column.type == pa.string() else column for column in batch.columns]
            csv.write_csv(
                pa.record_batch(cells, _SCHEMA), file, csv.WriteOptions(include_header=False, delimiter=delimiter)
            )


def _guarded(cells: pa.Array) -> pa.Array:
    """An apostrophe before what a spreadsheet would run as a formula. A signed number is none."""
    number = pc.match_substring_regex(cells, r"^[+-][\d.,]+$")
    return pc.if_else(number, cells, pc.replace_substring_regex(cells, f"^{_FORMULA}", r"'\1", max_replacements=1))


def unguarded(cells: pa.Array) -> pa.Array:
    """The cells of an exported table as they were."""
    return pc.replace_substring_regex(cells, f"^'{_FORMULA}", r"\1", max_replacements=1)


def _batches(graph: Graph) -> Iterator[pa.RecordBatch]:
    for segment in graph.segments:
        written = np.lexsort((segment.row, segment.sheet))
        for start in range(0, len(written), _BATCH):
            yield _facts(segment, written[start : start + _BATCH])
    for start in range(0, graph.entity_count, _BATCH):
        ids = graph.entity_ids[start : start + _BATCH]
        rows = []
        for entity, degree in zip(graph.entities(ids), graph.degrees(ids), strict=True):
            # A closing bar keeps an alias's commas from being read as separators.
            about = [("alias", alias + "|" * ("," in alias)) for alias in entity.aliases]
            about += [("photo", str(photo)) for photo in entity.photos]
            for relation, tail in about or ([] if degree else [("", "")]):
                rows.append({"head": entity.name, "relation": relation, "tail": tail})
        if rows:
            yield pa.RecordBatch.from_pylist(rows, _SCHEMA)


def _facts(segment: Segment, facts: np.ndarray) -> pa.RecordBatch:
    columns = [
        segment.texts.take(segment.head_text[facts]),
        pa.array(segment.relations).take(segment.relation[facts]),
        segment.texts.take(segment.tail_text[facts]),
        pa.array(segment.weight[facts]),
        pa.array(map(segment.origin, facts.tolist())),
    ]
    return pa.record_batch(columns, EXPORT_HEADER).cast(_SCHEMA)
