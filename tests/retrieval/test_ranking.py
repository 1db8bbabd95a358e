from math import log

import numpy as np
import pytest

from kvqa.graphs.scene import SceneGraph
from kvqa.knowledge.graph import Graph
from kvqa.models.encoders import text_encoder
from kvqa.reasoning.checkpoint import Checkpoint
from kvqa.retrieval.concepts import ConceptBuilder
from kvqa.retrieval.reranker import SHORTLIST, shortlist_signals

PLACES = [(thing, "AtLocation", f"room {number}") for thing in ("cup", "desk") for number in range(60)]


@pytest.fixture(scope="module")
def asked():
    shipped, graph = Checkpoint.load("mail"), Graph.from_facts([*PLACES, ("cup", "UsedFor", "drinking")], "t")
    builder = ConceptBuilder(graph, shipped.prior, shipped.ranker, text_encoder())
    topic, _ = builder.topic("What is the cup used for?", SceneGraph(entities=("cup", "desk")))
    return builder, topic, topic.facts(np.zeros(0, np.uint64))


def test_the_shortlist_keeps_its_probability_and_its_lead(asked):
    builder, topic, edges = asked
    first, listed = builder.ranking.shortlist(topic, edges)
    before, after = first.relevance.ravel(), builder.ranking.rank_twice(topic, edges)[1].relevance.ravel()
    assert len(listed.places) == SHORTLIST and not np.allclose(before[listed.places], after[listed.places])
    assert np.exp(after[listed.places]).sum() == pytest.approx(np.exp(before[listed.places]).sum(), rel=1e-4)
    assert after[listed.places].min() >= np.delete(after, listed.places).max() - 1e-4
    assert listed.facts[after[listed.places].argmax()] == ("UsedFor", "drinking", "cup")


def test_the_facts_at_a_given_answer_are_listed_however_they_rank(asked):
    builder, topic, edges = asked

    def answers(*term):
        return {answer for _, answer, _ in builder.ranking.shortlist(topic, edges, *term)[1].facts}

    unlisted = min({place for *_, place in PLACES} - answers())
    assert unlisted in answers(builder.find([unlisted])[0])


def test_a_term_is_placed_in_the_scene_and_the_question_by_whole_words():
    scene = SceneGraph("A dog. Two dogs eat a hotdog.", ("hotdog", "brown dog", "carton"))
    facts = [("IsA", answer, "food") for answer in ("hot dog", "dogs", "cart", "fast food")]
    signals = shortlist_signals("Which is fast food?", scene, np.zeros((4, 0)), facts)
    # An entity; its salience; times in entities; times in the caption; an entity's noun; words in the question.
    expected = [[1, 1, 0, 0, 0, 0], [0, 0, log(2), log(3), 1, 0], [0] * 6, [0, 0, 0, 0, 0, 2]]
    assert signals[:, :6] == pytest.approx(np.array(expected))
