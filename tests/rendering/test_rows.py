from dataclasses import replace

import pytest
from bs4 import BeautifulSoup

from kvqa.decision.decision import Identity
from kvqa.graphs.facts import Fact
from kvqa.knowledge.base import Knowledge
from kvqa.rendering.drawing import render_answer
from kvqa.rendering.rows import settling_row

from ..stand_ins import MAIL


@pytest.mark.parametrize(
    ("content", "origin"),
    [
        ("name,owner,colour\nmug,Ann,red\nmug,Bob,blue\n", "cups.csv:3"),
        ("head,relation,tail\njug,owner,Ann\nmug,owner,Bob\njug,colour,red\nmug,colour,blue\n", "cups.csv:5"),
    ],
    ids=["namesakes", "triples"],
)
def test_the_row_is_the_one_that_the_first_fact_cites(write, content, origin):
    catalogue = Knowledge.open([write("cups.csv", content)]).catalogue
    row = settling_row([Fact("mug", "colour", "blue", "concept", origin)], catalogue)
    assert [(cell.text, cell.is_evidence) for cell in row.cells] == [("mug", False), ("Bob", False), ("blue", True)]
    assert settling_row([Fact("mug", "colour", "blue", "concept", "starter")], catalogue) is None


def test_a_wide_row_folds_but_for_its_name_and_its_marked_cell(write):
    lines = [",".join([name, *(f"{name} {letter}" for letter in "abcdefghijkl")]) for name in ("name", "mug", "jug")]
    catalogue = Knowledge.open([write("cups.csv", "\n".join(lines).replace("name ", "part "))]).catalogue
    row = settling_row([Fact("mug", "part l", "mug l", "concept", "cups.csv:2")], catalogue)
    assert (row.cells[0].text, row.cells[-1].text, len(row.cells), len(row.folded)) == ("mug", "mug l", 8, 5)


def test_a_recognised_thing_is_shown_with_the_first_reference_photo_that_can_be_read(write, cases):
    write("mug.jpg", b"damaged")
    write("mug.png", (cases / "photos" / "tiny.png").read_bytes())
    catalogue = Knowledge.open([write("cups.csv", "name,photo\nmug,mug.jpg|mug.png\njug,mug.jpg\n")]).catalogue
    seen = Fact("photo", "looks like", "the reference photo of mug", "scene", "cups.csv:2")
    answer = replace(MAIL, evidence=(seen,), things=(Identity("mug", "cups.csv:2", 0.9),))
    shown = BeautifulSoup(render_answer(answer, catalogue), "html.parser").select_one(".kvqa-recognised")
    assert shown.img["src"].startswith("data:image/jpeg") and "The photo looks like the reference" in shown.text
