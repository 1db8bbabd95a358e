import pytest

from kvqa.knowledge.base import Knowledge
from kvqa.knowledge.describing import fact_columns
from kvqa.knowledge.importing import adding
from kvqa.knowledge.storage.manifest import Options
from kvqa.knowledge.storage.store import Store


@pytest.fixture(scope="session")
def add():
    """Add files and folders to a store, which is `shop` unless another is named."""

    def add(*paths, store="shop", **options):
        additions = adding.read_files(Store(store), paths, Options(**options))
        return adding.add(Store(store), additions, [path for path in paths if path.is_dir()])

    return add


@pytest.fixture(scope="session")
def triples():
    """All of a graph's facts, as {(head, relation, tail): origin}."""
    return lambda graph: {fact[:3]: fact[3] for fact in _graph_facts(graph)}


@pytest.fixture(scope="session")
def facts_in():
    """Every (head, relation, tail, origin) of some knowledge, from its records and its graph."""

    def facts_in(knowledge):
        tables = knowledge.catalogue.tables
        cells = [t.facts(row, place) for t in tables for row in range(len(t)) for place in fact_columns(t)]
        own = [(fact.head, fact.relation, fact.tail, fact.origin) for cell in cells for fact in cell]
        return own + _graph_facts(knowledge.commonsense)

    return facts_in


@pytest.fixture(scope="session")
def stored(facts_in):
    """The origin of each value in a source."""
    return lambda source="shop": {tail: origin for _, _, tail, origin in facts_in(Knowledge.open([source]))}


@pytest.fixture(scope="session")
def photos_of():
    """The text in each reference photo of a thing that exists; these tests' photos are short texts."""

    def photos_of(name, source="shop"):
        catalogue = Knowledge.open([source]).catalogue
        photos = [photo for record in catalogue.called(name) for photo in catalogue.photos(record)]
        return [photo.read_text() for photo in photos if photo.exists()]

    return photos_of


def _graph_facts(graph):
    facts = graph.facts(graph.between([id_ for segment in graph.segments for id_ in segment.ids]).ref)
    return [(fact.head, fact.relation, fact.tail, fact.origin) for fact in facts]
