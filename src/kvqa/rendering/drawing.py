"""An answer as HTML, for the web page, a saved report and a notebook. It needs no script and no other file."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined
from PIL.Image import Image

from kvqa.decision.decision import QUERY, Decision
from kvqa.graphs.facts import Fact
from kvqa.graphs.scene import Triple
from kvqa.knowledge.records import Catalogue
from kvqa.rendering.layout import LINE_HEIGHT, NARROW, WIDE, Layout, lay_out
from kvqa.rendering.rows import recognition, settling_row
from kvqa.rendering.text import GUESS_BELOW, LEAST_SHOWN
from kvqa.rendering.thumbnails import data_url
from kvqa.text.relations import in_words


@dataclass(frozen=True)
class _Figure:
    """One graph, laid out for wide and for narrow screens."""

    graph: str
    facts: list[Fact]
    lit: set[Triple]
    lit_names: set[str]
    layouts: list[Layout]


def render_answer(answer: Decision, catalogue: Catalogue | None = None) -> str:
    """A fragment with its own styles: the answer and its evidence, and folded away, any steps and both graphs.

    With the `catalogue` that it came from, it shows the whole row and the thing's reference photo.
    """
    catalogue = catalogue or Catalogue()
    readings = [step for step in answer.steps if step.module == QUERY]
    row, recognised = settling_row(answer.evidence, catalogue), recognition(answer, catalogue)
    shown = {*(row.facts if row else ()), recognised and recognised.how}
    likely = [each for each in answer.candidates if each.answer != answer.answer and each.confidence >= LEAST_SHOWN]
    is_own = bool(readings or answer.things)
    return (
        _templates()
        .get_template("answer.html")
        .render(
            answer=answer,
            is_own=is_own,
            is_guess=answer.confidence < GUESS_BELOW,
            readings=readings,
            row=row,
            recognised=recognised,
            evidence=[fact for fact in answer.evidence if fact not in shown],
            alternatives=[] if answer.answer is None else likely,
            trace=[step for step in answer.steps if step.module != QUERY],
            figures=[] if is_own else _figures(answer),
            mediums={name.casefold() for name in answer.mediums},
        )
    )


def render_page(answer: Decision, photo: Image | None = None, catalogue: Catalogue | None = None) -> str:
    """A whole document, with a small copy of the photo in it."""
    template = _templates().get_template("report.html")
    return template.render(answer=answer, drawing=render_answer(answer, catalogue), photo=photo and data_url(photo))


def _figures(answer: Decision) -> list[_Figure]:
    seen = [Fact(*triple, "scene", "photo") for triple in answer.scene.triples]
    figures = _figure(answer, "scene", seen, answer.scene.entities), _figure(answer, "concept", answer.context, ())
    return [figure for figure in figures if figure.layouts[0].nodes]


def _figure(answer: Decision, graph: str, facts: Sequence[Fact], entities: Sequence[str]) -> _Figure:
    evidence = [fact for fact in answer.evidence if fact.graph == graph]
    distinct: dict[Triple, Fact] = {}
    for fact in (*evidence, *facts):
        distinct.setdefault(_triple(fact), fact)
    lit = set(map(_triple, evidence))
    names = {name.casefold() for triple in lit for name in (triple.head, triple.tail)}
    layouts = [lay_out(distinct, lit, entities, grid) for grid in (WIDE, NARROW)]
    return _Figure(graph, list(distinct.values()), lit, names, layouts)


def _triple(fact: Fact) -> Triple:
    return Triple(fact.head, fact.relation, fact.tail)


def _percent(probability: float) -> str:
    return "<1%" if probability < 0.005 else ">99%" if probability >= 0.995 else f"{probability:.0%}"


@cache
def _templates() -> Environment:
    templates = Environment(
        loader=PackageLoader("kvqa.rendering"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    templates.filters |= {"percent": _percent, "triple": _triple, "in_words": in_words}
    templates.globals["LINE_HEIGHT"] = LINE_HEIGHT
    return templates
