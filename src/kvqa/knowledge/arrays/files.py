"""Named arrays in one immutable Arrow file, which is mapped into memory, not read."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from kvqa.errors import InputError


class Packed(NamedTuple):
    """A value as it is saved."""

    about: dict[str, Any]
    """Whatever JSON can hold."""
    arrays: Mapping[str, Any]
    """One-dimensional numpy arrays of numbers, and Arrow arrays of texts or lists, of any lengths."""


def save(packed: Packed, path: Path) -> None:
    """Write the arrays as the lists of a one-row table, and the rest as its metadata.

    The path must be new, and nothing may refer to it until this returns: the file is written in place.
    """
    lists = {}
    for name, array in packed.arrays.items():
        values = pa.array(array) if isinstance(array, np.ndarray) else array
        lists[name] = pa.LargeListArray.from_arrays([0, len(values)], values)
    batch = pa.record_batch(lists, metadata={"kvqa": json.dumps(packed.about)})
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with pa.OSFile(str(path), "wb") as file, pa.ipc.new_file(file, batch.schema) as writer:
            writer.write(batch)
    except BaseException:
        path.unlink(missing_ok=True)
        raise


def load(path: Path) -> Packed:
    """Map a saved file, which stays readable after it is deleted. Numbers come back as read-only numpy arrays."""
    with pa.memory_map(str(path)) as file:
        try:
            batch = pa.ipc.open_file(file).get_batch(0)
            batch.validate()
            about = json.loads((batch.schema.metadata or {})[b"kvqa"])
        except (pa.ArrowException, OSError, ValueError, KeyError) as error:
            raise InputError(f"{path}: the file is damaged") from error
    arrays = {name: column.values for name, column in zip(batch.schema.names, batch.columns, strict=True)}
    return Packed(about, {name: _unwrapped(array) for name, array in arrays.items()})


def _unwrapped(array: pa.Array) -> Any:
    is_numbers = pa.types.is_integer(array.type) or pa.types.is_floating(array.type)
    return np.from_dlpack(array) if is_numbers else array
