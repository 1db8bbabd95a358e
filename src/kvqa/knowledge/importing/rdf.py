"""Turtle and N-Triples, with resources called by their labels."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from pyoxigraph import BlankNode, Literal, NamedNode, RdfFormat, parse

from kvqa.errors import InputError
from kvqa.knowledge.graph.statements import Statements
from kvqa.tabular.text import open_text

_RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
_FIRST, _REST, _NIL = (NamedNode(_RDF + name) for name in ("first", "rest", "nil"))
_LABELS = ("prefLabel", "label", "name", "title")
"""The properties that name a resource, in any vocabulary, by preference."""
_ALIASES = ("altLabel", "hiddenLabel", "alternateName")
Properties = dict[Any, list[Any]]


def read_rdf(path: Path) -> Statements:
    """An entity is called by its English label; its other labels become aliases."""
    resources: dict[Any, Properties] = defaultdict(lambda: defaultdict(list))
    try:
        for quad in parse(open_text(path).read(), RdfFormat.TURTLE, base_iri=path.absolute().as_uri(), lenient=True):
            resources[quad.subject][quad.predicate].append(quad.object)
    except SyntaxError as error:
        raise InputError(f"{path}: line {error.lineno}: not valid RDF ({error.msg})") from error
    resources = {
        resource: {
            key: [item for value in values for item in _items(value, resources)] for key, values in about.items()
        }
        for resource, about in resources.items()
        if _FIRST not in about
    }
    local = {predicate: _local_name(predicate) for properties in resources.values() for predicate in properties}
    names, naming = {}, {}
    for resource, properties in resources.items():
        labels = {
            predicate: literals
            for predicate, values in properties.items()
            if local[predicate] in _LABELS and (literals := [value for value in values if isinstance(value, Literal)])
        }
        if labels:
            naming[resource] = min(labels, key=lambda predicate: _LABELS.index(local[predicate]))
            names[resource] = _in_english(labels[naming[resource]])[0].value

    def name(node: Any) -> str:
        return node.value if isinstance(node, Literal) else names.get(node) or _local_name(node)

    # A blank node with no label is named after the way to it: "Tide Clock size".
    parents = [resource for resource in resources if resource in names or not isinstance(resource, BlankNode)]
    for parent in parents:
        for predicate, values in resources.get(parent, {}).items():
            blanks = [value for value in values if isinstance(value, BlankNode) and value not in names]
            for number, blank in enumerate(blanks, 1):
                names[blank] = f"{name(parent)} {name(predicate)}" + (f" {number}" if len(blanks) > 1 else "")
            parents += blanks

    triples = []
    for resource, properties in resources.items():
        if resource in local:
            continue
        head = name(resource)
        for predicate, values in properties.items():
            if predicate == naming.get(resource) or local[predicate] in ("label", *_ALIASES):
                # The closing bar keeps a label's commas from being read as separators.
                triples += [(head, "alias", f"{name(value)}|") for value in values if name(value) != head]
            else:
                triples += [(head, name(predicate), name(value)) for value in _in_english(values) if name(value)]
    return Statements.from_triples(path.name, list(dict.fromkeys(triples)))


def _local_name(node: Any) -> str:
    """The last part of an identifier. Links to pages and files are values, and stay whole."""
    if not isinstance(node, NamedNode):
        return "unnamed " + node.value[:8] if isinstance(node, BlankNode) else str(node)
    last = re.split(r"[/#:]", node.value)[-1]
    return unquote(last).replace("_", " ") if last and not re.search(r"\.[a-z]{2,4}$|\?", last) else node.value


def _in_english(values: list[Any]) -> list[Any]:
    """The values without their translations, if there is an English or an untagged one. English comes first."""
    languages = [(getattr(value, "language", None) or "").split("-")[0] for value in values]
    kept = [value for wanted in ("en", "") for value, tag in zip(values, languages, strict=True) if tag == wanted]
    return kept or values


def _items(node: Any, resources: dict[Any, Properties]) -> Iterator[Any]:
    """The members of an RDF list; any other node is its own."""
    seen = set()
    while node in resources and _FIRST in resources[node] and node not in seen:
        seen.add(node)
        yield from resources[node][_FIRST]
        node = resources[node].get(_REST, [_NIL])[0]
    if node != _NIL and not seen:
        yield node
