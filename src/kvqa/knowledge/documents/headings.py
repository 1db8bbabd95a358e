"""What each heading is about. The innermost one that names something counts, and a file's name is part of its title."""

from collections.abc import Callable
from functools import cached_property, lru_cache
from pathlib import Path

import numpy as np
from xxhash import xxh3_128_hexdigest

from kvqa.knowledge.arrays.sorted_arrays import joined, matches
from kvqa.knowledge.documents.collection import Documents
from kvqa.knowledge.documents.document import Document, file_words
from kvqa.knowledge.documents.titles import subjects
from kvqa.knowledge.documents.topics import ABOUT, Topics, narrowed
from kvqa.knowledge.records import Catalogue
from kvqa.models.cache import WorkCache

_WORTH_CACHING = 1000
"""Headings. Fewer take under a second."""
_RULES = 1
"""Raise it when headings are to be understood differently, so that what is cached is not used."""


class Headings:
    def __init__(self, documents: Documents, catalogue: Catalogue, topics: Topics) -> None:
        self._documents, self._catalogue, self._topics = documents, catalogue, topics

    def described_by(self, words: set[str]) -> set[str]:
        """The topics that have only these words, as `truck` or a make and a model has for a fire truck."""
        kinds = {ABOUT + word for word in words if self._topics.is_kind(word)}
        return kinds | {topic for word in words for topic, own in self._unlisted.get(word, ()) if own <= words}

    def under(self, topics: set[str]) -> np.ndarray:
        """The passages under headings with any of these topics."""
        sections = np.unique(joined((np.array(self._sections.get(topic, ())) for topic in topics), np.int32))
        return matches(self._documents.sections, sections)[1]

    @cached_property
    def topics(self) -> list[frozenset[str]]:
        """The topics of each heading of each document."""
        documents = list(zip(self._documents.documents, self._documents.folders, strict=True))
        in_heading = lru_cache(None)(self._topics.in_heading)

        def understood() -> list[frozenset[str]]:
            return [topics for each in documents for topics in self._of_document(*each, in_heading)]

        has_uploads = None in self._documents.folders
        if has_uploads or sum(len(document.headings) for document, _ in documents) < _WORTH_CACHING:
            return understood()
        outlines = ascii([(each.source, folder, each.headings, each.parents) for each, folder in documents])
        cache, key = WorkCache("headings"), (_RULES, self._catalogue.fingerprint, xxh3_128_hexdigest(outlines.encode()))
        if (stored := cache.get(key)) is None:
            cache.put(key, stored := list(map(sorted, understood())))
        return list(map(frozenset, stored))

    def _of_document(
        self, document: Document, folder: Path | None, in_heading: Callable[[str], tuple[set[str], set[str]]]
    ) -> list[frozenset[str]]:
        """What no table lists counts in a title, or beside headings that name things. Elsewhere it is a part."""
        read = list(map(in_heading, document.headings))
        (in_title, unlisted), (in_name, unlisted_in_name) = read[0], in_heading(file_words(document.source))
        listed = narrowed(frozenset(in_title), frozenset(in_name)) or frozenset(in_name)
        if not listed and folder and (records := self._catalogue.called(folder.name)):
            listed = frozenset(self._topics.of_record(records[0]))
        unlisted = unlisted if subjects(document.title) else unlisted_in_name
        lists_things = {parent for parent, (named, _) in zip(document.parents, read, strict=True) if named}
        topics = [listed or frozenset(() if 0 in lists_things else unlisted)]
        for parent, (named, others) in zip(document.parents[1:], read[1:], strict=True):
            above = topics[parent]
            topics.append(
                narrowed(frozenset(named), above) or above or frozenset(others if parent in lists_things else ())
            )
        return topics

    @cached_property
    def _sections(self) -> dict[str, list[int]]:
        """The headings that have each topic."""
        sections: dict[str, list[int]] = {}
        for section, topics in enumerate(self.topics):
            for topic in topics:
                sections.setdefault(topic, []).append(section)
        return sections

    @cached_property
    def _unlisted(self) -> dict[str, list[tuple[str, set[str]]]]:
        """The headings' topics that are no listed thing, with their words, by their last word."""
        found: dict[str, list[tuple[str, set[str]]]] = {}
        for topic in self._sections:
            if topic.startswith(ABOUT):
                words = topic.removeprefix(ABOUT).split()
                found.setdefault(words[-1], []).append((topic, set(words)))
        return found

    @cached_property
    def is_unowned(self) -> np.ndarray:
        """[P] whether no heading says what a passage is about."""
        return np.array([not topics for topics in self.topics])[self._documents.sections]

    @cached_property
    def unowned(self) -> np.ndarray:
        return np.flatnonzero(self.is_unowned)
