"""A thing's notes as passages, and the order in which passages are read."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from kvqa.knowledge.arrays.terms import word_ids
from kvqa.knowledge.documents import Passage, Sentence
from kvqa.knowledge.documents.ownership import Found
from kvqa.knowledge.documents.sentences import passage_starts, sentences
from kvqa.knowledge.records import Catalogue, ColumnType, Record
from kvqa.knowledge.records.headers import REMARK
from kvqa.models.encoders import text_encoder
from kvqa.text.words import content_words

_MOST_CELL_PASSAGES = 12
"""A cell may hold a whole manual, and only so much of it is compared by meaning."""
_OWN_BONUS = 0.1
"""Added to the cosine of a thing's own passage. Chosen on the development questions."""
_WORDS_BONUS = 0.05
"""Added for the best match by words, and in proportion for the others, since a vector blurs codes and rare words."""


def cell_passages(question: str, record: Record, catalogue: Catalogue) -> list[Found]:
    """Of the thing's notes and long cells, the passages that share most words with the question."""
    passages = [passage for row in _rows_of(record, catalogue) for passage in _cells(row)]
    words, owners = word_ids(" ".join(sentence.text for sentence in passage.sentences) for passage in passages)
    shared = np.bincount(owners[np.isin(words, word_ids(content_words(question))[0])], minlength=len(passages))
    return [
        Found(passages[n], True, float(shared[n])) for n in np.argsort(-shared, kind="stable")[:_MOST_CELL_PASSAGES]
    ]


def by_meaning(question: str, found: Sequence[Found]) -> list[Found]:
    """Nearest first, each by its nearest sentence. Only these few passages are ever embedded."""
    if len(found) < 2:
        return list(found)
    vectors = text_encoder()([question, *(sentence.text for each in found for sentence in each.passage.sentences)])
    starts = np.cumsum([0, *(len(each.passage.sentences) for each in found[:-1])])
    nearness = np.maximum.reduceat(vectors[1:].astype(np.float32) @ vectors[0], starts)
    scores = np.array([each.score for each in found])
    nearness += _OWN_BONUS * np.array([each.is_own for each in found]) + _WORDS_BONUS * scores / max(scores.max(), 1)
    return [found[n] for n in np.argsort(-nearness, kind="stable")]


def _rows_of(record: Record, catalogue: Catalogue) -> list[Record]:
    """The record, and the same thing's in other tables."""
    rows = [record]
    for join in (join for join in catalogue.joins if join.same_thing):
        if join.source is record.table:
            rows += [Record(join.target, row) for row in join.forward(record.row).tolist()]
        elif join.target is record.table:
            rows += [Record(join.source, row) for row in join.backward(record.row).tolist()]
    return list(dict.fromkeys(rows))


def _cells(record: Record) -> Iterator[Passage]:
    table, row = record
    for place, column in enumerate(table.columns):
        is_note = column.type in (ColumnType.TEXT, ColumnType.LIST) and REMARK.within(column.header)
        if (is_note or column.type == ColumnType.LONG_TEXT) and column.text(row):
            fact = table.fact(row, place)
            texts = sentences(fact.tail)
            for start, end in pairwise([*passage_starts(texts), len(texts)]):
                cited = tuple(Sentence(text, fact.origin) for text in texts[start:end])
                yield Passage((fact.head, fact.relation), cited)
