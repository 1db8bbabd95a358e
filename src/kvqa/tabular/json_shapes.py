"""Where the records are in one JSON document: wrapped, keyed, grouped or in columns."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from kvqa.tabular.layout.labels import is_header_word
from kvqa.tabular.notes import listed

Record = dict[str, Any]
_NAMES = frozenset(("name", "title", "label"))
_CONTAINERS = frozenset(
    ("items", "data", "results", "records", "rows", "entries", "products", "objects", "things", "assets", "inventory")
)
"""Keys that hold the things even when the object around them has a name of its own."""
_PLUMBING = frozenset(("meta", "metadata", "schema", "links", "_links", "pagination", "paging", "errors", "columns"))
"""Keys under which interfaces describe their reply."""
_ENVELOPES = ("fields", "attributes", "properties", "node", "_source")
"""Keys under which Airtable, JSON:API, GeoJSON, GraphQL and Elasticsearch put a record's own fields."""
_BOOKKEEPING = frozenset(
    ("id", "slug", "url", "src", "alt", "href", "position", "status", "total", "count", "page", "date", "version")
)
"""Keys that describe no thing."""
_WRAPPING_DEPTH = 5
"""How many objects may wrap the records. A GraphQL reply has four."""
_SAMPLE = 100
"""How many items show what a list holds."""


class Collection(NamedTuple):
    key: str
    records: list[Any]
    """Objects, or else rows as arrays, of which the first is the header."""


def collections(document: Any) -> tuple[list[Collection], list[str]]:
    """The lists of records, and a note of the keys that were left out around them."""
    skipped: list[str] = []
    found = list(_search("", document, skipped, _WRAPPING_DEPTH))
    notes = [f"keys beside the records were left out: {listed([repr(key) for key in skipped])}"] if skipped else []
    if not found:
        found, notes = [Collection("", document if isinstance(document, list) else [document])], []
    return [part for collection in found for part in _with_members(collection)], notes


def opened(record: Record, envelopes: tuple[str, ...] = _ENVELOPES) -> Record:
    """A record without its envelope, and with `[{"name": "Colour", "value": "red"}]` as `Colour: red`."""
    if not any(isinstance(value, dict | list) for value in record.values()):
        return record
    fields: Record = {}
    for key, value in record.items():
        if key in envelopes and isinstance(value, dict) and not value.keys() & (record.keys() - {"id", "type"}):
            fields |= opened(value, envelopes=())
        elif _are_objects(value) and all(pairs := [_pair(item) for item in value]):
            for name, cell in filter(None, pairs):
                earlier = fields.get(name, record.get(name))
                fields[name] = cell if earlier is None else [earlier, cell]
        else:
            fields.setdefault(key, value)
    return fields


def _pair(item: Record) -> tuple[str, Any] | None:
    name = next((item[key] for key in ("name", "key", "trait_type", "label") if key in item), None)
    value = next((item[key] for key in ("value", "values", "option", "options") if key in item), None)
    rest = item.keys() - {"name", "key", "trait_type", "label", "value", "values", "option", "options"}
    is_pair = rest <= {"id", "position", "visible", "variation", "slug", "product_id", "type", "namespace"}
    return (name, value) if isinstance(name, str) and value is not None and is_pair else None


def _are_objects(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(item, dict) for item in value[:_SAMPLE])


def _are_rows(value: Any) -> bool:
    return isinstance(value, list) and len(value) > 1 and all(isinstance(row, list) for row in value[:_SAMPLE])


def _is_named(record: Record) -> bool:
    return any(key.casefold() in _NAMES and isinstance(value, str) for key, value in record.items())


def _is_thing(record: Record) -> bool:
    """Whether an object is a record itself, and no wrapper around some."""
    fields = [key for key, value in record.items() if isinstance(value, str) and key not in _BOOKKEEPING]
    return _is_named(record) or sum(map(is_header_word, fields)) > 1


def _search(key: str, value: Any, skipped: list[str], depth: int) -> Iterator[Collection]:
    if _are_objects(value) or _are_rows(value):
        yield Collection(key, value)
    elif not (isinstance(value, dict) and value and depth):
        return
    elif records := _with_header(value) or _from_columns(value) or _from_keyed(value):
        yield Collection(key, records)
    else:
        inner = value.keys() & _CONTAINERS if _is_thing(value) else value.keys() - _PLUMBING
        for name, item in value.items():
            below: list[str] = []
            found = list(_search(name, item, below, depth - 1)) if name in inner else []
            if not found and isinstance(item, dict) and name in inner and _is_named(item) and len(inner) == 1:
                found, below = [Collection(name, [item])], []
            skipped += below if found else [name]
            yield from found


def _with_header(value: Record) -> list[Any]:
    """`{"columns": ["name"], "data": [["Drill"]]}`"""
    header = next((value[key] for key in ("columns", "header", "headers", "fields") if key in value), None)
    rows = next((value[key] for key in ("data", "rows", "values") if key in value), None)
    if not (isinstance(header, list) and isinstance(rows, list) and all(isinstance(row, list) for row in rows)):
        return []
    return [[name.get("name", name.get("id")) if isinstance(name, dict) else name for name in header], *rows]


def _from_columns(value: Record) -> list[Record]:
    """`{"name": ["Drill", "Saw"]}`, or `{"name": {"0": "Drill", "1": "Saw"}}` as pandas writes it."""
    columns = list(value.values())
    if all(isinstance(column, list) and len(column) == len(columns[0]) for column in columns):
        nested = all(isinstance(item, dict | list) for column in columns for item in column[:1])
        return [] if nested else [dict(zip(value, row, strict=True)) for row in zip(*columns, strict=True)]
    if not all(isinstance(column, dict) and column.keys() == columns[0].keys() for column in columns):
        return []
    keys = list(columns[0])
    if any(isinstance(item, dict) or _are_objects(item) for item in columns[0].values()):
        return []
    counted = all(map(str.isdigit, keys)) and (keys[:1] == ["0"] or any(map(is_header_word, value)))
    if not (counted or (2 * sum(map(is_header_word, value)) > len(value) and not any(map(is_header_word, keys)))):
        return []
    rows = {key: {name: column[key] for name, column in value.items()} for key in keys}
    return list(rows.values()) if counted else _named_by_keys(rows)


def _from_keyed(value: Record) -> list[Record]:
    """`{"Drill": {"owner": "Ann"}, "Saw": {"owner": "Bob"}}`, or `{"Drill": "Ann", "Saw": "Bob"}`"""
    items = list(value.values())
    if value.keys() & (_CONTAINERS | _PLUMBING):
        return []
    if not any(isinstance(item, dict | list) for item in items):
        is_map = len(value) > 2 and not any(map(is_header_word, value)) and all(key[:1].isupper() for key in value)
        return [{"name": key, "value": item} for key, item in value.items()] if is_map else []
    if not all(isinstance(item, dict) for item in items):
        return []
    if len(items) == 1:
        inner = items[0].values()
        holds_records = any(map(_are_objects, inner)) or all(isinstance(item, dict) for item in inner)
        holds_records |= bool(items[0].keys() & _CONTAINERS)
        return [] if holds_records or _is_named(items[0]) else _named_by_keys(value)
    if all(isinstance(inner, dict) for item in items for inner in item.values()) and any(map(is_header_word, value)):
        return []  # a keyed table under each key
    alike = len({key for item in items for key in item}) < sum(map(len, items))
    return _named_by_keys(value) if alike or not any(map(is_header_word, value)) else []


def _named_by_keys(records: dict[str, Record]) -> list[Record]:
    taken = {key.casefold() for record in records.values() for key in record}
    header = "name" if not taken & _NAMES else "id" if "id" not in taken else "key"
    return [{header: key, **record} for key, record in records.items()]


def _with_members(collection: Collection) -> Iterator[Collection]:
    """The collection, and one for the things listed in its records: `{"room": "Shed", "tools": [{"name": "Saw"}]}`.

    Unfolded in their record alone, nothing would say which tool has which owner.
    """
    yield collection
    records = [record for record in collection.records if isinstance(record, dict)]
    lists = (key for record in records[:_SAMPLE] for key, value in record.items() if _lists_things(value))
    for key in dict.fromkeys(lists):
        members = []
        for record in records:
            texts = [name for name, value in record.items() if isinstance(value, str) and name not in _BOOKKEEPING]
            label = next((name for name in texts if name.casefold() in _NAMES), next(iter(texts), None))
            holder = {"part of" if label.casefold() in _NAMES else label: record[label]} if label else {}
            items = record[key] if isinstance(record.get(key), list) else []
            members += [item | holder | item for item in items if isinstance(item, dict)]
        yield Collection(key, members)


def _lists_things(value: Any) -> bool:
    if not (_are_objects(value) and len(value) > 1) or _pair(value[0]):
        return False
    keys = {key.casefold() for key in value[0]}
    return "name" in keys and len(keys - _BOOKKEEPING) > 1
