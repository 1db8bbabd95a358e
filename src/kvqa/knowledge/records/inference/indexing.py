"""A table's indexes of names, words and codes, and the patterns of its codes."""

import re
from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from kvqa.knowledge.arrays.sorted_arrays import joined, row_starts, spans
from kvqa.knowledge.arrays.terms import strings
from kvqa.knowledge.records.column import Column, ColumnType, sample
from kvqa.knowledge.records.headers import Words
from kvqa.knowledge.records.index import Index, hashes
from kvqa.text.codes import as_ean, code_key, code_shape
from kvqa.text.names import forename_first, name_key, name_words, word_key

Part = tuple[np.ndarray, np.ndarray, int]
_SLICE = 65536
_SAMPLE = 2000
# Shorter codes are in too many photos by chance to mean "not listed".
_SHORTEST_CODE = 3
_SCANNED = Words("isbn|upc|upce|ean|gtin|barcode|bar code|^code")
_NO_CODES = frozenset(map(code_key, ["", "n/a", "none", "null", "unknown", "tbd", "tbc"]))


def indexes(columns: Sequence[Column], name_columns: Sequence[int]) -> tuple[Index, Index, Index]:
    """The indexes of whole names, of their words, and of codes."""
    names, words, codes = [], [], []
    for place in name_columns:
        entries = columns[place].entries()
        whole, parts = _keys_of_names(entries[0])
        names.append(_part(entries, *whole, place))
        words.append(_part(entries, *parts, place))
    ids = [place for place, column in enumerate(columns) if column.type == ColumnType.ID]
    for place in dict.fromkeys([*ids, *name_columns]):
        entries = columns[place].entries()
        keys = hashes(map(code_key, strings(entries[0])))
        owners = np.flatnonzero(~np.isin(keys, hashes(_NO_CODES)))
        codes.append(_part(entries, keys[owners], owners, place))
        if eans := _eans(columns[place], entries[0]):
            codes.append(_part(entries, hashes(eans.values()), np.fromiter(eans, np.int64), place))
    return Index.of(names, once_a_row=True), Index.of(words, once_a_row=True), Index.of(codes)


def _eans(column: Column, texts: pa.Array) -> dict[int, str]:
    """For the texts that are an ISBN-10 or a UPC-E, the EAN-13 that a scanner reads for them."""
    if column.type != ColumnType.ID or not _SCANNED.within(column.header):
        return {}
    return {place: ean for place, text in enumerate(strings(texts)) if (ean := as_ean(code_key(text)))}


def _keys_of_names(texts: pa.Array) -> tuple[tuple[np.ndarray, np.ndarray], tuple[np.ndarray, np.ndarray]]:
    """(keys, the texts that have them) for whole names and for words."""
    whole, whole_owners, parts, part_owners = [], [], [], []
    for start in range(0, len(texts), _SLICE):
        phrases, words, counts, turned = [], [], [], []
        for text in texts.slice(start, _SLICE).to_pylist():
            keys = list(map(word_key, name_words(text)))
            words += keys
            counts.append(len(keys))
            phrases.append(" ".join(keys) or name_key(text))
            if "," in text and (other := forename_first(text)):
                turned.append((" ".join(map(word_key, name_words(other))), len(phrases) - 1))
        places = np.arange(start, start + len(phrases), dtype=np.int32)
        whole += [hashes(phrases), hashes(key for key, _ in turned)]
        whole_owners += [places, places[[place for _, place in turned]]]
        parts.append(hashes(words))
        part_owners.append(np.repeat(places, counts))
    return (joined(whole, np.uint64), joined(whole_owners, np.int32)), (
        joined(parts, np.uint64),
        joined(part_owners, np.int32),
    )


def _part(entries: tuple[pa.Array, np.ndarray, np.ndarray], keys: np.ndarray, owners: np.ndarray, place: int) -> Part:
    """From the keys of distinct texts to the keys of the rows that hold them."""
    texts, occurrences, rows = entries
    starts, order = row_starts(occurrences, len(texts)), occurrences.argsort(kind="stable")
    which, places = spans(starts[owners], starts[owners + 1])
    return keys[which], rows[order].astype(np.int32)[places], place


def code_pattern(column: Column) -> str:
    """A regular expression for the keys of codes like this column's: their shapes, with the letters that they share.

    LT-0041, LT-0042 and FR-07 give `LT\\d\\d\\d\\d|FR\\d\\d`. Where few codes begin alike, as number plates do, any
    letters fit.
    """
    by_shape: dict[str, list[str]] = defaultdict(list)
    codes = sample(column.texts if column.members is None else column.members.values, _SAMPLE)
    for key in [*map(code_key, codes), *_eans(column, pa.array(codes)).values()]:
        if len(key) >= _SHORTEST_CODE and key.isascii() and re.search("[1-9]", key):
            by_shape[code_shape(key)].append(key)
    patterns = []
    for shape, keys in by_shape.items():
        letters = len(shape) - len(shape.lstrip("A"))
        prefixes = sorted({key[:letters] for key in keys})
        start = f"(?:{'|'.join(prefixes)})" if len(prefixes) <= max(1, len(keys) // 2) else "[A-Z0]" * letters
        patterns.append(
            start + "".join({"A": "[A-Z0]", "9": r"\d"}.get(mark, re.escape(mark)) for mark in shape[letters:])
        )
    return "|".join(patterns)
