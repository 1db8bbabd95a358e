"""Which passages may answer a question about a thing: its own, and those about nothing in particular.

The innermost heading that names something settles what its passages are about, and the file's name counts as part of
the title. Within a passage, a sentence that names something is about that, and so are the sentences that follow it.
"""

import re
from collections.abc import Callable, Iterator
from functools import cached_property, lru_cache
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
from xxhash import xxh3_128_hexdigest

from kvqa.knowledge.arrays.sorted_arrays import joined, matches
from kvqa.knowledge.documents.collection import Documents
from kvqa.knowledge.documents.document import Document, Passage, file_words
from kvqa.knowledge.documents.titles import subjects
from kvqa.knowledge.documents.topics import ABOUT, Named, Topics, noun_key, words_for
from kvqa.knowledge.records import Catalogue, ColumnType, Record
from kvqa.knowledge.records.mentions import head_noun
from kvqa.models.cache import WorkCache
from kvqa.text.names import name_words
from kvqa.text.words import content_words

_MOST_OWN = 32
"""How many of a thing's passages are given: all of a care sheet or a short manual."""
_MOST_GENERAL = 6
"""General passages seldom hold the answer, and then mostly in the question's words."""
_MOST_EXAMINED = 60
"""Of each way to find passages, how many of the best matches are looked at. It bounds the time of a question."""
_LOOK_BACK = 3
"""For how many passages "it" is taken to mean the last thing named."""
_WORTH_CACHING = 1000
"""Headings. Fewer take under a second."""
_RULES = 1
"""Raise it when headings are to be understood differently, so that what is cached is not used."""
_PRONOUN = re.compile(r"(?i)\b(it|its|they|them|their|this|these|he|she|his|her)\b")
_IN_PASSING = re.compile(
    r"(?i)(\S.* (with|in|into|on|onto|to|from|by|beside|near|under|than)|.*\b(use|using|like|unlike))( (the|an?))? "
)
"""What stands before a thing that is only a tool, a place or a comparison."""


class Found(NamedTuple):
    passage: Passage
    """With only the sentences that may be used."""
    is_own: bool
    score: float
    """How well its words match the question."""


class Ownership:
    def __init__(self, documents: Documents, catalogue: Catalogue) -> None:
        self._documents, self._catalogue, self._topics = documents, catalogue, Topics(catalogue)
        self._named = lru_cache(20_000)(self._topics.in_sentence)

    def search(self, question: str, record: Record | None) -> list[Found]:
        """The thing's passages that best match the question's words, then the best of the general ones."""
        if not self._documents:
            return []
        scores = self._documents.scores(" ".join(content_words(question)))
        own = self._topics.of_record(record) | self._described_by(words_for(record)) if record else set()
        asked = self._asked_about(question)

        def best(passages: np.ndarray) -> list[int]:
            return passages[np.argsort(-scores[passages], kind="stable")[:_MOST_EXAMINED]].tolist()

        def usable(numbers: list[int], is_own: bool) -> Iterator[Found]:
            for number in numbers:
                passage, topics = self._sentence_topics(number)
                wanted = [bool(each & own) if is_own else each <= asked - own for each in topics]
                if sentences := tuple(each for each, keep in zip(passage.sentences, wanted, strict=True) if keep):
                    yield Found(passage._replace(sentences=sentences), is_own, float(scores[number]))

        mine = {*best(self._under(own)), *best(self._naming(record))} if record else set()
        general = np.concatenate([self._unowned, self._under(asked - own)])
        if len(general) > _MOST_EXAMINED:
            general = general[scores[general] > 0]
        return [
            *islice(usable(sorted(mine, key=lambda number: (-scores[number], number)), True), _MOST_OWN),
            *islice(usable(best(general), False), _MOST_GENERAL),
        ]

    def _described_by(self, words: set[str]) -> set[str]:
        """The topics that have only these words, as `truck` or a make and a model has for a fire truck."""
        kinds = {ABOUT + word for word in words if self._topics.is_kind(word)}
        return kinds | {topic for word in words for topic, own in self._unlisted.get(word, ()) if own <= words}

    def _asked_about(self, question: str) -> set[str]:
        """What the question names that is no listed thing nor of a kind with one, such as the first aid kit."""
        words = set(map(noun_key, name_words(question)))
        return self._described_by({word for word in words if not self._topics.is_kind(word)})

    def _under(self, topics: set[str]) -> np.ndarray:
        """The passages under headings with any of these topics."""
        sections = np.unique(joined((np.array(self._sections.get(topic, ())) for topic in topics), np.int32))
        return matches(self._documents.sections, sections)[1]

    def _naming(self, record: Record) -> np.ndarray:
        """The passages that may name a thing in their text, and those that follow them."""
        table, row = record
        ids = [column.text(row) for column in table.columns if column.type == ColumnType.ID]
        found = joined(map(self._documents.with_all, [record.name, *table.aliases(row), *ids]), np.int32)
        if len(found) < _MOST_EXAMINED:
            by_noun = self._documents.with_all(head_noun(record.name))
            found = np.concatenate([found, by_noun[self._is_unowned[by_noun]]])
        following = np.minimum(found[:, None] + np.arange(1, _LOOK_BACK + 1), len(self._documents) - 1)
        sections = self._documents.sections
        return np.union1d(found, following[sections[following] == sections[found, None]])

    def _sentence_topics(self, number: int, look_back: int = _LOOK_BACK) -> tuple[Passage, list[frozenset[str]]]:
        passage, sections = self._documents.passage(number), self._documents.sections
        headed = self._headings[sections[number]]
        named = [self._named(sentence.text) for sentence in passage.sentences]
        carried = frozenset[str]()
        if not headed:
            goes_on = self._documents.continues[number] or _PRONOUN.search(passage.sentences[0].text)
            if goes_on and look_back and number and sections[number - 1] == sections[number] and not named[0]:
                carried = self._sentence_topics(number - 1, look_back - 1)[1][-1]
            carried = carried or frozenset(topic for topic, _ in next(filter(None, named), ()))
        topics = []
        for (text, _), found in zip(passage.sentences, named, strict=True):
            about = frozenset(each.topic for each in found if _is_subject(text, each, bool(headed)))
            if about or (headed and not _PRONOUN.match(text)):
                carried = _narrowed(about, headed)
            topics.append(carried or headed or frozenset(topic for topic, _ in found))
        return passage, topics

    @cached_property
    def _headings(self) -> list[frozenset[str]]:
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
        (listed, unlisted), (in_name, unlisted_in_name) = read[0], in_heading(file_words(document.source))
        listed = _narrowed(frozenset(listed), frozenset(in_name)) if listed else in_name
        if not listed and folder and (records := self._catalogue.called(folder.name)):
            listed = self._topics.of_record(records[0])
        unlisted = unlisted if subjects(document.title) else unlisted_in_name
        lists_things = {parent for parent, (named, _) in zip(document.parents, read, strict=True) if named}
        topics = [frozenset(listed or (set() if 0 in lists_things else unlisted))]
        for parent, (named, others) in zip(document.parents[1:], read[1:], strict=True):
            above = topics[parent]
            topics.append(
                _narrowed(frozenset(named), above) or above or frozenset(others if parent in lists_things else ())
            )
        return topics

    @cached_property
    def _sections(self) -> dict[str, list[int]]:
        """The headings that have each topic."""
        sections: dict[str, list[int]] = {}
        for section, topics in enumerate(self._headings):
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
    def _is_unowned(self) -> np.ndarray:
        """[P] whether no heading says what a passage is about."""
        return np.array([not topics for topics in self._headings])[self._documents.sections]

    @cached_property
    def _unowned(self) -> np.ndarray:
        return np.flatnonzero(self._is_unowned)


def _is_subject(text: str, named: Named, is_headed: bool) -> bool:
    """Under a thing's heading, "run the pump" means a part of it, even if some pump is listed."""
    before = text[: named.start]
    if is_headed and named.topic.startswith(ABOUT):
        return before.lower() in ("", "the ")
    return not (_PRONOUN.search(before) or _IN_PASSING.fullmatch(before))


def _narrowed(topics: frozenset[str], around: frozenset[str]) -> frozenset[str]:
    """Under the heading "Fire truck", "the truck" is that truck and no other. So is "the mug" under "Mug M-2"."""

    def meant(topic: str) -> set[str]:
        words = set(topic.partition(":")[2].split())
        is_loose = topic.startswith(ABOUT)
        closer = {other for other in around if is_loose or other.startswith(f"row:{topic.partition(':')[2]} #")}
        return {other for other in closer if words < set(other.partition(":")[2].split())} or {topic}

    return frozenset(other for topic in topics for other in meant(topic))
