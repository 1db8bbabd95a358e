import pytest
from hypothesis import given
from hypothesis import strategies as st

from kvqa.graphs.coupled import Feature
from kvqa.graphs.scene import SceneGraph
from kvqa.knowledge.graph import Graph
from kvqa.models.encoders import text_encoder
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


def build(facts, question, entities, budget=None, proposed=()):
    encoder = text_encoder()
    builder = ConceptBuilder(Graph.from_facts(facts, "t"), AnswerPrior(["lunch"], encoder.size).eval(), encoder, budget)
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
    concepts = build(FACTS, "What is it for?", ["red tennis racket", "zorb"], proposed=["swinging"])
    assert set(concepts.nodes) == {"swinging", "lunch", "tennis racket", "racket", "hit ball", "noise", "zorb"}
    assert concepts.nodes[concepts.mediums["red tennis racket"]] == "tennis racket"
    assert concepts.features[0, Feature.TWO_HOPS] == 1
    assert {fact.origin for fact in concepts.cite(concepts.refs)} == {"t:1", "t:2", "t:3"}


def test_pruning_around_a_hub_keeps_what_the_question_asks_about():
    facts = [("person", "CapableOf", f"feat{number}") for number in range(100)] + [
        ("person", "CapableOf", "climb walls")
    ]
    concepts = build(facts, "Who is climbing?", ["person"], Budget(one_hop=3))
    assert "climb walls" in concepts.nodes
    assert len(concepts.nodes) == 4  # the prior's answer, the hub, and a neighbour from each of two shares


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
