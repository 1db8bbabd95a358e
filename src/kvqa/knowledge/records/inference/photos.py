"""Reference photos that a table's cells name."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa

from kvqa.knowledge.arrays.sorted_arrays import joined, row_starts
from kvqa.knowledge.records import headers
from kvqa.knowledge.records.column import Column, ColumnType
from kvqa.knowledge.records.inference.cells import lists_of
from kvqa.tabular.table import TEXT

_PHOTO_TYPE = r"\.(?:jpe?g|png|webp|hei[cf]|avif|tiff?|bmp|gif)"
_PHOTO_FILE = re.compile(rf"(?!.*\w://)[^\0]{{1,1000}}{_PHOTO_TYPE}", re.IGNORECASE)
_AFTER_PHOTO = re.compile(rf"({_PHOTO_TYPE})\s*[;,|\n]\s*", re.IGNORECASE)
# Under a header that does not speak of photos, this many cells are tried for a file that exists.
_TRIED = 5


def holds_photos(header: str, cells: Sequence[str], folder: Path | None) -> bool:
    """By its header and its file names; or, under any header, by naming a photo that exists."""
    if headers.PHOTO.within(header):
        return any(map(_file_names, cells))
    return folder is not None and any(_exists(folder / name) for cell in cells[:_TRIED] for name in _file_names(cell))


def photo_lists(
    columns: Sequence[Column], folder: Path | None, more: Mapping[int, Sequence[str | Path]], count: int
) -> pa.Array | None:
    """For each of `count` rows, the paths that its cells name within `folder`, then `more`; None if no row has any."""
    paths = [pa.array([str(path) for paths in more.values() for path in paths], TEXT)]
    rows = (
        [np.repeat(np.fromiter(more, np.int64), [len(paths) for paths in more.values()]).astype(np.int64)]
        if more
        else []
    )
    for column in reversed(columns):
        if column.type == ColumnType.PHOTO and folder is not None:
            filled = np.flatnonzero(column.codes >= 0)
            lists = lists_of(column.texts, lambda cell: [str(folder / name) for name in _file_names(cell)])
            lists = lists.take(column.codes[filled])
            paths.insert(0, lists.flatten())
            rows.insert(0, np.repeat(filled, np.diff(lists.offsets.to_numpy())))
    owners = joined(rows, np.int64)
    if not len(owners):
        return None
    return pa.LargeListArray.from_arrays(
        row_starts(owners, count), pa.concat_arrays(paths).take(owners.argsort(kind="stable"))
    )


def _file_names(cell: str) -> list[str]:
    """A URL is a plain value, and is never fetched."""
    names = _AFTER_PHOTO.sub("\\1\0", cell).split("\0")
    return [name.replace("\\", "/") for name in names if _PHOTO_FILE.fullmatch(name)]


def _exists(path: Path) -> bool:
    try:
        return path.is_file()
    except OSError:
        return False
