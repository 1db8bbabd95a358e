"""Which things a heading or a sentence is about, given the tables in use.

A topic is a short text: `name:` and a thing's name; `row:`, a name and a place, where only an id tells things of one
name apart; or `about:` and the words for something that no table lists as such, like `truck` or `polar bear`.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from kvqa.knowledge.documents.titles import MANUAL, POLICY, is_object, subjects
from kvqa.knowledge.records import Catalogue, ColumnType, Mention, Record
from kvqa.knowledge.records.mentions import head_noun
from kvqa.text.names import find_words, name_words, phrase_key, word_key
from kvqa.text.words import ARTICLES, STOP_WORDS, lemma

ABOUT = "about:"
_NAMES_TRIED = 20
"""How many of the rows that share a word or a name are looked at, which bounds the time in a large table."""
_LABEL_WORDS = 5
"""A cell of up to this many words may say what a thing is, as a make, a model or a category does."""
_LABEL_TYPES = (ColumnType.NAME, ColumnType.ID, ColumnType.TEXT)
_DETERMINERS = ARTICLES | {"our", "your", "each", "every", "all", "any", "both"}
_JOINT = re.compile(r"(?i) (?:and|or|&|for|of|in|on|at|with|the|your|our) ")


class Named(NamedTuple):
    """A topic, and where a text first names it."""

    topic: str
    start: int


class Topics:
    def __init__(self, catalogue: Catalogue) -> None:
        self._catalogue = catalogue
        self._things = catalogue.thing_tables
        self._tables = {
            table: n for n, table in enumerate(catalogue.tables) if table in self._things or not table.is_log
        }
        self._kinds: dict[str, bool] = {}

    def of_record(self, record: Record) -> set[str]:
        """The topics that name it outright."""
        return {_by_name(record), self._by_row(record)}

    def in_sentence(self, text: str) -> list[Named]:
        """The listed things that it names, and the kinds of them that it names without another word: "the truck"."""
        mentions = self._mentions(text)
        found, before = [named for named, record in self._named(mentions) if record.table in self._things], ""
        for word in find_words(text):
            is_free = not any(mention.start <= word.start < mention.end for mention in mentions)
            is_bare = before in _DETERMINERS or (not before and word.text.endswith("s"))
            if is_free and is_bare and self.is_kind(word.text):
                found.append(Named(ABOUT + noun_key(word.text), word.start))
            before = word.text
        return found

    def in_heading(self, text: str) -> tuple[set[str], set[str]]:
        """The listed things and kinds of them that it names; and what else it may be about, if it names none."""
        if named := {each.topic for each, _ in self._named(self._mentions(text))}:
            return named, set()
        kinds, others = set(), set()
        for phrase in (phrase for subject in subjects(text) for phrase in _JOINT.split(subject)):
            if words := [word for word in name_words(phrase) if word not in STOP_WORDS]:
                topic, noun = ABOUT + " ".join(map(noun_key, words)), head_noun(phrase)
                if self.is_kind(noun):
                    kinds.add(topic)
                elif MANUAL.within(text) or (is_object(phrase) and not POLICY.within(text)):
                    others.add(topic)
        return kinds, others

    def _mentions(self, text: str) -> list[Mention]:
        """A part of a name is too often chance in prose."""
        found = (mention for mention in self._catalogue.mentions(text) if mention.how != "part")
        return [mention for mention in found if any(record.table in self._tables for record in mention.records)]

    def _named(self, mentions: list[Mention]) -> Iterator[tuple[Named, Record]]:
        """In "Mug (M-2)" the id says which mug."""
        coded = {record.name for mention in mentions if mention.how == "code" for record in mention.records}
        for mention in mentions:
            for record in [record for record in mention.records if record.table in self._tables][:_NAMES_TRIED]:
                is_shared = sum(other.table is record.table for other in self._catalogue.called(record.name)) > 1
                if mention.how != "name" and is_shared:
                    yield Named(self._by_row(record), mention.start), record
                elif not (is_shared and record.name in coded):
                    yield Named(_by_name(record), mention.start), record

    def _by_row(self, record: Record) -> str:
        return f"row:{phrase_key(record.name)} #{self._tables.get(record.table)}.{record.row}"

    def is_kind(self, word: str) -> bool:
        """Whether it is the noun of some thing's name, as `truck` is of `Fire truck`."""
        key = noun_key(word)
        if key not in self._kinds:
            rows = ((table, row) for table in self._things for row in table.words.find(key)[0][:_NAMES_TRIED].tolist())
            names = (name for table, row in rows if (name := table.name(row))[-1] not in ".?!")
            self._kinds[key] = key not in STOP_WORDS and any(noun_key(head_noun(name)) == key for name in names)
        return self._kinds[key]


def _by_name(record: Record) -> str:
    return f"name:{phrase_key(record.name)}"


def noun_key(word: str) -> str:
    """What a noun shares with its plural, even an irregular one."""
    return word_key(word if word.endswith(("ing", "ed")) else lemma(word))


def words_for(record: Record) -> set[str]:
    """The words that say what a thing is: those of its names, its table's title and its short cells."""
    table, row = record
    cells = [column.text(row) for column in table.columns if column.type in _LABEL_TYPES]
    labels = [record.name, *table.aliases(row), table.title, *(c for c in cells if len(c.split()) <= _LABEL_WORDS)]
    return {noun_key(word) for label in labels for word in name_words(label)}


def narrowed(topics: frozenset[str], around: frozenset[str]) -> frozenset[str]:
    """Under the heading "Fire truck", "the truck" is that truck and no other. So is "the mug" under "Mug M-2"."""

    def meant(topic: str) -> set[str]:
        words = set(topic.partition(":")[2].split())
        is_loose = topic.startswith(ABOUT)
        closer = {other for other in around if is_loose or other.startswith(f"row:{topic.partition(':')[2]} #")}
        return {other for other in closer if words < set(other.partition(":")[2].split())} or {topic}

    return frozenset(other for topic in topics for other in meant(topic))
