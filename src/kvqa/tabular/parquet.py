"""Parquet files as tables."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow.parquet import ParquetFile

from kvqa.errors import InputError
from kvqa.tabular import limits
from kvqa.tabular.table import TEXT, Column, Table

_BATCH_ROWS = 1024
"""Few enough to notice a long text that every row repeats before it fills the memory."""


def parquet_table(path: Path) -> Table:
    columns: list[Column] = []
    notes: list[str] = []
    try:
        with ParquetFile(path) as file:
            count, size, batches = file.metadata.num_rows, 0, []
            limits.ROWS.check(count, path)
            limits.COLUMNS.check(file.metadata.num_columns, path)
            limits.CELLS.check(count * file.metadata.num_columns, path)
            for batch in file.iter_batches(_BATCH_ROWS, use_threads=False):
                size += batch.nbytes
                limits.TEXT_BYTES.check(size, path)
                batches.append(batch)
            for place, field in enumerate(file.schema_arrow):
                if field.name != "__index_level_0__" or not pa.types.is_integer(field.type):
                    values = pa.chunked_array([batch.column(place) for batch in batches], field.type).combine_chunks()
                    columns += _flattened(field.name, values, np.arange(count), notes, path)
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"{path}: not a readable Parquet file ({' '.join(str(error).split())})") from error
    return Table(path.name, columns, np.arange(1, count + 1, dtype=np.int32), notes=notes)


def _flattened(name: str, values: pa.Array, places: np.ndarray, notes: list[str], path: Path) -> Iterator[Column]:
    """An Arrow column as text: lists give several values, and structs several columns."""
    kind = values.type
    if pa.types.is_struct(kind):
        for field, inner in zip(kind, values.flatten(), strict=True):
            yield from _flattened(f"{name} {field.name}", inner, places, notes, path)
    elif pa.types.is_list(kind) or pa.types.is_large_list(kind) or pa.types.is_fixed_size_list(kind):
        sizes = pc.fill_null(pc.list_value_length(values), 0).to_numpy()
        yield from _flattened(name, values.flatten(), np.repeat(places, sizes), notes, path)
    else:
        if pa.types.is_dictionary(kind) and not pa.types.is_primitive(kind.value_type):
            limits.TEXT_BYTES.check(pc.sum(pc.binary_length(values.dictionary).take(values.indices)).as_py() or 0, path)
        if pa.types.is_floating(kind):
            values = pc.if_else(pc.is_nan(values), None, values)
        try:
            texts = values.cast(TEXT)
        except pa.ArrowException:
            notes.append(f"the column {name!r} holds {kind}, which is not text, and was left out")
            return
        if pa.types.is_timestamp(kind):
            texts = pc.replace_substring_regex(texts, r"( 00:00:00)?(\.0+)?$", "")
        yield Column.of(name, texts, places)
