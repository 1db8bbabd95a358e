"""The API's reference page, written from its OpenAPI description so that the two cannot differ."""

import json
from pathlib import Path
from typing import Any, NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined

from kvqa.server.routes.forms import CAUSES

EXAMPLE_REPLY = Path(__file__).parent / "templates" / "example.json"
Schema = dict[str, Any]


class _Field(NamedTuple):
    name: str
    schema: Schema
    required: bool
    description: str


class _Route(NamedTuple):
    title: str
    description: str
    query: list[_Field]
    form: list[_Field]
    reply: Schema


def reference_page(description: Schema, address: str) -> str:
    """`address` is the server's, with its last slash."""
    schemas = description["components"]["schemas"]
    routes = [
        _route(f"{method.upper()} {path}", operation, schemas)
        for path, operations in description["paths"].items()
        for method, operation in operations.items()
    ]
    objects = {name: schema for name, schema in schemas.items() if not name.startswith("Body_")}
    templates = Environment(loader=PackageLoader("kvqa.server"), autoescape=True, undefined=StrictUndefined)
    templates.filters["fields"] = _fields
    example = json.dumps(json.loads(EXAMPLE_REPLY.read_bytes()), indent=2)
    return templates.get_template("api.html").render(
        routes=routes, objects=objects, causes=CAUSES, address=address, example=example
    )


def _route(title: str, operation: Schema, schemas: dict[str, Schema]) -> _Route:
    query = [
        _Field(each["name"], each["schema"], each["required"], each.get("description", ""))
        for each in operation.get("parameters", ())
    ]
    bodies = operation.get("requestBody", {}).get("content", {}).values()
    form = [field for body in bodies for field in _fields(schemas[body["schema"]["$ref"].rpartition("/")[2]])]
    reply = operation["responses"].get("200", {}).get("content", {}).get("application/json", {}).get("schema", {})
    return _Route(title, operation["description"], query, form, reply)


def _fields(schema: Schema) -> list[_Field]:
    return [
        _Field(name, field, name in schema.get("required", ()), field.get("description", ""))
        for name, field in schema.get("properties", {}).items()
    ]
