"""Turtle and N-Triples, with resources called by their labels."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np
import pyarrow as pa
from pyoxigraph import BlankNode, Literal, NamedNode, RdfFormat, parse

from kvqa.errors import InputError
from kvqa.knowledge.graph.statements import Statements
from kvqa.tabular.table import TEXT
from kvqa.tabular.text import open_text
from kvqa.text.codes import code_key
from kvqa.text.names import name_key

_RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
_FIRST, _REST, _NIL = (NamedNode(_RDF + name) for name in ("first", "rest", "nil"))
_LABELS = ("prefLabel", "label", "name", "title")
"""The properties that name a resource, in any vocabulary, by preference."""
_ALIASES = ("altLabel", "hiddenLabel", "alternateName")
Properties = dict[Any, list[Any]]
Term = tuple[str, str]
"""A text as shown, and the id that tells it from a namesake, or an empty text."""


def read_rdf(path: Path) -> Statements:
    """A resource is called by its English label, and its other labels become aliases.

    Resources that share a label stay apart: each gets an `id`, and a reference to one reads `Paris (Q90)`.
    """
    resources = _resources(path)
    predicates = {predicate: _local_name(predicate) for about in resources.values() for predicate in about}
    names, naming = _names(resources, predicates)
    things = [resource for resource in resources if resource not in predicates]
    ids = _ids_of_namesakes({thing: _name(thing, names) for thing in things})
    referred = {value for about in resources.values() for values in about.values() for value in values}

    triples: list[tuple[Term, str, Term]] = []
    for thing in things:
        name, count = _name(thing, names), len(triples)
        head = (name, ids.get(thing, ""))
        for predicate, values in resources[thing].items():
            if predicate == naming.get(thing) or predicates[predicate] in ("label", *_ALIASES):
                # The closing bar keeps a label's commas from being read as separators.
                others = [_name(value, names) for value in values if _name(value, names) != name]
                triples += [(head, "alias", (other + "|" * ("," in other), "")) for other in others]
            elif predicates[predicate] not in _LABELS or any(_name(value, names) != name for value in values):
                for value in _in_english(values):
                    if text := _name(value, names).strip():
                        tail = (f"{text} ({ids[value]})", ids[value]) if value in ids else (text, "")
                        triples.append((head, _name(predicate, names), tail))
        if thing in ids:
            triples.append((head, "id", (ids[thing], "")))
        elif len(triples) == count and thing not in referred:
            triples.append((head, "name", head))
    return _statements(path.name, list(dict.fromkeys(triples)))


def _resources(path: Path) -> dict[Any, Properties]:
    """Each subject's properties, with lists spelt out."""
    resources: dict[Any, Properties] = defaultdict(lambda: defaultdict(list))
    try:
        for quad in parse(open_text(path).read(), RdfFormat.TURTLE, base_iri=path.absolute().as_uri(), lenient=True):
            resources[quad.subject][quad.predicate].append(quad.object)
    except SyntaxError as error:
        raise InputError(f"{path}: line {error.lineno}: not valid RDF ({error.msg})") from error
    return {
        resource: {
            key: [item for value in values for item in _items(value, resources)] for key, values in about.items()
        }
        for resource, about in resources.items()
        if _FIRST not in about
    }


def _names(resources: dict[Any, Properties], predicates: dict[Any, str]) -> tuple[dict[Any, str], dict[Any, Any]]:
    """The resources' names, and the property that gave each."""
    names, naming = {}, {}
    for resource, properties in resources.items():
        labels = {
            predicate: literals
            for predicate, values in properties.items()
            if predicates[predicate] in _LABELS and (literals := [v for v in values if isinstance(v, Literal)])
        }
        if labels:
            naming[resource] = min(labels, key=lambda predicate: _LABELS.index(predicates[predicate]))
            names[resource] = _in_english(labels[naming[resource]])[0].value.strip()

    # A blank node with no label is named after the way to it: "Tide Clock size".
    parents = [resource for resource in resources if resource in names or not isinstance(resource, BlankNode)]
    for parent in parents:
        for predicate, values in resources.get(parent, {}).items():
            blanks = [value for value in values if isinstance(value, BlankNode) and value not in names]
            for number, blank in enumerate(blanks, 1):
                way = f"{_name(parent, names)} {_name(predicate, names)}"
                names[blank] = f"{way} {number}" if len(blanks) > 1 else way
            parents += blanks
    return names, naming


def _name(node: Any, names: dict[Any, str]) -> str:
    return node.value if isinstance(node, Literal) else names.get(node) or _local_name(node)


def _ids_of_namesakes(names: dict[Any, str]) -> dict[Any, str]:
    """For each resource that shares its name: the end of its IRI, or a number where that does not tell them apart."""
    counts = Counter(map(name_key, names.values()))
    ends = {node: _local_name(node) for node, name in names.items() if counts[name_key(name)] > 1}
    shared = Counter(map(code_key, ends.values()))
    return {
        node: end if isinstance(node, NamedNode) and shared[code_key(end)] == 1 and "(" not in end else f"R{number}"
        for number, (node, end) in enumerate(ends.items(), 1)
    }


def _statements(origin: str, triples: list[tuple[Term, str, Term]]) -> Statements:
    terms: dict[Term, int] = {}
    relations: dict[str, int] = {}
    numbered = [
        (
            terms.setdefault(head, len(terms)),
            relations.setdefault(name, len(relations)),
            terms.setdefault(tail, len(terms)),
        )
        for head, name, tail in triples
    ]
    head, relation, tail = np.array(numbered, np.int32).reshape(-1, 3).T.copy()
    texts = pa.array([text for text, _ in terms], TEXT)
    keys = pa.array([f"<{key}>" if key else text for text, key in terms], TEXT)
    count = len(triples)
    return Statements(
        origin,
        texts,
        list(relations),
        head,
        relation,
        tail,
        np.ones(count, np.float32),
        np.zeros(count, np.int32),
        keys=keys,
    )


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
