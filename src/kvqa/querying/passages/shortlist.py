"""The passages that may answer a question about a thing."""

from collections.abc import Iterator
from itertools import pairwise

from kvqa.knowledge.documents import Passage, Sentence
from kvqa.knowledge.documents.ownership import Found, Ownership
from kvqa.knowledge.documents.sentences import passage_starts, sentences
from kvqa.knowledge.records import Catalogue, ColumnType, Record
from kvqa.knowledge.records.headers import REMARK

_MOST_OWN = 32
"""How many of a thing's passages are compared by meaning: all of a care sheet or a short manual."""
_MOST_GENERAL = 6
_MOST_CELL_PASSAGES = 12
"""A cell may hold a whole manual, and only so much of it is compared by meaning."""


def gather(question: str, record: Record | None, ownership: Ownership, catalogue: Catalogue) -> list[Found]:
    """The thing's notes and passages, and some general passages. No model is needed."""
    cells = [passage for each in _rows_of(record, catalogue) for passage in _cells(each)] if record else []
    found = ownership.search(question, record, _MOST_OWN, _MOST_GENERAL)
    return [*(Found(passage, True, 0) for passage in cells[:_MOST_CELL_PASSAGES]), *found]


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
                yield Passage(
                    (fact.head, fact.relation), tuple(Sentence(text, fact.origin) for text in texts[start:end])
                )
