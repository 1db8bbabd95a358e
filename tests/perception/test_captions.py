import pytest
from hypothesis import given
from hypothesis import strategies as st

from kvqa.graphs.scene import RELATIONS
from kvqa.perception.captions import read_caption
from kvqa.perception.scenes import parse_triples


@pytest.mark.parametrize(
    ("caption", "triples"),
    [
        ("A hot dog on top of a wooden table.", {"hot dog at_location table", "table made_of wood"}),
        ("A fence is behind the horse.", {"horse in_front_of fence"}),
        (
            "A boy is sitting on a bench. He is wearing a red shirt and jeans.",
            {"boy at_location bench", "boy wears shirt", "shirt has_color red", "boy wears jeans"},
        ),
        ("A woman walks next to a fire hydrant.", {"woman next_to fire hydrant"}),
        ("A girl eating a pizza.", {"girl intends_to eat pizza"}),
        (
            "In the background we can see trees and a tower.",
            {"trees at_location background", "tower at_location background"},
        ),
    ],
)
def test_stated_triples(caption, triples):
    assert {" ".join(triple) for triple in read_caption(caption).triples} == triples


@pytest.mark.parametrize(
    ("caption", "entities"),
    [
        ("There is no dog in the room.", ("room",)),
        ("There isn't a dog on the sofa.", ("sofa",)),
        ("A plate without any meat or fish.", ("plate",)),
        ("A street with no cars, and a man.", ("street", "man")),
    ],
)
def test_what_is_said_to_be_absent_is_no_entity(caption, entities):
    assert read_caption(caption).entities == entities


@pytest.mark.parametrize(
    "caption", ["A man looking at a phone.", "A girl talks on a phone.", "A cat stares at a bird."]
)
def test_what_an_act_is_aimed_at_is_no_location(caption):
    assert "at_location" not in {triple.relation for triple in read_caption(caption).triples}


def test_words_about_the_picture_are_no_entities_and_plurals_are_one():
    assert read_caption("On the left side of the image is a group of cats. A cat sleeps.").entities == ("cats",)


WORDS = "a the man red dog dogs on in with holding and , . wearing of top hat is we see He behind wooden élan 3".split()  # noqa: SIM905


@given(st.lists(st.sampled_from(WORDS) | st.text(max_size=4), max_size=30).map(" ".join))
def test_every_triple_is_about_a_mentioned_entity(caption):
    found = read_caption(caption)
    assert all(triple.head in found.entities and triple.relation in RELATIONS for triple in found.triples)


def test_a_free_reply_loses_the_prompts_example_and_unknown_relations():
    reply = '1. (Woman, in_front_of, car)\n2. ("coffee_cup", has_color, red)\n3. (cup, likes, tea)\n(cup, holds'
    assert parse_triples(reply, "A red coffee cup.") == [("coffee cup", "has_color", "red")]
