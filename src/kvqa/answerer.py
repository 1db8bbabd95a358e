"""The front door: a photo and a question in, an answer out, through one pipeline."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from copy import copy
from functools import cache, partial
from hashlib import sha256
from itertools import islice
from typing import TYPE_CHECKING, TypeVar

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
from kvqa.decision.passages import may_be_in_prose, mentions, passage_answer, passage_subject
from kvqa.decision.records import both_parts, calibration, records_answer
from kvqa.decision.scoring import Scored, score
from kvqa.decision.trust import SecondLook, confidences, shortlist, signals
from kvqa.errors import InputError, KvqaError
from kvqa.graphs.coupled import CoupledGraphs
from kvqa.graphs.scene import Proposal, SceneGraph
from kvqa.knowledge.base import Knowledge, Upload
from kvqa.knowledge.records import Catalogue
from kvqa.models.addresses import without_secrets
from kvqa.models.devices import small_work
from kvqa.models.encoders import TextEncoder, text_encoder
from kvqa.models.images import siglip_image
from kvqa.models.protocols import BATCH
from kvqa.models.vision import DEFAULT_MODEL
from kvqa.perception.embeddings import Embedder
from kvqa.perception.observer import LazyObserver, Observer
from kvqa.perception.photos import Photo, PhotoSource
from kvqa.perception.proposals import propose, rescore
from kvqa.perception.scenes import describe
from kvqa.perception.visible import visibility
from kvqa.querying.inquiry import Querier, Shown
from kvqa.querying.naming import schema_keys
from kvqa.querying.parts import two_parts
from kvqa.querying.passages import PassageReader
from kvqa.querying.reader import question_reader
from kvqa.querying.vocabulary import Source as AnswerSource
from kvqa.reasoning.checkpoint import Checkpoint
from kvqa.rendering.answer import Answer
from kvqa.request import Perceived, Request, check
from kvqa.retrieval.concepts import ConceptBuilder
from kvqa.text.slurs import is_slur

if TYPE_CHECKING:
    from kvqa.recognition.recogniser import Recogniser

Source = str | os.PathLike[str]
Result = TypeVar("Result")


class Answerer:
    """Answers questions about photos. Models load on first use. Call it from one thread at a time.

    knowledge: `starter`, names of stores, files or folders.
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
        self.calibration = calibration()
        self._configure(knowledge, reasoner)

    def _configure(
        self, knowledge: Sequence[Source | Upload] | Source | Knowledge | None, reasoner: Source | Checkpoint | None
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
        self._querier = Querier(self._knowledge.catalogue, question_reader())
        self._passages = PassageReader(self._knowledge.documents, self._knowledge.catalogue)
        self._recogniser = cache(partial(_recogniser, self._knowledge.catalogue, self._embedder))

    def using(
        self,
        knowledge: Sequence[Source | Upload] | Source | Knowledge | None = None,
        reasoner: Source | Checkpoint | None = None,
    ) -> "Answerer":
        """Another answerer that shares this one's models."""
        other = copy(self)
        other._configure(knowledge, reasoner)
        return other

    @property
    def trained_on(self) -> frozenset[str]:
        """The questions that the reasoner learned from."""
        return frozenset(self._checkpoint.trained_on if self._checkpoint else ())

    @property
    def fingerprint(self) -> str:
        """Changes with the model, the weights, the knowledge and the settings. A server is asked what it runs."""
        weights = self._checkpoint and (self._checkpoint.fingerprint(), question_reader().fingerprint, self.calibration)
        parts = self._vision.fingerprint, weights, self._knowledge.fingerprint, self._proposals
        return sha256(repr(parts).encode()).hexdigest()[:16]

    @property
    def knowledge(self) -> Knowledge:
        return self._knowledge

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

    @property
    def _has_own_knowledge(self) -> bool:
        return bool(self._knowledge.catalogue or self._knowledge.documents)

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
        return _in_batches(lambda batch: self._perceive([check(*request) for request in batch]), requests)

    def _answer(self, requests: Sequence[Request]) -> list[Answer]:
        """The pipeline: the user's own knowledge first, and for what it leaves, the photo and common sense."""
        checked = [check(*request) for request in requests]
        own = [self._from_own_knowledge(request) for request in checked]
        perceived = iter(self._perceive([one for one, decided in zip(checked, own, strict=True) if not decided]))
        return [Answer(**vars(decided or self._from_common_sense(next(perceived)))) for decided in own]

    def _from_own_knowledge(self, request: Perceived) -> Decision | None:
        """None for a question about what is seen or written, or one that is left to commonsense facts."""
        if not (self._has_own_knowledge and self._checkpoint):
            if request.about:
                raise InputError(f"about {request.about}: needs a table or document that lists it, and a reasoner")
            return None
        halves = two_parts(question_reader().read(request.question), schema_keys(self._knowledge.catalogue))
        if halves and not request.choices:
            first, second = (self._from_records(request, half) for half in halves)
            if first and second and (first.answer or second.answer) and first.steps != second.steps:
                return both_parts(request.question, first, second)
        return self._from_records(request, request.question)

    def _from_records(self, request: Perceived, part: str) -> Decision | None:
        """`part` is the request's question, or a half of it."""
        shown = Shown.called(self._knowledge.catalogue, request.about) if request.about else None
        inquiry = self._querier.inquire(question_reader().read(request.question), part, shown, self.calibration)
        if inquiry.is_of(AnswerSource.SEEN, AnswerSource.WRITTEN):
            return None
        picture, beside = request.photo or request.scene, None
        several = self._recogniser().recognise_several(picture) if inquiry.compares_in_photo and not shown else []
        if len(several) == 2:
            shown, beside = map(Shown.recognised, several)
        if not shown and inquiry.needs_photo:
            shown = Shown.recognised(self._recogniser().recognise(picture, inquiry.pointer))
        findings = inquiry.findings(shown or Shown(), beside)
        decision = records_answer(part, findings, request.choices, self.calibration)
        if may_be_in_prose(decision, findings):
            thing = passage_subject(findings, shown.things if shown and inquiry.unlisted else ())
            quote = self._passages.answer(part, thing.record if thing else None)
            if quote and mentions(quote, inquiry.unlisted):
                decision = passage_answer(decision, quote, thing, inquiry.reading.is_test, request.choices)
        if decision.answer is None and self._knowledge.commonsense and inquiry.is_of(AnswerSource.GENERAL):
            return None
        return decision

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
            tiled = [bool(self._checkpoint) and question_reader().read(one).is_about_writing for one in questions]
            proposed = propose(self.observer, photos, questions, choices, tiled)
            for place, found in zip(places, proposed, strict=True):
                perceived[place] = perceived[place]._replace(proposals=found)
        return perceived

    def _from_common_sense(self, request: Perceived) -> Decision:
        question, choices = request.question, request.choices
        if not self._checkpoint:
            return model_answer(question, request.proposals)
        scored = self.score(question, request.scene, request.proposals, choices)
        if not (request.photo and scored.graphs.proposals):
            return reasoner_answer(scored, choices)
        if is_for_the_eye(question_reader().read(question), scored.graphs.proposals):
            return proposal_answer(scored, choices)
        nodes = eligible(scored, choices) if choices else shortlist(scored)
        second = self.second_look(request.photo, scored, nodes)
        with small_work():
            scores = confidences(signals(scored, self.encoder, second), self._checkpoint.trust)
            return best_node(scored, choices, nodes, scores, calibrated=self._is_calibrated and not choices)

    @property
    def _is_calibrated(self) -> bool:
        """Whether the commonsense confidence was fitted for this vision model and these facts, and no others."""
        fitted = self._trained.calibrated_for, self._trained.calibrated_on
        in_use = without_secrets(self._vision.model), self._knowledge.commonsense.name
        return fitted == in_use and not self._has_own_knowledge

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
        negated = question_reader().read(question).is_negated
        return score(self._trained.reasoner, self.encoder, CoupledGraphs(question, scene, concepts, kept, negated))

    def second_look(self, photo: Photo, scored: Scored, nodes: np.ndarray) -> SecondLook:
        """Ask the image models about some nodes of a scored graph."""
        texts = [scored.graphs.concepts.nodes[node] for node in nodes]
        question = scored.graphs.question
        rescored = rescore(self.observer, photo, question, texts, question_reader().read(question).is_about_writing)
        with small_work():
            return SecondLook(nodes, visibility(self._embedder.siglip(photo), texts), rescored)


def _recogniser(catalogue: Catalogue, embedder: Embedder) -> "Recogniser":
    """Its libraries take a second to import, and many questions never need them."""
    from kvqa.recognition.recogniser import Recogniser

    return Recogniser(catalogue, embedder)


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
