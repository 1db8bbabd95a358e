"""The one rule for evidence, over small graphs and with the shipped ranker."""

import pytest

from kvqa import Answerer
from kvqa.decision.support import starting_point
from kvqa.graphs.facts import Fact
from kvqa.graphs.scene import SceneGraph
from kvqa.knowledge.base import Knowledge
from kvqa.knowledge.graph import Graph
from kvqa.reasoning.registry import REASONERS
from kvqa.rendering.answer import Answer
from kvqa.retrieval.ties import ties


def ask(facts, entities, question, choices, reasoner="mail"):
    graph = Graph.from_facts([fact.strip().split("|") for fact in facts.split(";")], "facts")
    return Answerer(Knowledge(graph), reasoner).ask(SceneGraph(entities=entities), question, choices)


@pytest.mark.parametrize("reasoner", REASONERS)
def test_a_fact_from_something_seen_is_evidence_for_every_reasoner(reasoner):
    facts = "ride a motorcycle|HasPrerequisite|helmet; helmet|IsA|headgear; spoon|IsA|cutlery"
    answer = ask(facts, ("motorcycle",), "What should someone wear to ride this?", ["helmet", "spoon"], reasoner)
    assert (answer.answer, answer.source, answer.evidence[0].origin) == ("helmet", "knowledge", "facts:1")


def test_an_answers_own_kind_is_no_evidence():
    answer = ask("white|IsA|colour; black|IsA|colour", ("snow",), "What colour is it?", ["white", "black"])
    assert (answer.source, answer.evidence) == ("model", ())


@pytest.mark.parametrize(("rival", "start"), [("garden", "kettle"), ("cupboard", "")])
def test_a_fact_that_a_rival_shares_leads_to_no_answer(rival, start):
    facts = [
        ("kettle", "AtLocation", "kitchen"),
        ("kettle", "AtLocation", "cupboard"),
        ("hose", "AtLocation", "garden"),
    ]
    builder = Answerer(Knowledge(Graph.from_facts(facts, "facts"))).common_sense.builder
    (tie,) = ties(builder, "Where is this kept?", SceneGraph(entities=("kettle",)), "kitchen", [rival])
    assert starting_point(tie, "kitchen") == start


def test_facts_are_printed_as_english():
    facts = [("cat", "NotCapableOf", "bark"), ("cup", "UsedFor", "drinking"), ("Mug", "Made in", "Italy")]
    evidence = tuple(Fact(*fact, "concept", "f") for fact in facts)
    lines = str(Answer("Why?", "so", 0.9, "knowledge", (), evidence, SceneGraph())).splitlines()
    assert lines[1:] == ["  cat cannot bark  [f]", "  cup is used for drinking  [f]", "  Mug | Made in | Italy  [f]"]
