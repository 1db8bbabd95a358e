"""Which column names a table's rows, and which others hold names for the same things."""

import re
from collections.abc import Sequence

import numpy as np

from kvqa.knowledge.records import headers
from kvqa.knowledge.records.column import Column, ColumnType, sample
from kvqa.knowledge.records.headers import Words, header_key, header_nouns

_SAMPLE = 200
_THINGS = (
    "item|product|article|entity|thing|object|asset|device|equipment|tool|machine|instrument|vehicle|part|component",
    "species|taxon|animal|pet|plant|tree|bird|specimen|book|artwork|work|painting|album|film|movie|game|dish|recipe",
    "drug|medicine|medication|chemical|wine|food|exhibit|artefact|artifact|good|lineitem|listing|card|release",
)
_NAME_WORDS = "name|title|nom|titre|nombre|titulo|nome|naam|namn|navn|titel|bezeichnung|benamning|designation|artikel"
THING = Words(*_THINGS)
NAME = Words(_NAME_WORDS)
_PLAIN_NAME = Words(
    rf"(?:(?:{'|'.join(_THINGS)}|common|vernacular|english|full|display|preferred|primary|main|post) )?(?:{_NAME_WORDS})",
    "name en|title en|entity|produkt|produit|producto|produktname|artikelname",
)
_SECOND_NAME = Words(
    "(?:scientific|sci|latin|botanical|binomial|generic|trade|short|long|official|original|local|accepted) (?:name|title)"
)
_LABEL = Words("label|heading|cultivar|variety|model|model name|description|desc|subject")
_KIND = Words("type|kind|breed")
_OTHERS = Words(
    "vendor|supplier|manufacturer|mfr|make|brand|publisher|company|organi[sz]ation|institution|department|dept|team",
    "category|categorie|cat|class|classification|group|family|genus|order|kingdom|phylum|collection|dataset|series|set",
    "status|state|condition|colou?r|size|material|medium|file|filename|folder|path|parent|option|attribute|variant|seo",
    "meta|job|role|source|licen[sc]e|right|host|project|event|culture|period|tax|shipping|billing|basi|guess|iconic",
)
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
            [score + 0.75 * (place == first) + 0.5 * (place == 0) - 0.01 * place for place, score in enumerate(scores)]
        )
    )


def is_called_a_name(column: Column, title: str) -> bool:
    """Whether the header says that the cells name the rows' own things."""
    return _header_score(column.header, title) >= 3


def other_names(columns: Sequence[Column], name: int, title: str) -> list[int]:
    """Columns of aliases, and second names such as a scientific name or a title beside a name."""

    def is_second_name(column: Column) -> bool:
        named = _PLAIN_NAME.are(column.header) or _SECOND_NAME.end(column.header)
        # An `Object Name` beside a `Title` is a kind, and a person's `Title` is Dr or Ms.
        as_varied = len(column.texts) / max(column.filled, 1) >= 0.8 * columns[name].distinctness
        return named and as_varied and column.type in (ColumnType.TEXT, ColumnType.LIST, ColumnType.LONG_TEXT)

    return [
        place
        for place, column in enumerate(columns)
        if place != name
        and (column.type == ColumnType.LIST and headers.ALIAS.are(column.header) or is_second_name(column))
    ]


def _score(column: Column, title: str) -> float:
    if not column.filled:
        return -100
    said = _header_score(column.header, title)
    filled = column.filled / len(column.codes)
    if column.type in (ColumnType.DATE, ColumnType.FLAG, ColumnType.URL, ColumnType.PHOTO):
        return -20 + column.distinctness
    if column.type in (ColumnType.ID, ColumnType.NUMBER):
        # A bus may be called 613, but a `Product` of numbers beside words is its id.
        named = 4 * _PLAIN_NAME.are(column.header) + 0.5 * (said > 0)
        return (0 if column.type == ColumnType.ID else -4) + named + 2.2 * column.distinctness * filled
    cells = sample(column.texts, _SAMPLE)
    unlike = np.mean([bool(_SLUG.fullmatch(cell)) or not _WORDY.search(cell) for cell in cells])
    long = np.mean([len(cell.split()) > 12 or (cell.endswith(".") and len(cell.split()) > 3) for cell in cells])
    listed = column.type == ColumnType.LIST and said < 3
    # A name is often written once for several rows, so gaps count for less under a filled first row.
    gaps = (1 - filled) * (1.5 if column.codes[0] >= 0 and said >= 3 else 5)
    return said + 2.5 * column.distinctness - gaps - 2.5 * unlike - (1 if said >= 3 else 3) * long - 1.5 * listed


def _header_score(header: str, title: str) -> float:
    key, nouns = header_key(header), header_nouns(header)
    if _PLAIN_NAME.are(header):
        # A museum's `Object Name` is the kind of object, and its `Title` the name.
        return 3.5 if key == "object name" else 5 if key in ("name", "entity") else 4.5
    if nouns and nouns <= header_nouns(title) and not headers.REMARK.end(header) and not headers.IDENTIFIER.end(header):
        return 4
    if THING.are(header):
        return 3.5
    if _SECOND_NAME.end(header):
        return 3
    if headers.ALIAS.are(header):
        return -2
    if _LABEL.are(header) or (THING.within(header) and _LABEL.end(header)):
        return 1.5
    if headers.REMARK.within(header) or headers.CONTACT.within(header):
        return -4
    if headers.PERSON.within(header) or headers.PLACE.within(header) or _OTHERS.within(header):
        return -1 if NAME.end(header) else -1.5
    return 2 if NAME.within(header) else 0.3 * _KIND.end(header)
