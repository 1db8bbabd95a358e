"""Choosing the records that a photo is compared with closely."""

import logging
from collections.abc import MutableMapping, Sequence
from functools import cached_property
from itertools import islice
from pathlib import Path

import numpy as np
from cachetools import LRUCache
from xxhash import xxh3_128_hexdigest

from kvqa.home import home
from kvqa.knowledge.records import Catalogue, Record
from kvqa.perception.embeddings import Embedder, stamp
from kvqa.perception.photos import Photo
from kvqa.recognition.descriptions import Description, describe, kind_columns
from kvqa.recognition.features import Comparison, Similarities
from kvqa.recognition.gallery import FORMAT, Gallery
from kvqa.recognition.taxonomy import taxonomy

SMALL = 300
"""Up to this many records, or records with reference photos, are embedded on first use."""
MOST_FOUND = 20
"""The records that a search by words puts forward. Each new one costs a run of the text model."""

_COMPARED = 40  # a cover that is photographed sideways can rank this low
_BY_PHOTO_ALONE = 4  # so that a thing with a meaningless name is not crowded out by named ones
_FOUND_BY_LABEL = 5
_NOUNS_SEARCHED = 5  # the labels that fit the photo best are searched for in a large table

_log = logging.getLogger(__name__)


class Candidates:
    """The catalogue's things, numbered through its tables, and their embeddings."""

    def __init__(self, catalogue: Catalogue, embedder: Embedder) -> None:
        self._catalogue, self._embedder, self._tables = catalogue, embedder, catalogue.thing_tables
        self._starts = np.cumsum([0, *map(len, self._tables)])
        self.count = int(self._starts[-1])
        self._descriptions: MutableMapping[Record, Description] = LRUCache(10 * SMALL)
        self._shortlists: MutableMapping[bytes, Gallery] = LRUCache(8)

    def describe(self, record: Record) -> Description:
        if record not in self._descriptions:
            self._descriptions[record] = describe(record, self._catalogue)
        return self._descriptions[record]

    def search(self, phrases: Sequence[str]) -> list[Record]:
        """The records whose name shares words with the phrases, or whose kind is one of them."""
        found = [record for record in self._catalogue.search(phrases, MOST_FOUND) if record.table in self._tables]
        for table in self._tables:
            for place in kind_columns([column.header for column in table.columns])[:1]:
                rows = (row for phrase in phrases for row in table.columns[place].rows_with(phrase))
                found += [Record(table, int(row)) for row in islice(rows, MOST_FOUND)]
        return list(dict.fromkeys(found))

    def named_in(self, words: Sequence[str]) -> list[Record]:
        """The records whose names share most with the words on a label."""
        return [record for record in self._catalogue.search(words, _FOUND_BY_LABEL) if record.table in self._tables]

    def for_scene(self, phrases: Sequence[str]) -> list[Record]:
        return [*map(self._record, range(self.count))] if self.count <= SMALL else self.search(phrases)

    def compare(self, photo: Photo, wanted: Sequence[Record] = ()) -> tuple[list[Record], Comparison]:
        """The likeliest records, and the `wanted` ones, with the photo set against them."""
        extra = self._numbers(wanted)
        numbers, gallery = (np.arange(self.count), self._whole) if self._whole else self._shortlist(photo, extra)
        similarities = Similarities.measure(photo, gallery, self._embedder)
        rough = similarities.rough
        order = np.argsort(-rough, kind="stable")
        # Identical things are all kept or all left out, so that none seems to be the only one.
        kept = rough >= rough[order[:_COMPARED]].min(initial=np.inf) - 1e-4
        kept[order[SMALL:]] = False
        kept[gallery.pictured[np.argsort(-similarities.siglip[gallery.pictured])[:_BY_PHOTO_ALONE]]] = True
        places = order[(kept | np.isin(numbers, extra))[order]]
        records = [self._record(number) for number in numbers[places].tolist()]
        return records, Comparison(photo, similarities, places, [*map(self.describe, records)], self._embedder)

    def index(self) -> None:
        self._whole = self._embed(np.arange(self.count))
        if self.count > SMALL:
            self._whole.save(self._index_path)

    @cached_property
    def _whole(self) -> Gallery | None:
        """All the records, if they are few or indexed."""
        if self.count <= SMALL:
            return self._embed(np.arange(self.count))
        if self._index_folder.is_dir() and self._index_path.is_file():
            return Gallery.load(self._index_path)
        _log.info(
            "Comparing photos with a shortlist of the %s things; run `kvqa knowledge index` to compare them with all",
            f"{self.count:,}",
        )
        return None

    def _shortlist(self, photo: Photo, extra: np.ndarray) -> tuple[np.ndarray, Gallery]:
        best = np.argsort(taxonomy().embeddings @ -self._embedder.siglip(photo))[:_NOUNS_SEARCHED]
        numbers = np.union1d(extra, self._numbers(self.search([taxonomy().labels[label] for label in best])))
        if len(self._pictured) <= SMALL:
            numbers = np.union1d(numbers, self._pictured)
        if (key := numbers.tobytes()) not in self._shortlists:
            self._shortlists[key] = self._embed(numbers)
        return numbers, self._shortlists[key]

    def _embed(self, numbers: np.ndarray) -> Gallery:
        return Gallery.embed([self.describe(self._record(number)) for number in numbers.tolist()], self._embedder)

    def _record(self, number: int) -> Record:
        place = int(self._starts.searchsorted(number, "right")) - 1
        return Record(self._tables[place], number - int(self._starts[place]))

    def _numbers(self, records: Sequence[Record]) -> np.ndarray:
        return np.array([self._starts[self._tables.index(table)] + row for table, row in records], np.int64)

    @cached_property
    def _pictured(self) -> np.ndarray:
        """The numbers of the records that have reference photos."""
        listed = [
            start + np.unique(table.photo_lists.value_parent_indices())
            for start, table in zip(self._starts, self._tables, strict=False)
            if table.photo_lists is not None
        ]
        return np.unique(np.concatenate([self._numbers(list(self._catalogue.taught)), *listed]))

    @property
    def _index_folder(self) -> Path:
        return home() / "indexes" / self._catalogue.fingerprint

    @property
    def _index_path(self) -> Path:
        """Changes when a reference photo does."""
        stamps = [stamp(path) for number in self._pictured for path in self._catalogue.photos(self._record(number))]
        return self._index_folder / f"{FORMAT}-{xxh3_128_hexdigest(ascii(stamps).encode())}.safetensors"
