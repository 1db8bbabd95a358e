import pytest
from hypothesis import given
from hypothesis import strategies as st

from kvqa.graphs.scene import SceneGraph
from kvqa.knowledge.graph import Graph
from kvqa.recognition.cues import Cues
from kvqa.recognition.portraits import portray
from kvqa.recognition.recogniser import Recogniser


def portrait(name, *values):
    facts = [(name, f"column {number}", value) for number, value in enumerate(["3", *values])]
    tables = Graph.from_facts(facts, "table.csv")
    return portray(tables, tables.entity_ids)[0]


def test_prompts_take_a_fuller_title_and_a_kind_whatever_the_columns_are_called():
    found = portrait("Aurora", "Norway", "2 lamps", "Aurora Deluxe 200", "desk lamp", "It gives a warm light to a room")
    assert found.prompts == ["Aurora", "Aurora Deluxe 200", "Aurora, desk lamp"]


@pytest.mark.parametrize(
    ("question", "pointed"),
    [
        ("How much is this tea?", True),
        ("Where do these green teas grow?", True),
        ("Is this tea from India?", True),
        ("How much is this tea pot?", False),
        ("Does this contain tea?", False),
        ("Is this tea?", False),
        ("Is this tea or is it coffee?", False),
    ],
)
def test_only_the_head_of_a_phrase_after_this_is_pointed_at(question, pointed):
    assert Cues.read(SceneGraph(), question).names(portrait("Tea")) is pointed


def test_words_read_off_a_label_count_and_common_words_do_not():
    cues = Cues.read(SceneGraph('A red Zorblax drill marked "Compact".'), "")
    odds = [cues.log_odds(portrait(name)) for name in ("Zorblax Compact", "Zorblax Heavy", "Red Devil")]
    assert odds[0] > odds[1] > odds[2] == 0


@given(st.text(), st.lists(st.text() | st.sampled_from(["cats", "red cup"]), max_size=4), st.text())
def test_any_scene_and_question_give_probabilities(caption, entities, question):
    tables = Graph.from_facts([("Tom", "species", "cat"), ("cup", "price", "3")], "table.csv")
    found = Recogniser(tables).recognise(None, SceneGraph(caption, tuple(entities)), f"this {question}")
    assert sum(sighting.probability for sighting in found) == pytest.approx(1, abs=0.02)
