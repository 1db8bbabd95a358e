"""Labelled questions with what perception makes of their photos."""

import logging
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from kvqa.answerer import Answerer, Request
from kvqa.datasets import Question
from kvqa.errors import InputError
from kvqa.graphs.scene import Proposal, SceneGraph
from kvqa.knowledge.base import Knowledge
from kvqa.perception.lines import Line
from kvqa.progress import progress

log = logging.getLogger(__name__)


class PerceivedQuestion(NamedTuple):
    question: Question
    scene: SceneGraph
    proposals: tuple[Proposal, ...] = ()
    lines: tuple[Line, ...] = ()


def _report(questions: Sequence[Question], kept: int, lacking: str) -> None:
    if not kept:
        raise InputError(f"none of the {len(questions):,} questions has {lacking}; see --images and --scenes")
    if kept < len(questions):
        log.warning(f"{len(questions) - kept:,} of {len(questions):,} questions lack {lacking}")


def from_scenes(questions: Sequence[Question], scenes: Mapping[str, SceneGraph]) -> list[PerceivedQuestion]:
    perceived = [PerceivedQuestion(each, scenes[each.image]) for each in questions if each.image in scenes]
    _report(questions, len(perceived), "a recorded scene")
    return perceived


def from_photos(questions: Sequence[Question], answerer: Answerer) -> list[PerceivedQuestion]:
    """Perception is cached, so a run that was stopped goes on where it was."""
    shown = [(question, question.photo) for question in sorted(questions, key=lambda q: q.image) if question.photo]
    perceived = []
    results = answerer.perceive_many(Request(photo, question.text) for question, photo in shown)
    for (question, _), seen in progress(zip(shown, results, strict=True), "photos", total=len(shown)):
        if isinstance(seen, InputError):
            log.warning(f"question {question.id} is left out: {seen}")
        elif isinstance(seen, Exception):
            raise seen
        else:
            perceived.append(PerceivedQuestion(question, seen.scene, seen.proposals, seen.lines))
    _report(questions, len(perceived), "a photo")
    return perceived


def perceiver(model: str | None, proposals: bool) -> Answerer:
    return Answerer(Knowledge(), proposals=proposals, model=model)
