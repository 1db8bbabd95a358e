"""Which column names a table's rows, and which others hold names for the same things."""

import re
from collections.abc import Sequence

import numpy as np

from kvqa.knowledge.records import headers
from kvqa.knowledge.records.column import Column, ColumnType, sample
from kvqa.knowledge.records.headers import Words, header_key, header_nouns
from kvqa.text.names import name_words

_SAMPLE = 200
_THINGS = (
    "item|product|prod|article|entity|thing|object|obj|asset|device|equipment|tool|machine|instrument|vehicle|part|component",
    "species|taxon|animal|pet|plant|tree|bird|specimen|book|artwork|work|painting|album|film|movie|game|dish|recipe",
    "drug|medicine|medication|chemical|wine|food|exhibit|artefact|artifact|good|lineitem|listing|card|release",
)
_NAME_WORDS = "name|title|nom|titre|nombre|titulo|nome|naam|namn|navn|titel|bezeichnung|benamning|designation|artikel"
THING = Words(*_THINGS)
NAME = Words(_NAME_WORDS)
_PLAIN_NAME = Words(
    rf"(?:(?:{'|'.join(_THINGS)}|com|common|host|vernacular|english|full|display|preferred|primary|main|post) )?(?:{_NAME_WORDS})",
    "name en|title en|entity|what|(?:spc |species )?common|produkt|produit|producto|(?:produkt|artikel) name",
)
_SECOND_NAME = Words(
    "(?:scientific|sci|latin|botanical|binomial|generic|trade|short|long|official|original|local|accepted) (?:name|title)"
)
_LABEL = Words("label|heading|cultivar|variety|description|desc|subject|summary")
_SPOKEN_CODE = Words("tag|plate|reg|registration")
_KIND = Words("type|kind|breed|model")
_OTHERS = Words(
    "vendor|supplier|manufacturer|mfr|make|brand|publisher|company|organi[sz]ation|institution|department|dept|team",
    "category|categorie|cat|class|classification|group|family|genus|order|kingdom|phylum|collection|dataset|series|set",
    "status|state|condition|colou?r|size|material|medium|file|filename|folder|path|parent|option|attribute|variant|seo",
    "meta|job|role|source|licen[sc]e|right|host|project|event|culture|period|tax|shipping|billing|basi|guess|iconic",
)
_KIND_NAMES = ("object name", "obj name")
_SLUG = re.compile(r"[a-z\d]+(?:[-_][a-z\d]+)+|\S+@\S+\.\w+|\S+\.[a-z]{3,4}|\d\d?:\d\d.*")
_WORDY = re.compile(r"[^\W\d_]{2}|[^\x00-\u2e7f]")


def choose_name(columns: Sequence[Column], title: str) -> int:
    """The column whose header and values are most like names. Ids serve where nothing better exists."""
    scores = [_score(column, title) for column in columns]
    # Of two that are much alike, people put the name first.
    first = next(
        (place for place, column in enumerate(columns) if scores[place] > 1 and column.type != ColumnType.ID), None
    )
    return int(
        np.argmax(
            [
                score + 0.75 * (place == first) + 0.5 * (place == 0) - 0.04 * min(place, 25)
                for place, score in enumerate(scores)
            ]
        )
    )


def is_called_a_name(column: Column, title: str) -> bool:
    """Whether the header says that the cells name the rows' own things."""
    return _header_score(column.header, title) >= 3


def other_names(columns: Sequence[Column], name: int) -> list[int]:
    """Columns of aliases, and second names such as a scientific name."""
    return [
        place
        for place, column in enumerate(columns)
        if place != name and (headers.ALIAS.are(column.header) or _is_second_name(column, columns[name]))
        if column.type in (ColumnType.TEXT, ColumnType.LIST, ColumnType.LONG_TEXT)
    ]


def _is_second_name(column: Column, names: Column) -> bool:
    if header_key(column.header) in _KIND_NAMES:
        return False
    if header_key(column.header) != "title":
        named = _PLAIN_NAME.are(column.header) or _SECOND_NAME.end(column.header)
        return named and column.distinctness >= 0.8 * names.distinctness
    # A product's title is its name at more length, but a person's is a job.
    rows = np.flatnonzero(column.codes >= 0)[:_SAMPLE].tolist()
    return 2 * sum(bool({*name_words(column.text(row))} & {*name_words(names.text(row))}) for row in rows) > len(rows)


def _score(column: Column, title: str) -> float:
    if not column.filled:
        return -100
    said = _header_score(column.header, title)
    filled = column.filled / len(column.codes)
    if column.type in (ColumnType.DATE, ColumnType.FLAG, ColumnType.URL, ColumnType.PHOTO):
        return -20 + column.distinctness
    if column.type in (ColumnType.ID, ColumnType.NUMBER):
        # A bus may be called 613, but a `Product` of numbers beside words is its id.
        named = 2.5 * _PLAIN_NAME.are(column.header) + 0.5 * (said > 0 or _SPOKEN_CODE.end(column.header))
        return (0 if column.type == ColumnType.ID else -4) + named + 2.2 * _variety(column) * filled
    cells = sample(column.texts, _SAMPLE)
    unlike = np.mean([bool(_SLUG.fullmatch(cell)) or not _WORDY.search(cell) for cell in cells])
    long = np.mean([len(cell.split()) > 12 or (cell.endswith(".") and len(cell.split()) > 3) for cell in cells])
    listed = column.type == ColumnType.LIST and said < 3
    # A name is often written once for several rows, so gaps count for less under a filled first row.
    gaps = (1 - filled) * (1.5 if column.codes[0] >= 0 and said >= 3 else 8)
    return said + 2.5 * _variety(column) - gaps - 2.5 * unlike - (1 if said >= 3 else 3) * long - 1.5 * listed


def _variety(column: Column) -> float:
    """From 0 if all cells are the same, to 1 if none are."""
    return (len(column.texts) - 1) / (column.filled - 1) if column.filled > 1 else 1


def _header_score(header: str, title: str) -> float:
    key, nouns = header_key(header), header_nouns(header)
    if _PLAIN_NAME.are(header):
        # A museum's `Object Name` is the kind of object, and its `Title` the name.
        return 3.5 if key in _KIND_NAMES else 5 if key in ("name", "entity") else 4.5
    if nouns and nouns <= header_nouns(title) and not headers.REMARK.end(header) and not headers.IDENTIFIER.end(header):
        return 4
    if THING.are(header):
        return 3.5
    if _SECOND_NAME.end(header):
        return 3
    if headers.ALIAS.are(header):
        return -2
    if (_LABEL.are(header) and key != "labels") or (THING.within(header) and _LABEL.end(header)):
        return 1.5
    if headers.REMARK.within(header) or headers.CONTACT.within(header):
        return -4
    if headers.PERSON.within(header) or headers.PLACE.within(header) or _OTHERS.within(header) or "your" in nouns:
        return -1 if NAME.end(header) else -1.5
    # A form's header is its question: "What is the tool?"
    if re.match("(what|which) ", key) and (THING.end(header) or NAME.within(header)):
        return 3.5
    return 0.6 if _KIND.within(header) else 2 * NAME.within(header)
