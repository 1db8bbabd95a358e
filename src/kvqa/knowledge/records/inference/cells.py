"""A cell for each row, from the values that a file gave, and lists within cells."""

import re
from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kvqa.knowledge.arrays.sorted_arrays import row_starts
from kvqa.knowledge.arrays.terms import strings
from kvqa.knowledge.records.column import Column, ColumnType
from kvqa.tabular.table import TEXT
from kvqa.tabular.table import Column as TextColumn

LISTS = pa.large_list(TEXT)
# Parts the values of a cell while they are one text. Unicode keeps it for such use, so no file holds it.
_BETWEEN = "\ufdd0"
LINK = re.compile(r" \((?:https?://[^\s()]+|[^\s()]+\.(?:md|html|csv))\)")
"""The address in a cell like `Galley (https://…)`, by which Notion and others write a reference to a row."""
_BRACKETS = re.compile(r"\([^()]*\)|\[[^\[\]]*\]")


def gathered(column: TextColumn, count: int, cited: np.ndarray | None = None) -> Column:
    """A text column of `count` rows, whose several values in a row are a list. `cited` is each value's file row."""
    texts, indices, places = column.values.dictionary, column.values.indices.to_numpy(), column.places
    codes = np.full(count, -1, np.int32)
    codes[places] = indices
    origins = None
    if cited is not None:
        origins = pa.LargeListArray.from_arrays(row_starts(places, count), cited[places.argsort(kind="stable")])
    if np.count_nonzero(codes >= 0) < len(places):
        values = texts.take(indices[places.argsort(kind="stable")])
        lists = pa.LargeListArray.from_arrays(row_starts(places, count), values).filter(codes >= 0)
        cells = pc.binary_join(lists, pa.scalar(_BETWEEN, TEXT)).dictionary_encode()
        codes[codes >= 0] = cells.indices.to_numpy()
        parted, texts = cells.dictionary, pc.replace_substring(cells.dictionary, _BETWEEN, "; ")
    else:
        parted = None
    cells = Column(column.name, ColumnType.TEXT, texts, codes, origins=origins)
    marks = f"[{_BETWEEN}]" if cited is not None else f"[|{_BETWEEN}]"
    if parted is not None or (cited is None and pc.any(pc.match_substring(texts, "|")).as_py()):
        members = lists_of(texts if parted is None else parted, lambda text: _pieces(text, re.split(marks, text)))
        return replace(cells, members=members, given_apart=True)
    return cells


def lists_of(texts: pa.Array, split: Callable[[str], list[str]]) -> pa.Array:
    """The list that `split` makes of each text."""
    slices = (texts.slice(start, 65536) for start in range(0, len(texts), 65536))
    return pa.concat_arrays([pa.array([], LISTS), *(pa.array(map(split, strings(part)), LISTS) for part in slices)])


def split_list(text: str) -> list[str]:
    """The members of `milk, nuts (almond, pecan), 1,5% salt`. Commas part them only where no clearer mark does."""
    if text[0] == "[" and text[-1] == "]":
        return _pieces(text, [piece.strip(" '\"") for piece in text[1:-1].split(",")])
    text = LINK.sub("", text) if "(" in text else text
    masked = _BRACKETS.sub(lambda match: "_" * len(match[0]), text)
    marks = re.finditer(r"[|;\n]" if re.search(r"[|;\n]", masked) else r"(?<!\d),|,(?!\d)", masked)
    cuts = [-1, *(mark.start() for mark in marks), len(text)]
    return _pieces(text, [text[start + 1 : end] for start, end in zip(cuts, cuts[1:], strict=False)])


def alias_lists(column: Column) -> pa.Array:
    """Each cell's aliases. A value that was given apart may hold several too."""
    if column.members is None or column.origins is None:
        return lists_of(column.texts, split_list)
    inner = lists_of(column.members.flatten(), split_list)
    return pa.LargeListArray.from_arrays(inner.offsets.take(column.members.offsets), inner.flatten())


def _pieces(text: str, pieces: list[str]) -> list[str]:
    """A cell of nothing but separators is its own one member."""
    return [piece for piece in map(str.strip, pieces) if piece] or [text]
