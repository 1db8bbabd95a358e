"""Which passages may answer a question about a thing: its own, and those about nothing in particular.

A passage is about what its headings name. But a sentence that names something is about that, and so are those that
follow it, up to the end of the paragraph or, under such a heading, for as long as they start with a pronoun.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

import numpy as np

from kvqa.knowledge.arrays.sorted_arrays import joined
from kvqa.knowledge.documents.collection import Documents
from kvqa.knowledge.documents.document import Passage
from kvqa.knowledge.documents.headings import Headings
from kvqa.knowledge.documents.topics import ABOUT, Named, Topics, narrowed, noun_key, words_for
from kvqa.knowledge.records import Catalogue, ColumnType, Record
from kvqa.knowledge.records.mentions import head_noun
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
        self._documents, self._topics = documents, Topics(catalogue)
        self._headings = Headings(documents, catalogue, self._topics)
        self._named = lru_cache(20_000)(self._topics.in_sentence)

    def search(self, question: str, record: Record | None) -> list[Found]:
        """The thing's passages that best match the question's words, then the best of the general ones."""
        if not self._documents:
            return []
        scores = self._documents.scores(" ".join(content_words(question)))
        own = self._topics.of_record(record) | self._headings.described_by(words_for(record)) if record else set()
        asked = self._asked_about(question)

        def best(passages: np.ndarray) -> list[int]:
            return passages[np.argsort(-scores[passages], kind="stable")[:_MOST_EXAMINED]].tolist()

        def usable(numbers: list[int], is_own: bool) -> Iterator[Found]:
            for number in numbers:
                passage, topics = self._sentence_topics(number)
                wanted = [bool(each & own) if is_own else each <= asked - own for each in topics]
                if sentences := tuple(each for each, keep in zip(passage.sentences, wanted, strict=True) if keep):
                    yield Found(passage._replace(sentences=sentences), is_own, float(scores[number]))

        mine = {*best(self._headings.under(own)), *best(self._naming(record))} if record else set()
        general = np.concatenate([self._headings.unowned, self._headings.under(asked - own)])
        if len(general) > _MOST_EXAMINED:
            general = general[scores[general] > 0]
        return [
            *islice(usable(sorted(mine, key=lambda number: (-scores[number], number)), True), _MOST_OWN),
            *islice(usable(best(general), False), _MOST_GENERAL),
        ]

    def _asked_about(self, question: str) -> set[str]:
        """What the question names that is no listed thing nor of a kind with one, such as the first aid kit."""
        words = set(map(noun_key, name_words(question)))
        return self._headings.described_by({word for word in words if not self._topics.is_kind(word)})

    def _naming(self, record: Record) -> np.ndarray:
        """The passages that may name a thing in their text, and those that follow them."""
        table, row = record
        ids = [column.text(row) for column in table.columns if column.type == ColumnType.ID]
        found = joined(map(self._documents.with_all, [record.name, *table.aliases(row), *ids]), np.int32)
        if len(found) < _MOST_EXAMINED:
            by_noun = self._documents.with_all(head_noun(record.name))
            found = np.concatenate([found, by_noun[self._headings.is_unowned[by_noun]]])
        following = np.minimum(found[:, None] + np.arange(1, _LOOK_BACK + 1), len(self._documents) - 1)
        sections = self._documents.sections
        return np.union1d(found, following[sections[following] == sections[found, None]])

    def _sentence_topics(self, number: int, look_back: int = _LOOK_BACK) -> tuple[Passage, list[frozenset[str]]]:
        passage, sections = self._documents.passage(number), self._documents.sections
        headed = self._headings.topics[sections[number]]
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
                carried = narrowed(about, headed)
            topics.append(carried or headed or frozenset(topic for topic, _ in found))
        return passage, topics


def _is_subject(text: str, named: Named, is_headed: bool) -> bool:
    """Under a thing's heading, "run the pump" means a part of it, even if some pump is listed."""
    before = text[: named.start]
    if is_headed and named.topic.startswith(ABOUT):
        return before.lower() in ("", "the ")
    return not (_PRONOUN.search(before) or _IN_PASSING.fullmatch(before))
