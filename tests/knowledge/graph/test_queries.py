from collections import Counter
from dataclasses import replace

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from kvqa.knowledge.graph import Graph
from kvqa.knowledge.graph.indexing import index
from kvqa.knowledge.graph.statements import Statements

NAMES = list("abcdef")
TERMS = st.sampled_from(NAMES)
FILES = st.lists(st.lists(st.tuples(TERMS, st.sampled_from("rs"), TERMS), max_size=12), max_size=3)


def union(files):
    return Graph([Graph.from_facts(rows, f"file{number}").segments[0] for number, rows in enumerate(files)])


def named(graph, edges):
    heads, tails = graph.labels(edges.head).to_pylist(), graph.labels(edges.tail).to_pylist()
    return list(zip(heads, [graph.relations[number] for number in edges.relation], tails, strict=True))


@given(FILES, st.lists(TERMS))
def test_between_gives_the_facts_with_both_ends_among_the_terms(files, terms):
    graph = union(files)
    edges = graph.between(graph.find(terms))
    expected = [row for rows in files for row in rows if row[0] in terms and row[2] in terms]
    assert Counter(named(graph, edges)) == Counter(expected)
    assert [(fact.head, fact.relation, fact.tail) for fact in graph.facts(edges.ref)] == named(graph, edges)


@given(FILES, st.lists(TERMS))
def test_around_and_degrees_agree_with_a_scan(files, terms):
    graph = union(files)
    ids = graph.find(terms)
    edges = graph.around(ids, 99)
    expected = [
        (anchor, end == 0, row)
        for anchor, term in enumerate(terms)
        for rows in files
        for row in rows
        for end in (0, 2)
        if row[end] == term
    ]
    assert Counter(zip(edges.anchor, edges.outgoing, named(graph, edges), strict=True)) == Counter(expected)
    assert graph.degrees(ids).tolist() == [sum(found[0] == anchor for found in expected) for anchor in range(len(ids))]


def test_a_limit_keeps_the_heaviest_facts():
    facts = Statements.from_triples("t", [(head, "r", tail) for head, tail in ("ab", "ac", "ad", "ec", "fc")])
    graph = Graph([index([replace(facts, weight=np.array([1, 3, 2, 0.5, 9], np.float32))])])
    assert named(graph, graph.around(graph.find(["a"]), 2, "out")) == [("a", "r", "c"), ("a", "r", "d")]
    assert graph.around(graph.find(["c"]), 2, "in").weight.tolist() == [9, 3]


def test_spellings_are_one_term_and_each_fact_keeps_its_own():
    graph = union([[("Kite", "maker", "ACME")], [("Acme", "town", "Ely"), ("Drum", "maker", "acme")]])
    ids = graph.find(["acme", "nothing"])
    assert ids[1] == 0 and graph.labels(ids).to_pylist() == ["ACME", ""]
    assert [fact.tail for fact in graph.facts(graph.around(ids, 9, "in").ref)] == ["ACME", "acme"]


def test_shuffling_keeps_degrees_and_changes_facts(triples):
    graph = Graph.from_facts([(f"h{number}", "r", f"t{number % 7}") for number in range(40)], "t")
    shuffled = graph.shuffled(1)
    ids = graph.find(["h1", "t0", "t6"])
    assert shuffled.degrees(ids).tolist() == [1, 6, 5]
    assert triples(shuffled) == triples(graph.shuffled(1)) != triples(graph)
    assert set(named(shuffled, shuffled.around(ids, 9))) <= set(triples(shuffled))
    assert shuffled.fingerprint != graph.fingerprint
