"""The front door: a photo and a question in, an answer out."""

import os
from collections.abc import Iterable, Iterator, Sequence
from copy import copy
from hashlib import sha256
from itertools import islice
from typing import NamedTuple

from kvqa.decision.answer import Answer
from kvqa.decision.deciding import model_answer
from kvqa.decision.judge import Judge
from kvqa.errors import InputError, KvqaError
from kvqa.graphs.scene import Proposal, SceneGraph
from kvqa.knowledge.base import Knowledge
from kvqa.models.protocols import BATCH
from kvqa.models.vision import DEFAULT_MODEL
from kvqa.perception.observer import Eyes
from kvqa.perception.photos import Photo, PhotoSource, load_photo
from kvqa.perception.proposals import propose
from kvqa.perception.scenes import describe
from kvqa.reasoning.checkpoint import Checkpoint

MAX_QUESTION_LENGTH = 2000
MAX_CHOICES = 26
Source = str | os.PathLike[str]


class Request(NamedTuple):
    photo: PhotoSource | Photo | SceneGraph
    """A scene graph stands in for a photo, and then no vision model is used."""
    question: str
    choices: Sequence[str] = ()


class Perceived(NamedTuple):
    """A checked request, and what the vision model made of it."""

    photo: Photo | None
    question: str
    choices: tuple[str, ...]
    scene: SceneGraph = SceneGraph()
    proposals: tuple[Proposal, ...] = ()


class Answerer:
    """Answers questions about photos. Models load on first use. Call it from one thread at a time.

    knowledge: `starter`, names of stores, or files.
    reasoner: `mail`, `nsm`, `xnm`, a checkpoint's folder, or `none` for the vision model alone.
    proposals: whether the vision model's own answers join the graph. MAIL as published has none.
    model: a transformers model's name or folder, or the URL of an OpenAI-compatible server.
    text_model: with a server, another model for writing the triples.
    """

    def __init__(
        self,
        knowledge: Sequence[Source] | Source | Knowledge = ("starter",),
        reasoner: Source | Checkpoint = "mail",
        proposals: bool = True,
        model: Source | None = None,
        text_model: str | None = None,
    ) -> None:
        self._eyes = Eyes(os.fspath(model or DEFAULT_MODEL), text_model)
        self._proposals = proposals
        self._configure(knowledge, reasoner)

    def _configure(
        self, knowledge: Sequence[Source] | Source | Knowledge | None, reasoner: Source | Checkpoint | None
    ) -> None:
        if isinstance(knowledge, Knowledge):
            self._knowledge = knowledge
        elif knowledge is not None:
            self._knowledge = Knowledge.open([knowledge] if isinstance(knowledge, str | os.PathLike) else knowledge)
        if isinstance(reasoner, Checkpoint):
            self._checkpoint: Checkpoint | None = reasoner
        elif reasoner is not None:
            self._checkpoint = None if reasoner == "none" else Checkpoint.load(reasoner)
        if not (self._checkpoint or self._proposals):
            raise InputError("with no reasoner and no proposals, nothing is left to answer")
        self._judge = self._checkpoint and Judge(self._checkpoint, self._knowledge, self._eyes)

    def using(
        self, knowledge: Sequence[Source] | None = None, reasoner: Source | None = None, trusted: bool = True
    ) -> "Answerer":
        """Another answerer that shares this one's models. For `trusted`, see `Knowledge.open`."""
        other = copy(self)
        other._configure(None if knowledge is None else Knowledge.open(knowledge, trusted), reasoner)
        return other

    @property
    def trained_on(self) -> frozenset[str]:
        """The questions that the reasoner learned from."""
        return frozenset(self._checkpoint.trained_on if self._checkpoint else ())

    @property
    def fingerprint(self) -> str:
        """Changes with the model, the weights, the knowledge and the settings."""
        weights = self._checkpoint and self._checkpoint.fingerprint()
        parts = self._eyes.model, self._eyes.text_model, weights, self._knowledge.fingerprint, self._proposals
        return sha256(repr(parts).encode()).hexdigest()[:16]

    def warm_up(self) -> None:
        """Load the models now, and not at the first question."""
        self._eyes.observer.model.warm_up()
        if self._judge:
            self._judge.warm_up(self._proposals)

    def ask(self, photo: PhotoSource | Photo | SceneGraph, question: str, choices: Sequence[str] = ()) -> Answer:
        """`photo` is a path, bytes or a PIL image. With `choices`, the answer is one of them."""
        return self._answer(*self._perceive([Request(photo, question, choices)]))

    def ask_many(self, requests: Iterable[Request]) -> Iterator[Answer | KvqaError]:
        """The answers in order, with photos perceived together. A request that fails gives its error."""
        for perceived in self.perceive_many(requests):
            try:
                yield perceived if isinstance(perceived, KvqaError) else self._answer(perceived)
            except KvqaError as error:
                yield error

    def perceive_many(self, requests: Iterable[Request]) -> Iterator[Perceived | KvqaError]:
        """The vision model's part of `ask_many`."""
        remaining = iter(requests)
        while group := list(islice(remaining, BATCH)):
            yield from self._perceive_or_split(group)

    def _perceive_or_split(self, requests: Sequence[Request]) -> Sequence[Perceived | KvqaError]:
        try:
            return self._perceive(requests)
        except KvqaError as error:
            if len(requests) == 1:
                return [error]
        return [result for request in requests for result in self._perceive_or_split([request])]

    def _perceive(self, requests: Sequence[Request]) -> list[Perceived]:
        checked = [_check(*request) for request in requests]
        if not self._judge and not all(each.photo for each in checked):
            raise InputError("the vision model alone needs a photo, not a recorded scene")
        places = [place for place, each in enumerate(checked) if each.photo]
        photos = [each.photo for each in checked if each.photo]
        if photos and self._judge:
            for place, scene in zip(places, describe(self._eyes.observer, photos), strict=True):
                checked[place] = checked[place]._replace(scene=scene)
        if photos and self._proposals and not (self._judge and self._knowledge.tables):
            questions, choices = [checked[p].question for p in places], [checked[p].choices for p in places]
            proposed = propose(self._eyes.observer, photos, questions, choices, bare=not self._judge)
            for place, found in zip(places, proposed, strict=True):
                checked[place] = checked[place]._replace(proposals=found)
        return checked

    def _answer(self, perceived: Perceived) -> Answer:
        photo, question, choices, scene, proposed = perceived

        def proposals() -> tuple[Proposal, ...]:
            """With tables, the vision model is asked only if no cell answers."""
            if photo and self._proposals and self._knowledge.tables:
                return propose(self._eyes.observer, [photo], [question], [choices])[0]
            return proposed

        if not self._judge:
            return model_answer(question, proposed)
        return self._judge.answer(photo, question, choices, scene, proposals)


def _check(photo: PhotoSource | Photo | SceneGraph, question: str, choices: Sequence[str]) -> Perceived:
    if not isinstance(question, str) or not question.strip():
        raise InputError("the question is empty")
    if len(question) > MAX_QUESTION_LENGTH:
        raise InputError(f"the question has {len(question):,} characters, past the limit of {MAX_QUESTION_LENGTH:,}")
    if isinstance(choices, str) or len(choices) > MAX_CHOICES or sum(map(len, choices)) > MAX_QUESTION_LENGTH:
        raise InputError(f"choices are a list of at most {MAX_CHOICES} texts and {MAX_QUESTION_LENGTH:,} characters")
    question, *tidy = (" ".join(text.encode(errors="replace").decode().split()) for text in (question, *choices))
    kept = tuple(dict.fromkeys(filter(None, tidy)))
    if isinstance(photo, SceneGraph):
        return Perceived(None, question, kept, photo)
    return Perceived(load_photo(photo), question, kept)
