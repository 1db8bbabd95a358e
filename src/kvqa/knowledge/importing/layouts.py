"""The facts in a table: a triple a row, or an entity a row and a relation a column."""

import logging
import re
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kvqa.errors import InputError
from kvqa.knowledge.arrays.sorted_arrays import joined
from kvqa.knowledge.export import EXPORT_HEADER, unguarded
from kvqa.knowledge.graph.statements import TEXT, Statements
from kvqa.tabular.table import Column, Table

log = logging.getLogger(__name__)

_HEADS = ("head", "subject", "subj", "s", "h", "entity", "start", "source", "from", "node1", "e1", "name", "item")
_RELATIONS = ("relation", "predicate", "pred", "p", "r", "rel", "relationship", "property", "attribute", "key", "edge")
_TAILS = ("tail", "object", "obj", "o", "t", "value", "end", "target", "to", "node2", "e2")
_NAMES = (
    "name",
    "entity",
    "full name",
    "common name",
    "product name",
    "item name",
    "product",
    "item",
    "title",
    "label",
)
_IDENTIFIER = re.compile(r"(.* )?(id|no|nr|number|code|sku|index|key|ref|uuid|url|#)|unnamed.*|")
_RELATION_NAME = r"^(/r/\w+|[A-Za-z][a-z]+([A-Z][a-z]*|_[a-z]+)+)$"
_NUMBER = r"^[+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$"
_WORDY = r"\pL\pL|[^\x00-\x{2e7f}]"
_FILE = r"(?i)^\w+://|\.(jpe?g|png|webp|gif)$"


def header_key(name: str) -> str:
    """A header in lower case, with spaces between its words and no punctuation at its ends."""
    return " ".join(re.split(r"[\s_\-]+", name.casefold())).strip(" .:*")


def statements(table: Table) -> Statements | None:
    """The table's facts, or None if it has no data rows."""
    table = replace(table, columns=[column for column in table.columns if column.name or len(column.places)])
    keys = [header_key(column.name) for column in table.columns]
    roles = [next((keys.index(key) for key in names if key in keys), -1) for names in (_HEADS, _RELATIONS, _TAILS)]
    if len(keys) == 3 and keys[1] in _RELATIONS and keys[2] in _TAILS:
        roles = [0, 1, 2]
    if not keys or not (len(table.rows) or _lacks_header(table)):
        return None
    if [column.name for column in table.columns] == EXPORT_HEADER and table.header_row:
        table = replace(table, columns=[_unguarded(column) for column in table.columns])
    if min(roles) >= 0 and (len(keys) == 3 or keys[roles[0]] not in _NAMES or keys[roles[0]] == "entity"):
        return _triples(table, roles)
    if _lacks_header(table):
        return _triples(_with_header_as_row(table), [0, 1, 2])
    return _wide(table)


def _unguarded(column: Column) -> Column:
    return Column.of(column.name, unguarded(column.values.dictionary_decode()), column.places)


def _lacks_header(table: Table) -> bool:
    """Three columns whose first row reads like the rest: its relation or its head comes again, or is spelt like one."""
    if len(table.columns) != 3 or not table.header_row:
        return False
    head, relation, tail = table.columns
    if not (head.name and relation.name and tail.name) or header_key(head.name) in ("id", *_HEADS, *_NAMES):
        return False
    spelt = pa.concat_arrays([relation.values.dictionary, pa.array([relation.name], TEXT)])
    return (
        any(pc.index(column.values.dictionary, column.name).as_py() >= 0 for column in (head, relation))
        or pc.index(head.values.dictionary, tail.name).as_py() >= 0
        or _share(spelt, _RELATION_NAME) == 1
    )


def _with_header_as_row(table: Table) -> Table:
    columns = [
        Column.of(
            role,
            pa.concat_arrays([pa.array([column.name], TEXT), column.values.dictionary_decode()]),
            np.concatenate([[0], column.places + 1]),
        )
        for role, column in zip(("head", "relation", "tail"), table.columns, strict=True)
    ]
    return Table(table.origin, columns, np.concatenate([[table.header_row], table.rows]))


def _triples(table: Table, roles: list[int]) -> Statements:
    """An empty tail is a value that is not known; an empty head or relation beside a tail is a mistake."""
    head, relation, tail = (table.columns[role] for role in roles)
    rows = table.rows[tail.places]
    heads, relations = (column.cells(len(table.rows)).take(tail.places) for column in (head, relation))
    for column, cells in ((head, heads), (relation, relations)):
        if cells.null_count:
            row = rows[pc.index(cells.is_null(), True).as_py()]
            raise InputError(f"{table.origin}: row {row}: the {column.name or 'first'} cell is empty")
    weight = None
    for place, column in enumerate(table.columns):
        if header_key(column.name) == "weight":
            weight = _weights(table, column)[tail.places]
        elif place not in roles and header_key(column.name) != "origin":
            log.warning("%s: the column %r is no part of a triple and was left out", table.origin, column.name)
    facts = Statements.from_columns(table.origin, heads, relations, tail.values.dictionary_decode(), rows, weight)
    names = head.values.dictionary
    return replace(
        facts,
        texts=pa.concat_arrays([facts.texts, names]),
        names=len(facts.texts) + head.values.indices.to_numpy()[~np.isin(head.places, tail.places)],
    )


def _weights(table: Table, column: Column) -> np.ndarray:
    texts = pc.replace_substring(column.values.dictionary, ",", ".")
    indices = column.values.indices.to_numpy()
    numeric = pc.match_substring_regex(texts, _NUMBER).to_numpy(zero_copy_only=False)
    if not numeric.all():
        first = np.flatnonzero(~numeric[indices])[0]
        row, value = table.rows[column.places[first]], column.values[first].as_py()
        raise InputError(f"{table.origin}: row {row}: the weight {value!r} is not a number of 0 or more")
    weights = np.ones(len(table.rows), np.float32)
    weights[column.places] = texts.cast(pa.float32()).to_numpy()[indices]
    return weights


def _wide(table: Table) -> Statements:
    subject = _name_column(table)
    if not len(subject.places):
        raise InputError(f"{table.origin}: the column {subject.name!r} is empty, so the rows have no names")
    name_of_row = np.full(len(table.rows), -1, np.int32)
    name_of_row[subject.places[::-1]] = subject.values.indices.to_numpy()[::-1]
    if len(nameless := table.rows[name_of_row < 0]):
        message = "%s: %d row(s) with an empty %r were left out, the first being row %d"
        log.warning(message, table.origin, len(nameless), subject.name, nameless[0])
    if _ends_in_total(table, subject):
        log.warning("%s: row %d is a total and was left out", table.origin, table.rows[-1])
        name_of_row[-1] = -1
    texts, relations = [subject.values.dictionary], dict[str, int]()
    heads, numbers, tails, rows = [], [], [], []
    for position, column in enumerate(table.columns, 1):
        if column is subject or _is_row_counter(table, column):
            continue
        column = _split(column)
        named = name_of_row[column.places] >= 0
        heads.append(name_of_row[column.places[named]])
        number = relations.setdefault(column.name or f"column {position}", len(relations))
        numbers.append(np.full(len(heads[-1]), number, np.min_scalar_type(len(table.columns))))
        tails.append(column.values.indices.to_numpy()[named] + sum(map(len, texts)))
        rows.append(table.rows[column.places[named]])
        texts.append(column.values.dictionary)
    head = joined(heads, np.int32)
    return Statements(
        table.origin,
        texts=pa.concat_arrays(texts),
        relations=list(relations),
        head=head,
        relation=joined(numbers, np.min_scalar_type(len(table.columns))),
        tail=joined(tails, np.int32),
        weight=np.broadcast_to(np.float32(1), len(head)),
        row=joined(rows, np.int32),
        subject=subject.name or "name",
        columns=list(relations),
        names=name_of_row[name_of_row >= 0],
    )


def _name_column(table: Table) -> Column:
    """The column that names the rows: by its header, or else the first that holds mostly different words."""
    count = len(table.rows)
    filled = [column for column in table.columns if 2 * len(column.places) > count] or table.columns
    distinct = [column for column in filled if 2 * len(column.values.dictionary) > count]
    for name in _NAMES[:3]:
        for column in [table.columns[0], *filled]:
            if header_key(column.name) == name:
                return column
    wordy = [
        column
        for column in distinct
        if _share(column.values.dictionary, _WORDY) > 0.5 and _share(column.values.dictionary, _FILE) < 0.5
    ]
    plain = [column for column in wordy if not _IDENTIFIER.fullmatch(header_key(column.name))]
    if plain and plain[0] is table.columns[0]:
        return plain[0]
    titled = [c for c in distinct if header_key(c.name) in _NAMES or header_key(c.name).endswith(" name")]
    first = [column for column in filled[:1] if _share(column.values.dictionary, _WORDY) > 0.5]
    first = [column for column in first if not _IDENTIFIER.fullmatch(header_key(column.name))]
    return (titled or first or plain or wordy or filled)[0]


def _ends_in_total(table: Table, subject: Column) -> bool:
    """Whether the last row is called Total, holds only numbers, and leaves a cell empty."""
    last = len(table.rows) - 1
    cells = {c.name: c.values[-1].as_py() for c in table.columns if len(c.places) and c.places[-1] == last}
    is_total = header_key(cells.pop(subject.name, "")) in ("total", "totals", "grand total", "sum")
    numbers = not any(re.search(r"[^\W\d]", cell) for cell in cells.values())
    return is_total and numbers and 0 < len(cells) < len(table.columns) - 1


def _share(texts: pa.Array, pattern: str) -> float:
    """The share of the first thousand texts that match."""
    return pc.mean(pc.match_substring_regex(texts[:1000], pattern)).as_py() or 0.0


def _is_row_counter(table: Table, column: Column) -> bool:
    """A column with no header that only counts the rows, as data frames write one."""
    counts = column.values[:100].to_pylist()
    return not column.name and any(counts == [str(start + n) for n in range(len(counts))] for start in (0, 1))


def _split(column: Column) -> Column:
    """Values separated by `|` become several. No other mark is safe: prose and numbers hold commas and semicolons."""
    if not pc.any(pc.match_substring(column.values.dictionary, "|")).as_py():
        return column
    lists = pc.split_pattern(column.values.dictionary_decode(), "|")
    return Column.of(column.name, lists.flatten(), np.repeat(column.places, pc.list_value_length(lists).to_numpy()))
