"""The front door: a photo and a question in, an answer out, through one pipeline."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from copy import copy
from hashlib import sha256
from itertools import islice
from typing import NamedTuple, TypeVar

import numpy as np
from PIL import Image

from kvqa.decision.commonsense import (
    best_node,
    eligible,
    is_for_the_eye,
    model_answer,
    proposal_answer,
    reasoner_answer,
)
from kvqa.decision.decision import Decision
from kvqa.decision.scoring import Scored, score
from kvqa.decision.trust import SecondLook, confidences, shortlist, signals
from kvqa.errors import InputError, KvqaError
from kvqa.graphs.coupled import CoupledGraphs
from kvqa.graphs.scene import Proposal, SceneGraph
from kvqa.knowledge.base import Knowledge, Upload
from kvqa.models.addresses import without_secrets
from kvqa.models.devices import small_work
from kvqa.models.encoders import TextEncoder, text_encoder
from kvqa.models.images import siglip_image
from kvqa.models.protocols import BATCH
from kvqa.models.vision import DEFAULT_MODEL
from kvqa.perception.embeddings import Embedder
from kvqa.perception.observer import LazyObserver, Observer
from kvqa.perception.photos import Photo, PhotoSource, load_photo
from kvqa.perception.proposals import propose, rescore
from kvqa.perception.scenes import describe
from kvqa.perception.visible import visibility
from kvqa.reasoning.checkpoint import Checkpoint
from kvqa.rendering.answer import Answer
from kvqa.retrieval.concepts import ConceptBuilder
from kvqa.text.slurs import is_slur

MAX_QUESTION_LENGTH = 2000
MAX_CHOICES = 26
Source = str | os.PathLike[str]
Result = TypeVar("Result")


class Request(NamedTuple):
    photo: PhotoSource | Photo | SceneGraph
    """A scene graph stands in for a photo, and then no vision model is used."""
    question: str
    choices: Sequence[str] = ()
    about: str | None = None
    """The name or code of the user's thing that is meant, whatever the photo shows."""


class Perceived(NamedTuple):
    """A checked request, and what the vision model made of it."""

    photo: Photo | None
    question: str
    choices: tuple[str, ...]
    about: str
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
        self._vision = LazyObserver(os.fspath(model or DEFAULT_MODEL), text_model)
        self._embedder = Embedder()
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
        self._concepts: ConceptBuilder | None = None

    def using(
        self,
        knowledge: Sequence[Source | Upload] | None = None,
        reasoner: Source | Checkpoint | None = None,
    ) -> "Answerer":
        """Another answerer that shares this one's models."""
        other = copy(self)
        other._configure(None if knowledge is None else Knowledge.open(knowledge), reasoner)
        return other

    @property
    def trained_on(self) -> frozenset[str]:
        """The questions that the reasoner learned from."""
        return frozenset(self._checkpoint.trained_on if self._checkpoint else ())

    @property
    def fingerprint(self) -> str:
        """Changes with the model, the weights, the knowledge and the settings."""
        weights = self._checkpoint and self._checkpoint.fingerprint()
        parts = self._vision.model, self._vision.text_model, weights, self._knowledge.fingerprint, self._proposals
        return sha256(repr(parts).encode()).hexdigest()[:16]

    @property
    def observer(self) -> Observer:
        """The vision model behind its caches."""
        return self._vision.observer

    @property
    def encoder(self) -> TextEncoder:
        """The reasoner's text encoder."""
        return text_encoder(self._trained.encoder)

    @property
    def _trained(self) -> Checkpoint:
        assert self._checkpoint, "the vision model alone has no graph"
        return self._checkpoint

    def files(self) -> Iterator[Source]:
        """The files and folders that it reads, which no output may replace."""
        yield from self._knowledge.files()
        yield from self._checkpoint.files if self._checkpoint else ()
        yield self._vision.model

    def warm_up(self) -> None:
        """Load the models now, and not at the first question."""
        self.observer.model.warm_up()
        if self._checkpoint:
            self.score("What is this?", SceneGraph())
        if self._checkpoint and self._proposals:
            visibility(siglip_image(Image.new("RGB", (1, 1))), [])

    def ask(
        self,
        photo: PhotoSource | Photo | SceneGraph,
        question: str,
        choices: Sequence[str] = (),
        about: str | None = None,
    ) -> Answer:
        """`photo` is a path, bytes or a PIL image. With `choices`, the answer is one of them.

        `about` names the user's thing that is meant, whatever the photo shows.
        """
        return self._answer([Request(photo, question, choices, about)])[0]

    def ask_many(self, requests: Iterable[Request]) -> Iterator[Answer | KvqaError]:
        """The answers in order, with photos perceived together. A request that fails gives its error."""
        return _in_batches(self._answer, requests)

    def perceive_many(self, requests: Iterable[Request]) -> Iterator[Perceived | KvqaError]:
        """The vision model's part of `ask_many`."""
        return _in_batches(lambda batch: self._perceive([_check(*request) for request in batch]), requests)

    def _answer(self, requests: Sequence[Request]) -> list[Answer]:
        """The pipeline."""
        checked = [_check(*request) for request in requests]
        return [Answer(**vars(self._from_common_sense(each))) for each in self._perceive(checked)]

    def _perceive(self, requests: Sequence[Perceived]) -> list[Perceived]:
        """The requests with their photos' scene graphs, and the vision model's own answers."""
        if not self._checkpoint and not all(each.photo for each in requests):
            raise InputError("the vision model alone needs a photo, not a recorded scene")
        perceived, places = list(requests), [place for place, each in enumerate(requests) if each.photo]
        photos = [each.photo for each in requests if each.photo]
        if photos and self._checkpoint:
            for place, scene in zip(places, describe(self.observer, photos), strict=True):
                perceived[place] = perceived[place]._replace(scene=scene)
        if photos and self._proposals:
            questions, choices = [requests[p].question for p in places], [requests[p].choices for p in places]
            proposed = propose(self.observer, photos, questions, choices, bare=not self._checkpoint)
            for place, found in zip(places, proposed, strict=True):
                perceived[place] = perceived[place]._replace(proposals=found)
        return perceived

    @small_work()
    def _from_common_sense(self, request: Perceived) -> Decision:
        question, choices = request.question, request.choices
        if not self._checkpoint:
            return model_answer(question, request.proposals)
        scored = self.score(question, request.scene, request.proposals, choices)
        if not (request.photo and scored.graphs.proposals):
            return reasoner_answer(scored, choices)
        if is_for_the_eye(question, scored.graphs.proposals):
            return proposal_answer(scored, choices)
        nodes = eligible(scored, choices) if choices else shortlist(scored)
        second = self.second_look(request.photo, scored, nodes)
        scores = confidences(signals(scored, self.encoder, second), self._checkpoint.trust)
        return best_node(scored, choices, nodes, scores, calibrated=self._is_calibrated and not choices)

    @property
    def _is_calibrated(self) -> bool:
        """Whether the commonsense confidence was fitted for this vision model and these facts, and no others."""
        fitted = self._trained.calibrated_for, self._trained.calibrated_on
        in_use = without_secrets(self._vision.model), self._knowledge.commonsense.name
        return fitted == in_use and not self._knowledge.catalogue

    @small_work()
    def score(
        self, question: str, scene: SceneGraph, proposals: Sequence[Proposal] = (), choices: Sequence[str] = ()
    ) -> Scored:
        """Build the question's concept graph, and run the reasoner over it and the scene."""
        if not self._concepts:
            self.encoder.preload(self._trained.prior.answers)
            self._concepts = ConceptBuilder(self._knowledge.commonsense, self._trained.prior, self.encoder)
        kept = tuple(proposal for proposal in proposals if choices or not is_slur(proposal.text))
        concepts = self._concepts.build(question, scene, choices or [proposal.text for proposal in kept])
        return score(self._trained.reasoner, self.encoder, CoupledGraphs(question, scene, concepts, kept))

    def second_look(self, photo: Photo, scored: Scored, nodes: np.ndarray) -> SecondLook:
        """Ask the image models about some nodes of a scored graph."""
        texts = [scored.graphs.concepts.nodes[node] for node in nodes]
        rescored = rescore(self.observer, photo, scored.graphs.question, texts)
        return SecondLook(nodes, visibility(self._embedder.siglip(photo), texts), rescored)


def _in_batches(
    stage: Callable[[Sequence[Request]], Sequence[Result]], requests: Iterable[Request]
) -> Iterator[Result | KvqaError]:
    """When a batch fails, its requests are run one by one, so that a bad one costs only itself."""
    remaining = iter(requests)
    while batch := list(islice(remaining, BATCH)):
        try:
            yield from stage(batch)
        except KvqaError as error:
            if len(batch) == 1:
                yield error
            else:
                yield from (result for request in batch for result in _in_batches(stage, [request]))


def _check(
    photo: PhotoSource | Photo | SceneGraph, question: str, choices: Sequence[str], about: str | None
) -> Perceived:
    if not isinstance(question, str) or not question.strip():
        raise InputError("the question is empty")
    for what, text in (("question", question), ("name of the thing", about or "")):
        if len(text) > MAX_QUESTION_LENGTH:
            raise InputError(f"the {what} has {len(text):,} characters, past the limit of {MAX_QUESTION_LENGTH:,}")
    if isinstance(choices, str) or len(choices) > MAX_CHOICES or sum(map(len, choices)) > MAX_QUESTION_LENGTH:
        raise InputError(f"choices are a list of at most {MAX_CHOICES} texts and {MAX_QUESTION_LENGTH:,} characters")
    question, about, *tidy = map(_tidy, (question, about or "", *choices))
    kept = tuple(dict.fromkeys(filter(None, tidy)))
    if isinstance(photo, SceneGraph):
        return Perceived(None, question, kept, about, photo)
    return Perceived(load_photo(photo), question, kept, about)


def _tidy(text: str) -> str:
    return " ".join(text.encode(errors="replace").decode().split())
