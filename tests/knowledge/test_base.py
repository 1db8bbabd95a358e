import os

import pytest

from kvqa.errors import InputError
from kvqa.knowledge.base import Knowledge, is_slur


def test_the_starter_holds_everyday_facts_and_no_slurs():
    knowledge = Knowledge.open(["starter"])
    graph = knowledge.commonsense
    assert not knowledge.tables and graph.fact_count >= 150_000
    facts = graph.facts(graph.around(graph.find(["knife", "banana", "penguin"]), 500, "out").ref)
    known = {(fact.head, fact.relation, fact.tail) for fact in facts}
    assert {("knife", "UsedFor", "cut"), ("banana", "IsA", "fruit"), ("penguin", "NotCapableOf", "fly")} <= known
    assert {fact.origin for fact in facts} == {"starter"}
    assert not any(map(is_slur, graph.segments[0].texts.to_pylist()))


def test_an_edit_is_followed_even_if_size_and_time_are_unchanged(home, write, triples):
    path = write("t.csv", "Name,Colour\nKite,red\n")
    before, stat = Knowledge.open([path]), path.stat()
    assert Knowledge.open([str(path)]).fingerprint == before.fingerprint
    write("t.csv", "Name,Colour\nKite,tan\n")
    os.utime(path, ns=(stat.st_atime_ns, stat.st_mtime_ns))
    after = Knowledge.open([path])
    assert triples(after.tables) == {("Kite", "Colour", "tan"): "t.csv:2"}
    assert triples(before.tables) == {("Kite", "Colour", "red"): "t.csv:2"}
    assert after.fingerprint != before.fingerprint
    assert len(list(home.rglob("*.arrow"))) == 1


def test_a_damaged_cache_is_made_again(home, write):
    path = write("t.csv", "Name,Colour\nKite,red\n")
    Knowledge.open([path])
    next(home.rglob("*.arrow")).write_bytes(b"damaged")
    assert Knowledge.open([path]).tables.fact_count == 1


def test_an_unknown_source_is_refused_with_the_known_ones(home):
    with pytest.raises(InputError, match="shop: no such file or knowledge store.*starter"):
        Knowledge.open(["shop"])
