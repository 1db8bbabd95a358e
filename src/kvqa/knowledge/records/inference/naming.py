"""Which column names a table's rows, and which others hold names for the same things.

Each column earns points for its header (see `name_headers`), its values and its place. The weights were set on the
tables in tests/knowledge/records/inference/exports.
"""

import re
from collections.abc import Sequence

import numpy as np

from kvqa.knowledge.records import headers
from kvqa.knowledge.records.column import Column, ColumnType, sample
from kvqa.knowledge.records.headers import Words, header_key, header_nouns
from kvqa.knowledge.records.inference.name_headers import KIND_NAME, PLAIN_NAME, SAYS_NAME, SECOND_NAME, header_points
from kvqa.knowledge.records.inference.texts import share
from kvqa.text.names import name_words
from kvqa.text.words import classes, lemma

_SAMPLE = 200
_ALL_DIFFERENT = 2.5  # names seldom repeat
_IDS_ALL_DIFFERENT = 2.2  # a little less, so that words win
_ID_CALLED_NAME = 2.5  # a bus may be called 613
_ID_OF_THING = 0.5  # people say a tag or a plate, and not a serial number
_BARE_NUMBER = -4.0  # only where there is nothing else
_NEVER = -20.0  # dates, flags, links and amounts
_VISIBLE_THINGS = 1.0  # under a header that says nothing, cells like "Lawn mower" beat cells like "Nora"
_SLUGS = -2.5  # slugs, e-mail addresses, file names and cells without a word
_PROSE = -3.0
_LONG_TITLES = -1.0  # under a header that vouches for them, long cells are titles still
_LISTS = -1.5
_GAPS = -8.0  # a mostly empty `Asset Name` loses to a full `Model`
_GAPS_UNDER_A_NAME = -1.5  # a name is often written once for several rows
_FIRST_WORDS = 0.75  # people put the name before other words
_FIRST_COLUMN = 0.5
_EACH_COLUMN_RIGHT = -0.04
_MOST_COLUMNS_COUNTED = 25  # a wide export may have its name anywhere
_LIKELY = 1.0  # the least score of a column that could be the name
_NAME_WORDS = 12  # a cell with more is prose
_SECOND_NAME_VARIETY = 0.8  # a second name is nearly as varied as the first, or it is a kind

_SPOKEN_CODE = Words("tag|plate|reg|registration")
_SLUG = re.compile(r"[a-z\d]+(?:[-_][a-z\d]+)+|[^\s@]+@\S+|\S+\.[a-z]{3,4}|\d\d?:\d\d.*")
_WORDY = re.compile(r"[^\W\d_]{2}|[^\x00-\u2e7f]")


def topic_of(columns: Sequence[Column], title: str) -> set[str]:
    """The nouns that tell what a table lists: its title's, and those of a leading `Vendor ID` or `Room name`."""
    first = columns[0]
    is_key = first.type == ColumnType.ID or header_key(first.header).endswith(" name")
    leads = is_key and first.distinctness == 1 and not any(PLAIN_NAME.are(column.header) for column in columns)
    return header_nouns(header_key(title).partition(" by ")[0]) | (header_nouns(first.header) if leads else set())


def choose_name(columns: Sequence[Column], topic: set[str]) -> int:
    """The column whose header and values are most like names. Ids serve where nothing better exists."""
    scores = np.array([_score(column, header_points(column.header, topic)) for column in columns])
    wordy = [place for place, column in enumerate(columns) if scores[place] > _LIKELY and column.type != ColumnType.ID]
    scores[wordy[:1]] += _FIRST_WORDS
    scores[0] += _FIRST_COLUMN
    return int(np.argmax(scores + _EACH_COLUMN_RIGHT * np.minimum(np.arange(len(scores)), _MOST_COLUMNS_COUNTED)))


def is_amount(column: Column) -> bool:
    """Whether a column's numbers measure or count, and so cannot be what things are called."""
    if column.type != ColumnType.NUMBER:
        return False
    counts = headers.AMOUNT.end(column.header) and header_key(column.header) != "unit"
    return bool(counts or column.unit or np.nansum(column.values % 1))


def other_names(columns: Sequence[Column], name: int) -> list[int]:
    """Columns of aliases, and second names such as a scientific name."""
    return [
        place
        for place, column in enumerate(columns)
        if place != name and column.type in (ColumnType.TEXT, ColumnType.LIST, ColumnType.LONG_TEXT)
        if headers.ALIAS.are(column.header) or _is_second_name(column, columns[name])
    ]


def _is_second_name(column: Column, names: Column) -> bool:
    if header_key(column.header) == "title":
        # A product's title is its name at more length, but a person's is a job.
        rows = np.flatnonzero(column.codes >= 0)[:_SAMPLE].tolist()
        alike = [{*name_words(column.text(row))} & {*name_words(names.text(row))} for row in rows]
        return 2 * sum(map(bool, alike)) > len(rows)
    named = (PLAIN_NAME.are(column.header) or SECOND_NAME.end(column.header)) and not KIND_NAME.are(column.header)
    return named and column.distinctness >= _SECOND_NAME_VARIETY * names.distinctness


def _score(column: Column, said: float) -> float:
    if not column.filled:
        return -np.inf
    filled = column.filled / len(column.codes)
    variety = (len(column.texts) - 1) / (column.filled - 1) if column.filled > 1 else 1
    if column.type in (ColumnType.DATE, ColumnType.FLAG, ColumnType.URL, ColumnType.PHOTO) or is_amount(column):
        return _NEVER + variety + (column.type == ColumnType.DATE)
    if column.type in (ColumnType.ID, ColumnType.NUMBER):
        score = _IDS_ALL_DIFFERENT * variety * filled + _ID_CALLED_NAME * PLAIN_NAME.are(column.header)
        score += _ID_OF_THING * (said > 0 or _SPOKEN_CODE.end(column.header))
        return score + _BARE_NUMBER * (column.type == ColumnType.NUMBER)
    cells, vouched = sample(column.texts, _SAMPLE), said >= SAYS_NAME
    score = said + _ALL_DIFFERENT * variety + _SLUGS * share(cells, _is_no_name)
    score += (_LONG_TITLES if vouched else _PROSE) * share(cells, _is_prose)
    score += (_GAPS_UNDER_A_NAME if vouched and column.codes[0] >= 0 else _GAPS) * (1 - filled)
    score += _LISTS * (column.type == ColumnType.LIST and not vouched)
    return score + (_VISIBLE_THINGS * variety * share(cells, _is_visible_thing) if said == 0 else 0)


def _is_no_name(cell: str) -> bool:
    return not _WORDY.search(cell) or bool(_SLUG.fullmatch(cell[:200]))


def _is_prose(cell: str) -> bool:
    words = len(cell.split())
    return words > _NAME_WORDS or (cell.endswith(".") and words > 3)


def _is_visible_thing(cell: str) -> bool:
    return any(classes(lemma(word))[:1] in ("T", "M", "C") for word in name_words(cell)[-1:])
