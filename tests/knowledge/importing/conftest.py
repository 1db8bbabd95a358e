import pytest

from kvqa.knowledge.base import Knowledge


@pytest.fixture
def own_facts(facts_in):
    """A file's facts, as {(head, relation, tail): origin}."""
    return lambda path: {fact[:3]: fact[3] for fact in facts_in(Knowledge.open([path]))}
