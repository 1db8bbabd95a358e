import pytest

from kvqa.knowledge.graph import Graph
from kvqa.knowledge.importing.files import import_file


@pytest.fixture(scope="session")
def read():
    """Import files into one graph."""
    return lambda *paths: Graph([import_file(path) for path in paths])


@pytest.fixture(scope="session")
def triples():
    """All of a graph's facts, as {(head, relation, tail): origin}."""

    def triples(graph):
        ids = [id_ for segment in graph.segments for id_ in segment.ids]
        facts = graph.facts(graph.between(ids).ref)
        return {(fact.head, fact.relation, fact.tail): fact.origin for fact in facts}

    return triples
