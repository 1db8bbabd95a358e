from dataclasses import replace
from itertools import combinations

import pytest
from bs4 import BeautifulSoup
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from kvqa.graphs.scene import SceneGraph, Triple
from kvqa.rendering.drawing import render_answer, render_page
from kvqa.rendering.layout import NARROW, WIDE, lay_out

from ..stand_ins import DECLINED, MAIL, MARKED_UP, MARKUP, STEPWISE


def parsed(html):
    return BeautifulSoup(html, "html.parser")


def titles(page, selector):
    return {group.title.text for group in page.select(selector)}


@pytest.mark.parametrize("layout", ["svg.kvqa-wide", "svg.kvqa-narrow"])
def test_both_graphs_are_drawn_with_the_evidence_lit_and_the_mediums_marked(layout):
    page = parsed(render_answer(MAIL))
    assert [len(graph.select(".kvqa-edge")) for graph in page.select(layout)] == [10, 15]
    assert titles(page, f"{layout} .kvqa-edge.kvqa-lit") == {
        "cup · holds · coffee",
        "coffee · HasA · caffeine",
        "caffeine · CapableOf · keep you awake",
    }
    assert titles(page, f"{layout} .kvqa-medium") == {"cup", "coffee", "spoon", "saucer"}
    assert titles(page, f"{layout} .kvqa-chosen") == {"caffeine"}
    assert "foam" in titles(page, f"{layout} .kvqa-node")


def test_evidence_is_drawn_even_if_the_context_lacks_it():
    page = parsed(render_answer(replace(MAIL, context=(), scene=SceneGraph())))
    assert len(page.select("svg.kvqa-wide .kvqa-edge.kvqa-lit")) == 3


def test_an_uncalibrated_score_is_not_called_a_confidence():
    assert "81% confidence" in parsed(render_answer(MAIL)).select_one(".kvqa-verdict").text
    verdict = parsed(render_answer(STEPWISE)).select_one(".kvqa-verdict").text
    assert "not calibrated" in verdict and "confidence" not in verdict


def test_a_declined_answer_gives_its_reason_and_no_percentage():
    verdict = parsed(render_answer(DECLINED)).select_one(".kvqa-verdict").text
    assert DECLINED.reason in verdict and "%" not in verdict


def test_an_unsure_answer_is_a_guess_and_a_partial_one_says_what_is_left():
    verdict = parsed(render_answer(replace(MAIL, confidence=0.3, reason="The rest is not known."))).select_one(
        ".kvqa-verdict"
    )
    assert "A guess: 30%" in verdict.text and "The rest is not known." in verdict.text


def test_an_answer_without_evidence_says_so():
    assert "only the models support it" in render_answer(replace(MAIL, evidence=(), source="model"))


def test_steps_are_listed_in_order():
    assert [step.text for step in parsed(render_answer(STEPWISE)).select("h4")] == ["Find", "Relate", "Filter"]


@pytest.mark.parametrize("answer", [MARKED_UP, replace(MARKED_UP, answer=None, reason=MARKUP)])
def test_markup_stays_text(answer):
    page = parsed(render_page(answer, None))
    assert not page.select("script, img, [onerror]")
    assert MARKUP in page.select_one(".kvqa-verdict").text


def test_a_page_holds_its_photo_and_refers_to_nothing_outside():
    page = parsed(render_page(MAIL, Image.new("RGB", (5000, 2))))
    assert [tag["src"][:23] for tag in page.select("[src], [href]")] == ["data:image/jpeg;base64,"]


names = st.sampled_from(["cup", "Cup", "spoon", "a", "W" * 70, "東京都の長い名前のある場所です"]) | st.text(max_size=60)


@given(st.lists(st.builds(Triple, names, names, names), max_size=20), st.lists(names), st.sampled_from([WIDE, NARROW]))
def test_a_layout_has_each_fact_once_and_no_overlapping_nodes(triples, entities, grid):
    layout = lay_out(triples, triples[::3], entities, grid)
    assert sorted(edge.child.fact for edge in layout.edges) == sorted(set(triples))
    for edge in layout.edges:
        head, tail = (edge.child, edge.parent) if edge.child.inward else (edge.parent, edge.child)
        assert head.name.casefold() == edge.child.fact.head.casefold()
        assert tail.name.casefold() == edge.child.fact.tail.casefold()
    for node in layout.nodes:
        assert node.x + node.width <= layout.width <= (660 if grid is WIDE else 324)
        assert node.height / 2 <= node.y <= layout.height - node.height / 2
    for a, b in combinations(layout.nodes, 2):
        assert a.x + a.width <= b.x or b.x + b.width <= a.x or abs(a.y - b.y) >= (a.height + b.height) / 2
