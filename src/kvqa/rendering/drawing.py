"""An answer as HTML, for the web page, a saved report and a notebook. It needs no script and no other file."""

import base64
import io
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined
from PIL.Image import Image

from kvqa.decision.decision import Decision
from kvqa.graphs.facts import Fact
from kvqa.graphs.scene import Triple
from kvqa.rendering.layout import LINE_HEIGHT, NARROW, WIDE, Layout, in_words, lay_out

_LONGEST_SIDE = 1024


@dataclass(frozen=True)
class _Figure:
    """One graph, laid out for wide and for narrow screens."""

    graph: str
    facts: list[Fact]
    lit: set[Triple]
    lit_names: set[str]
    layouts: list[Layout]


def render_answer(answer: Decision) -> str:
    """A fragment with its own styles: the answer, its alternatives and evidence, any steps, and both graphs."""
    seen = [Fact(*triple, "scene", "photo") for triple in answer.scene.triples]
    figures = [_figure(answer, "scene", seen, answer.scene.entities), _figure(answer, "concept", answer.context, ())]
    template = _templates().get_template("answer.html")
    return template.render(
        answer=answer,
        figures=[figure for figure in figures if figure.layouts[0].nodes],
        mediums={name.casefold() for name in answer.mediums},
    )


def render_page(answer: Decision, photo: Image | None = None) -> str:
    """A whole document, with a small copy of the photo in it."""
    template = _templates().get_template("report.html")
    return template.render(answer=answer, drawing=render_answer(answer), photo=photo and _jpeg(photo))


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


def _jpeg(photo: Image) -> str:
    if max(photo.size) > _LONGEST_SIDE:
        scale = _LONGEST_SIDE / max(photo.size)
        photo = photo.resize((max(1, round(photo.width * scale)), max(1, round(photo.height * scale))))
    file = io.BytesIO()
    photo.convert("RGB").save(file, "JPEG", quality=85)
    return base64.b64encode(file.getvalue()).decode()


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
