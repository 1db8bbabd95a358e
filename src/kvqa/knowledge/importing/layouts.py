"""Whether a table holds a triple a row, and those triples. Any other table is wide: see `records`."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kvqa.errors import InputError
from kvqa.knowledge.graph.statements import Statements
from kvqa.knowledge.records.column import sample
from kvqa.knowledge.records.headers import header_key
from kvqa.tabular.table import TEXT, Column, Table
from kvqa.text.words import STOP_WORDS, classes, lemma, spoken

_HEADS = ("head", "subject", "subj", "s", "h", "entity", "start", "source", "from", "node 1", "e 1")
_RELATIONS = ("relation", "predicate", "pred", "p", "r", "rel", "attribute", "edge")
_TAILS = ("tail", "object", "obj", "o", "t", "value", "end", "target", "to", "node 2", "e 2")
# A wide table may have these too: a safe's key, a landlord's property, a contact's relationship.
_DOUBTFUL_RELATIONS = ("key", "property", "relationship", "field")
_WIDE_FIRST_HEADERS = ("id", "name", "item", "product", "title", *_HEADS)
_JOINED_WORDS = re.compile(r"(/r/)?[A-Za-z][a-z]+([A-Z][a-z]*|_[a-z]+)+|/r/\w+")
_NUMBER = r"^[+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$"
_SAMPLE = 200


def triples(table: Table) -> Statements | None:
    """The table's triples, or None if it is a wide table.

    An empty tail is a value that is not known; its head is kept by the triple (head, `name`, head).
    """
    columns = _columns(table)
    if roles := _roles(columns):
        return _statements(table.origin, table.rows, columns, roles)
    if table.header_row and _lacks_header(columns):
        rows = np.concatenate([[table.header_row], table.rows])
        return _statements(
            table.origin, rows, list(map(_with_header_as_row, columns, ("head", "relation", "tail"))), [0, 1, 2]
        )
    return None


def notes_on_triples(table: Table) -> list[str]:
    """The table's notes, and one for each column that `triples` leaves out."""
    columns = _columns(table)
    roles = _roles(columns) or [0, 1, 2]
    extra = [c.name for n, c in enumerate(columns) if n not in roles and header_key(c.name) not in ("weight", "origin")]
    return [*table.notes, *(f"the column {name!r} is no part of a triple and was left out" for name in extra)]


def _columns(table: Table) -> list[Column]:
    return [column for column in table.columns if column.name or len(column.places)]


def _roles(columns: list[Column]) -> list[int] | None:
    """The places of the head, the relation and the tail, if the headers name them."""
    keys = [header_key(column.name) for column in columns]
    relations = (*_RELATIONS, *_DOUBTFUL_RELATIONS)
    roles = [next((keys.index(key) for key in names if key in keys), -1) for names in (_HEADS, relations, _TAILS)]
    if len(keys) == 3 and keys[1] in relations and keys[2] in _TAILS:
        roles = [0, 1, 2]
    if min(roles) < 0:
        return None
    head, relation = columns[roles[0]], columns[roles[1]]
    if keys[roles[1]] in _DOUBTFUL_RELATIONS and keys[roles[0]] not in _HEADS:
        repeats = any(len(column.values.dictionary) < len(column.values) for column in (head, relation))
        return roles if repeats and _holds_words(relation) else None
    return roles


def _holds_words(column: Column) -> bool:
    """Whether most of the cells could name a relation, and are no codes, amounts or addresses."""
    cells = sample(column.values.dictionary, _SAMPLE)
    return 2 * sum(bool(re.match(r"[\W_]*[^\W\d_]{2}\D*(\d?\)?|\(.*\))$", cell)) for cell in cells) > len(cells)


def _lacks_header(columns: list[Column]) -> bool:
    """Three columns whose first row reads like the rest: one of its terms comes again, or its relation is a verb's."""
    if len(columns) != 3 or not all(column.name for column in columns):
        return False
    head, relation, tail = columns
    if header_key(head.name) in _WIDE_FIRST_HEADERS or (len(relation.values) and not _holds_words(relation)):
        return False
    again = ((head, head.name), (relation, relation.name), (head, tail.name))
    if any(pc.index(column.values.dictionary, text).as_py() >= 0 for column, text in again):
        return True
    names = [relation.name, *sample(relation.values.dictionary, _SAMPLE)]
    return all(map(_JOINED_WORDS.fullmatch, names)) and 2 * sum(map(_is_predicate, names)) > len(names)


def _is_predicate(name: str) -> bool:
    """`made_of`, `HasPart` and `eats_mostly`, but not `open_plains`."""
    words = spoken(name).split()
    first, last = words[0], words[-1]
    is_inflected_verb = lemma(first) != first and classes(lemma(first)).startswith("v")
    return name.startswith("/r/") or first in STOP_WORDS or last in STOP_WORDS or is_inflected_verb


def _with_header_as_row(column: Column, role: str) -> Column:
    values = pa.concat_arrays([pa.array([column.name], TEXT), column.values.dictionary_decode()])
    return Column.of(role, values, np.concatenate([[0], column.places + 1]))


def _statements(origin: str, rows: np.ndarray, columns: list[Column], roles: list[int]) -> Statements:
    """An empty head or relation beside a tail is a mistake."""
    head, relation, tail = (columns[role] for role in roles)
    heads, relations = (column.cells(len(rows)).take(tail.places) for column in (head, relation))
    for column, cells in ((head, heads), (relation, relations)):
        if cells.null_count:
            row = rows[tail.places[pc.index(cells.is_null(), True).as_py()]]
            raise InputError(f"{origin}: row {row}: the {column.name or 'first'} cell is empty")
    alone = ~np.isin(head.places, tail.places)
    names = head.values.filter(alone).dictionary_decode()
    places = np.concatenate([tail.places, head.places[alone]])
    weights = [_weights(origin, rows, column)[places] for column in columns if header_key(column.name) == "weight"]
    return Statements.from_columns(
        origin,
        pa.concat_arrays([heads, names]),
        pa.concat_arrays([relations, pa.array(["name"] * len(names), TEXT)]),
        pa.concat_arrays([tail.values.dictionary_decode(), names]),
        rows[places],
        weights[0] if weights else None,
    )


def _weights(origin: str, rows: np.ndarray, column: Column) -> np.ndarray:
    texts = pc.replace_substring(column.values.dictionary, ",", ".")
    indices = column.values.indices.to_numpy()
    numeric = pc.match_substring_regex(texts, _NUMBER).to_numpy(zero_copy_only=False)
    if not numeric.all():
        first = np.flatnonzero(~numeric[indices])[0]
        row, value = rows[column.places[first]], column.values[first].as_py()
        raise InputError(f"{origin}: row {row}: the weight {value!r} is not a number of 0 or more")
    weights = np.ones(len(rows), np.float32)
    weights[column.places] = texts.cast(pa.float32()).to_numpy()[indices]
    return weights
