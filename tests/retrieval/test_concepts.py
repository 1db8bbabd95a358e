from functools import cache, partial
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kvqa.graphs.coupled import Feature
from kvqa.graphs.scene import SceneGraph
from kvqa.knowledge.graph import Graph
from kvqa.models.encoders import text_encoder
from kvqa.reasoning.checkpoint import Checkpoint
from kvqa.retrieval.concepts import Budget, ConceptBuilder
from kvqa.retrieval.linking import link
from kvqa.retrieval.prior import AnswerPrior
from kvqa.text.words import answer_key

FACTS = [
    ("tennis racket", "UsedFor", "hit ball"),
    ("racket", "IsA", "noise"),
    ("hit ball", "HasSubevent", "swing"),
    ("swing", "AtLocation", "playground"),
    ("Smith & Co.", "IsA", "firm"),
]


shipped = cache(partial(Checkpoint.load, "mail"))


def build(facts, question, entities, budget=None, proposed=()):
    encoder = text_encoder()
    prior = AnswerPrior(["lunch"], encoder.size).eval()
    builder = ConceptBuilder(Graph.from_facts(facts, "t"), prior, shipped().ranker, encoder, budget)
    return builder.build(question, SceneGraph(entities=tuple(entities)), proposed)


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("Who owns the tennis rackets?", ["tennis racket"]),
        ("Is he hitting the ball?", ["hit ball"]),
        ("Where is Smith & Co. based?", ["Smith & Co."]),
        ("What is it?", []),
    ],
)
def test_the_longest_lemmatised_match_links(text, names):
    graph = Graph.from_facts(FACTS, "t")
    assert graph.labels([hit.id for hit in link(graph, [text])[0]]).to_pylist() == names


def test_the_graph_reaches_two_hops_and_no_further():
    concepts = build(FACTS, "What is it for?", ["red tennis racket", "zorb"])
    assert set(concepts.nodes) == {"swing", "lunch", "tennis racket", "racket", "hit ball", "noise", "zorb"}
    assert concepts.nodes[concepts.mediums["red tennis racket"]] == "tennis racket"
    assert concepts.features[concepts.nodes.index("swing"), Feature.TWO_HOPS] == 1
    assert {fact.origin for fact in concepts.cite(concepts.refs)} == {"t:1", "t:2", "t:3"}


@pytest.mark.parametrize(
    ("question", "kept"),
    [("Who is climbing?", "climb walls"), ("Who has a cart?", "push cart"), ("Who has a carton?", "open carton")],
)
def test_pruning_around_a_hub_keeps_what_the_question_asks_about(question, kept):
    feats = ["climb walls", "push cart", "open carton", "read books", "bake bread", "sing songs", "drive home"]
    concepts = build([("person", "CapableOf", feat) for feat in feats], question, ["person"], Budget(facts=1))
    assert [fact.tail for fact in concepts.cite(concepts.refs)] == [kept]


def test_a_node_is_spelt_as_the_scene_spells_it():
    nodes = build([("Fences", "UsedFor", "Enclosing")], "What encloses?", ["fence"]).nodes
    assert {"fence", "Enclosing"} <= set(nodes)


def test_a_fact_is_found_by_a_word_of_a_longer_term():
    concepts = build([("scissors", "UsedFor", "cutting thin paper"), *FACTS], "What cuts?", ["desk"])
    assert "scissors" in concepts.nodes


@pytest.mark.parametrize(("hops", "farthest"), [(0, "maple"), (3, "syrup"), (4, "pancake")])
def test_the_store_is_searched_as_far_as_the_agents_may_go(hops, farthest):
    chain = ["forest", "tree", "maple", "syrup", "pancake", "breakfast"]
    facts = [(head, "RelatedTo", tail) for head, tail in pairwise(chain)]
    nodes = build(facts, "Which forest?", [], Budget(search=hops)).nodes
    assert [term for term in chain if term in nodes][-1] == farthest


@pytest.mark.parametrize(
    "choices", [["B+", "B-"], ["-5", "5"], ["C++", "C#", "C"], ["glass", "glasses"], ["US", "us"], ["lunches", "Lunch"]]
)
def test_choices_that_share_a_lemma_each_get_a_node(choices):
    concepts = build([("b", "IsA", "letter"), ("glass", "IsA", "material")], "Which?", ["glass", "b"], proposed=choices)
    assert concepts.nodes[: len(choices)] == choices and len(set(concepts.nodes)) == len(concepts.nodes)


def test_choices_that_share_a_lemma_get_only_their_own_facts():
    facts = [("glass", "IsA", "material"), ("glasses", "UsedFor", "reading"), ("b", "UsedFor", "reading")]
    concepts = build(facts, "Which material is for reading?", [], proposed=["glasses", "glass", "B+", "B-"])
    ends = {
        (concepts.nodes[head], concepts.nodes[tail]) for head, tail in zip(concepts.heads, concepts.tails, strict=True)
    }
    assert ends == {("glass", "material"), ("glasses", "reading"), ("b", "reading")}


TERMS = st.sampled_from(["cat", "cats", "dog", "pet", "milk", "hot dog", "bark", "null"])


@given(
    st.lists(st.tuples(TERMS, st.sampled_from(["IsA", "HasA"]), TERMS), min_size=1), st.lists(TERMS, unique=True), TERMS
)
def test_every_edge_is_a_stored_fact_between_its_nodes(facts, entities, asked):
    concepts = build(facts, f"Why {asked}?", entities)
    keys = [answer_key(node) for node in concepts.nodes]
    assert len(set(keys)) == len(keys)
    for head, tail, fact in zip(concepts.heads, concepts.tails, concepts.cite(concepts.refs), strict=True):
        assert (fact.head, fact.relation, fact.tail) in facts
        assert (keys[head], keys[tail]) == (answer_key(fact.head), answer_key(fact.tail))
