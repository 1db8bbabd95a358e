"""Labelled questions with what perception makes of their photos."""

import sys
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from tqdm import tqdm

from kvqa.answerer import Answerer, Request
from kvqa.datasets import Question
from kvqa.errors import InputError
from kvqa.graphs.scene import Proposal, SceneGraph
from kvqa.knowledge.base import Knowledge


class Lesson(NamedTuple):
    question: Question
    scene: SceneGraph
    proposals: tuple[Proposal, ...] = ()


def _report(questions: Sequence[Question], kept: int, lacking: str) -> None:
    if not kept:
        raise InputError(f"none of the {len(questions):,} questions has {lacking}; see --images and --scenes")
    if kept < len(questions):
        print(f"{len(questions) - kept:,} of {len(questions):,} questions lack {lacking}", file=sys.stderr)


def from_scenes(questions: Sequence[Question], scenes: Mapping[str, SceneGraph]) -> list[Lesson]:
    lessons = [Lesson(question, scenes[question.image]) for question in questions if question.image in scenes]
    _report(questions, len(lessons), "a recorded scene")
    return lessons


def from_photos(questions: Sequence[Question], answerer: Answerer) -> list[Lesson]:
    """Perception is cached, so a run that was stopped goes on where it was."""
    shown = [(question, question.photo) for question in sorted(questions, key=lambda q: q.image) if question.photo]
    lessons = []
    results = answerer.perceive_many(Request(photo, question.text) for question, photo in shown)
    for (question, _), seen in tqdm(zip(shown, results, strict=True), "photos", len(shown), mininterval=5):
        if isinstance(seen, InputError):
            print(f"question {question.id} is left out: {seen}", file=sys.stderr)
        elif isinstance(seen, Exception):
            raise seen
        else:
            lessons.append(Lesson(question, seen.scene, seen.proposals))
    _report(questions, len(lessons), "a photo")
    return lessons


def perceiver(model: str | None, proposals: bool) -> Answerer:
    return Answerer(Knowledge(), proposals=proposals, model=model)
