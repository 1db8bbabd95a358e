"""The things that a question names, as opposed to the one in the photo."""

import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from kvqa.knowledge.records import Catalogue, ColumnType, Mention, Record
from kvqa.models.encoders import text_encoder
from kvqa.querying.query import Thing
from kvqa.querying.reader import Reading, Span
from kvqa.querying.vocabulary import Tag
from kvqa.text.abbreviations import spelt_out
from kvqa.text.names import name_words, word_key
from kvqa.text.words import ARTICLES, STOP_WORDS

# How sure the reader must be that some words stand for a thing, when they are a whole name, and a part of one.
_LEAST_THING = 0.1
_LEAST_THING_IN_A_PART = 0.4
# The cosine from which a word is taken for another word for a listed name, as "fridge" is for "Refrigerator".
_SYNONYM = 0.72
# Its lead over the next name.
_SYNONYM_LEAD = 0.1
# Names are embedded for that only in tables this small.
_MOST_EMBEDDED = 500
# More namesakes than this are not told apart by their cells.
_MOST_NAMESAKES = 2000
# More things than this with a word in common are too many to choose among.
_MOST_SHARING = 50
_ARTICLE = re.compile(rf"\b(?:{'|'.join(ARTICLES)}) $", re.IGNORECASE)
_WORDY = (ColumnType.ID, ColumnType.NAME, ColumnType.TEXT, ColumnType.LIST, ColumnType.LONG_TEXT)


class Named(NamedTuple):
    """Some words of a question, and the records that they may name: none, if the tables do not list the thing."""

    span: Span
    things: tuple[Thing, ...]


def as_things(records: Sequence[Record]) -> tuple[Thing, ...]:
    """Equally likely. A thing's own row goes before entries about it, which together are one thing."""
    if own := [record for record in records if not record.table.is_log]:
        return tuple(Thing(record, 1 / len(own)) for record in own)
    logs = {record.table: record for record in reversed(records)}
    return tuple(
        Thing(first, 1 / len(logs), entries=tuple(record.row for record in records if record.table is log))
        for log, first in logs.items()
    )


def find_named(catalogue: Catalogue, reading: Reading) -> list[Named]:
    """In the question's order."""
    question, spans, named = reading.question, reading.spans(Tag.THING), []
    for mention in catalogue.mentions(question):
        if _is_a_thing(reading, mention):
            around = [span for span in spans if span.start < mention.end and mention.start < span.end]
            spans = [span for span in spans if span not in around]
            start = min([mention.start, *(span.start for span in around)])
            end = max([mention.end, *(span.end for span in around)])
            extra = question[start : mention.start] + " " + question[mention.end : end] if mention.how != "code" else ""
            records = _variants(catalogue, mention.records, question, extra)
            named.append(Named(Span(start, end, question[start:end]), as_things(records)))
    for span in spans:
        if _keys(span.text) - schema_keys(catalogue):
            records = catalogue.named(span.text) or _sharing(catalogue, span.text) or _synonyms(catalogue, span.text)
            named.append(Named(span, as_things(records)))
    return _without_repeats(sorted(named, key=lambda each: each.span))


def without_name(question: str, named: Sequence[Named]) -> str:
    """The question with "this one" for the one listed thing that it names."""
    if len(named) != 1 or not named[0].things or not named[0].span.end:
        return question
    start, end, _ = named[0].span
    return _ARTICLE.sub("", question[:start]) + "this one" + question[end:]


def _is_a_thing(reading: Reading, mention: Mention) -> bool:
    """Not "milk" in "does it contain milk?", nor "cup" in "this cup"."""
    tags = reading.tagged(mention.start, mention.end)
    if mention.how == "code":
        return bool(tags[Tag.VALUE] < 0.5)
    text, before = reading.question[mention.start : mention.end], name_words(reading.question[: mention.start])[-1:]
    if mention.how == "part":
        return bool(tags[Tag.THING] > _LEAST_THING_IN_A_PART)
    has_article = not ARTICLES.isdisjoint(before)
    is_pointed_at = tags[Tag.POINTER] > 0.5 and not has_article
    telling = has_article or len(name_words(text)) > 1 or (text[0].isupper() and mention.start > 0)
    return (
        tags[Tag.VALUE] < 0.5 and not is_pointed_at and (telling or tags[Tag.THING] + tags[Tag.POINTER] > _LEAST_THING)
    )


def _keys(text: str) -> set[str]:
    return {word_key(word) for word in name_words(text) if word not in STOP_WORDS}


def _cell_keys(record: Record, kinds: Collection[ColumnType] = _WORDY) -> set[str]:
    return _keys(" ".join(column.text(record.row) for column in record.table.columns if column.type in kinds))


def describes(text: str, record: Record) -> bool:
    """Whether the record's name and categories have all of these words."""
    return _keys(text) <= _cell_keys(record, (ColumnType.NAME, ColumnType.TEXT))


def schema_keys(catalogue: Catalogue) -> set[str]:
    """The words of headers and titles: "the supplier" names no thing."""
    headers = {text for table in catalogue.tables for column in table.columns for text in (table.title, column.header)}
    return _keys(" ".join(text for header in headers for text in (header, spelt_out(header))))


def _variants(catalogue: Catalogue, records: Sequence[Record], question: str, extra: str) -> Sequence[Record]:
    """The namesakes whose cells have most of the question's words: "the large Harbour Cup".

    `extra` holds the words that the question adds to the name. Unless a record has them, it is not the thing named.
    """
    if len(records) > _MOST_NAMESAKES or (len(records) == 1 and not extra.strip()):
        return records
    own = [record for record in records if not record.table.is_log] or records
    if own[0].table.is_log:
        return records
    cells = list(map(_cell_keys, own))
    needed, asked = _keys(extra) - schema_keys(catalogue), _keys(question)
    shares = [len(keys & asked) if needed <= keys else -1 for keys in cells]
    most = max(shares)
    return [record for record, share in zip(own, shares, strict=True) if share == most >= 0]


def _sharing(catalogue: Catalogue, text: str) -> list[Record]:
    """The things whose names all have these words, as two kinds of zebra have "zebra"."""
    found = catalogue.search(name_words(text), _MOST_SHARING)
    things = [one for one in found if one.table in catalogue.thing_tables and _keys(text) <= _keys(one.name)]
    return things if len(things) > 1 else []


def _synonyms(catalogue: Catalogue, text: str) -> list[Record]:
    records = [Record(t, row) for t in catalogue.thing_tables if len(t) <= _MOST_EMBEDDED for row in range(len(t))]
    names = list(dict.fromkeys(record.name for record in records))
    if not names or any(map(str.isdigit, text)):
        return []
    asked, *listed = text_encoder()([text, *names]).astype(np.float32)
    cosines = np.array(listed) @ asked
    best = names[int(cosines.argmax())]
    first, second = np.sort(np.append(cosines, 0))[:-3:-1]
    # "Green tea" is near "black tea" and no other word for it.
    if first < _SYNONYM or first - second < _SYNONYM_LEAD or _keys(text) & _keys(name_words(best)[-1]):
        return []
    return [record for record in records if record.name == best]


def _without_repeats(named: Sequence[Named]) -> list[Named]:
    """ "Bus 613" names one thing twice, and the narrower naming stands."""
    kept: list[Named] = []
    for each in named:
        before = {thing.record for thing in kept[-1].things} if kept else set()
        if both := [thing.record for thing in each.things if thing.record in before]:
            kept[-1] = each._replace(things=as_things(both))
        else:
            kept.append(each)
    return kept
