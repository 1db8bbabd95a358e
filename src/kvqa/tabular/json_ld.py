"""JSON-LD as plain records. Its context is never fetched, so a term goes by the end of its name."""

import re
from typing import Any

from kvqa.tabular import limits
from kvqa.tabular.json_shapes import Collection, Record

_VOCABULARY = re.compile(r"^https?://schema\.org/(?=\w+$)")
_UNIT_CODES = {"KGM": "kg", "GRM": "g", "LBR": "lb", "MTR": "m", "CMT": "cm", "MMT": "mm", "INH": "in", "LTR": "l"}
"""The commonest of UN/CEFACT's codes, which schema.org uses for units."""


def is_linked_data(document: Any) -> bool:
    first = document[0] if isinstance(document, list) and document else document
    return isinstance(first, dict) and bool(first.keys() & {"@context", "@graph", "@type", "@id"})


def linked_collections(document: Any, where: str) -> list[Collection]:
    """A collection for each type of node. A reference to a node becomes its name, so that the tables join."""
    nodes = _nodes(document, where, 0)
    named = {node["@id"]: node for node in nodes if isinstance(node.get("@id"), str)}
    by_type: dict[str, list[Record]] = {}
    for node in nodes:
        record = _fields(node, named, where, 0)
        if not record.keys() & {"name", "title", "label", "headline"} and "@id" in node:
            record = {"id": node["@id"]} | record
        kind = _local(str(next(iter(_as_list(node.get("@type"))), "")))
        by_type.setdefault(kind, []).append(record | {"type": kind} if kind and "type" not in record else record)
    return [Collection(kind, records) for kind, records in by_type.items()]


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def _local(term: str) -> str:
    return re.split(r"[:/#]", term)[-1]


def _nodes(value: Any, where: str, depth: int) -> list[Record]:
    """The things described: the members of graphs and of lists, and else the object itself."""
    limits.JSON_DEPTH.check(depth, where)
    nodes: list[Record] = []
    for node in _as_list(value):
        if isinstance(node, dict):
            inner = node.get("@graph") or node.get("itemListElement")
            inner = inner or (node.get("item") if node.get("@type") == "ListItem" else None)
            nodes += _nodes(inner, where, depth + 1) or [node]
    return nodes


def _fields(node: Record, named: dict[str, Record], where: str, depth: int) -> Record:
    return {_local(key): _value(value, named, where, depth + 1) for key, value in node.items() if key[:1] != "@"}


def _value(value: Any, named: dict[str, Record], where: str, depth: int) -> Any:
    limits.JSON_DEPTH.check(depth, where)
    if isinstance(value, list):
        english = [item for item in value if isinstance(item, dict) and str(item.get("@language"))[:2] == "en"]
        return [_value(item, named, where, depth + 1) for item in english or value]
    if not isinstance(value, dict):
        return _VOCABULARY.sub("", value) if isinstance(value, str) else value
    for keyword in ("@value", "@list", "@set"):
        if keyword in value:
            return _value(value[keyword], named, where, depth + 1)
    fields = _fields(value, named, where, depth)
    if not fields:
        target = named.get(str(value.get("@id")), {})
        name = next((item for key, item in target.items() if _local(key) in ("name", "title", "label")), None)
        return _value(name or value.get("@id"), {}, where, depth + 1)
    if "value" in fields and (unit := fields.get("unitText") or fields.get("unitCode")):
        fields = {key: item for key, item in fields.items() if key not in ("unitText", "unitCode")}
        fields["value"] = f"{fields['value']} {_UNIT_CODES.get(str(unit), unit)}"
    return next(iter(fields.values())) if list(fields) in (["name"], ["value"]) else fields
