"""The front door: a photo and a question in, an answer out, through one pipeline."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from copy import copy
from functools import cache, partial
from hashlib import sha256
from itertools import islice
from typing import TYPE_CHECKING, TypeVar
from uuid import uuid4

from PIL import Image

from kvqa.commonsense import CommonSense
from kvqa.decision.commonsense import model_answer
from kvqa.decision.decision import Decision
from kvqa.decision.passages import may_be_in_prose, mentions, passage_answer, passage_subject
from kvqa.decision.records import both_parts, calibration, records_answer
from kvqa.decision.refusals import FLAWS, NO_TEXT, NOT_ENGLISH, declined, health_refusal, premise_refusal
from kvqa.decision.writing import description, is_scattered, quoted, read_out
from kvqa.errors import InputError, KvqaError
from kvqa.graphs.scene import SceneGraph
from kvqa.knowledge.base import Knowledge, Upload
from kvqa.knowledge.records import Catalogue
from kvqa.models.addresses import without_secrets
from kvqa.models.cpu import return_free_memory
from kvqa.models.encoders import DEFAULT_ENCODER
from kvqa.models.hub import fetch_all
from kvqa.models.images import DINO, SIGLIP, siglip_image
from kvqa.models.language import LANGUAGE_MODEL
from kvqa.models.mpnet import MPNET
from kvqa.models.protocols import BATCH
from kvqa.models.spans import SPAN_READER
from kvqa.models.vision import DEFAULT_MODEL, TUNED_MODELS
from kvqa.perception.embeddings import Embedder
from kvqa.perception.observer import LazyObserver, Observer
from kvqa.perception.photos import Photo, PhotoSource, load_photo
from kvqa.perception.presence import doubts
from kvqa.perception.proposals import propose
from kvqa.perception.quality import flaw
from kvqa.perception.scenes import describe
from kvqa.querying.inquiry import Querier, Shown
from kvqa.querying.intents import Intent, intention
from kvqa.querying.naming import schema_keys
from kvqa.querying.parts import two_parts
from kvqa.querying.passages import PassageReader
from kvqa.querying.passages.printed import printed_quote
from kvqa.querying.passages.rereading import confirmed
from kvqa.querying.reader import question_reader
from kvqa.querying.vocabulary import Source as AnswerSource
from kvqa.reasoning.checkpoint import Checkpoint
from kvqa.rendering.answer import Answer
from kvqa.request import Perceived, Request, check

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
    always_answer: guess where an everyday question would be declined, as for a dark photo or an allergy.
    """

    def __init__(
        self,
        knowledge: Sequence[Source] | Source | Knowledge = ("starter",),
        reasoner: Source | Checkpoint = "mail",
        proposals: bool = True,
        model: Source | None = None,
        text_model: str | None = None,
        always_answer: bool = False,
    ) -> None:
        self._vision = LazyObserver(os.fspath(model or DEFAULT_MODEL), text_model)
        self._embedder, self._fetched = Embedder(), set[str]()
        self._proposals, self._always_answer = proposals, always_answer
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
        self._common_sense = self._checkpoint and CommonSense(
            self._checkpoint, self._knowledge.commonsense, self._vision, self._embedder
        )
        self._querier = Querier(self._knowledge.catalogue, question_reader())
        self._passages = PassageReader(self._knowledge.documents, self._knowledge.catalogue)
        self._recogniser = cache(partial(_recogniser, self._knowledge.catalogue, self._embedder))

    def using(
        self,
        knowledge: Sequence[Source | Upload] | Source | Knowledge | None = None,
        reasoner: Source | Checkpoint | None = None,
        always_answer: bool | None = None,
    ) -> "Answerer":
        """Another answerer that shares this one's models."""
        other = copy(self)
        other._always_answer = self._always_answer if always_answer is None else always_answer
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
        parts = self._vision.fingerprint, weights, self._knowledge.fingerprint, self._proposals, self._always_answer
        return sha256(repr(parts).encode()).hexdigest()[:16]

    @property
    def knowledge(self) -> Knowledge:
        return self._knowledge

    @property
    def observer(self) -> Observer:
        """The vision model behind its caches."""
        return self._vision.observer

    @property
    def common_sense(self) -> CommonSense:
        assert self._common_sense, "the vision model alone has no graph"
        return self._common_sense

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
        blank = Perceived(load_photo(Image.new("RGB", (1, 1))), "What is this?", (), "")
        self._fetch_models([blank])
        self.observer.model.warm_up()
        if self._checkpoint:
            scored = self.common_sense.score(blank.question, blank.scene)
        if self._checkpoint and self._proposals:
            # The caches may hold anything that has been asked before.
            self.common_sense.second_look(blank, scored.graphs, [uuid4().hex[:4]])
            siglip_image(Image.new("RGB", (1, 1)))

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
        return _in_batches(self._answer, requests, self._foresee)

    def perceive_many(self, requests: Iterable[Request]) -> Iterator[Perceived | KvqaError]:
        """The vision model's part of `ask_many`."""
        return _in_batches(
            lambda batch: self._perceive([self._read(check(*request)) for request in batch]), requests, self._foresee
        )

    def _foresee(self, requests: Iterable[Request]) -> None:
        """Start on these photos, if the vision model is sure to be asked about them and runs here."""
        if self._vision.model in TUNED_MODELS and not self._has_own_knowledge:
            for request in requests:
                with suppress(KvqaError):
                    self.observer.foresee(filter(None, [check(*request).photo]))

    def _answer(self, requests: Sequence[Request]) -> list[Answer]:
        """The pipeline: the user's own knowledge, then the photo's text, and for what they leave, common sense."""
        checked = [check(*request) for request in requests]
        self._fetch_models(checked)
        decided = [self._from_own_knowledge(request) or self._unanswerable(request) for request in checked]
        checked = [one if done else self._read(one) for one, done in zip(checked, decided, strict=True)]
        decided = [done or self._from_writing(one) for one, done in zip(checked, decided, strict=True)]
        perceived = iter(self._perceive([one for one, done in zip(checked, decided, strict=True) if not done]))
        answers = [Answer(**vars(done or self._from_common_sense(next(perceived)))) for done in decided]
        return_free_memory()
        return answers

    def _fetch_models(self, requests: Sequence[Perceived]) -> None:
        """Those that most such questions need. Any other is fetched when its turn comes."""
        has_photo = any(request.photo for request in requests)
        names = [MPNET, DEFAULT_ENCODER] if self._checkpoint else []
        if has_photo and self._checkpoint and self._has_own_knowledge:
            names += [SIGLIP, DINO, SPAN_READER]
        elif has_photo and self._vision.model in TUNED_MODELS:
            names += [self._vision.model, *([SIGLIP, LANGUAGE_MODEL] if self._checkpoint and self._proposals else [])]
        fetch_all(name for name in names if name not in self._fetched)
        self._fetched.update(names)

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
                quote = quote if inquiry.reading.is_test else confirmed(part, quote)
                decision = passage_answer(decision, quote, thing, inquiry.reading.is_test, request.choices)
        if decision.answer is not None:
            return decision
        is_general = self._knowledge.commonsense and inquiry.is_of(AnswerSource.GENERAL)
        is_of_the_photo = any(map(intention(request.question).is_to, (Intent.READ, Intent.DESCRIBE)))
        return None if is_general or is_of_the_photo else decision

    @property
    def _may_decline(self) -> bool:
        """The vision model alone is the bare model, and answers whatever it is asked."""
        return bool(self._checkpoint) and not self._always_answer

    def _unanswerable(self, request: Perceived) -> Decision | None:
        if not self._may_decline:
            return None
        if intention(request.question).is_to(Intent.FOREIGN):
            return declined(request.question, NOT_ENGLISH)
        found = request.photo and flaw(request.photo.image)
        return declined(request.question, FLAWS[found]) if found else None

    def _read(self, request: Perceived) -> Perceived:
        """The request with its photo's text, if it is about writing."""
        if not (
            self._checkpoint and self._proposals and request.photo and intention(request.question).is_about_writing
        ):
            return request
        from kvqa.perception.printed import read_lines  # OpenCV is slow to import

        return request._replace(lines=tuple(read_lines(request.photo)))

    def _from_writing(self, request: Perceived) -> Decision | None:
        """What the photo's text settles. A question of health that it does not settle is declined."""
        if not self._checkpoint:
            return None
        question, printed, asked = request.question, request.printed, intention(request.question)
        if asked.is_to(Intent.READ) and self._proposals and request.photo and not request.choices:
            if asked.premises and is_scattered(printed):
                return None  # The vision model can tell which of the words are on the thing asked about.
            if printed:
                return read_out(question, request.lines)
            return declined(question, NO_TEXT) if self._may_decline else None
        is_of_a_label = asked.is_to(Intent.PRINTED) or asked.health == Intent.MEDICINE
        is_open = is_of_a_label and not question_reader().read(question).is_test
        if is_open and (found := quoted(question, printed_quote(question, printed), request.choices)):
            return found
        return health_refusal(question, asked.health, printed) if asked.health and self._may_decline else None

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
            proposed = propose(self.observer, photos, questions, choices, [requests[p].printed for p in places])
            for place, found in zip(places, proposed, strict=True):
                perceived[place] = perceived[place]._replace(proposals=found)
        return perceived

    def _from_common_sense(self, request: Perceived) -> Decision:
        question, photo = request.question, request.photo
        if not self._checkpoint:
            return model_answer(question, request.proposals)
        asked = intention(question)
        if asked.is_to(Intent.DESCRIBE) and photo and request.scene.caption and not request.choices:
            return description(question, request.scene)
        if self._may_decline and photo:
            unsure = doubts(self.observer, self._embedder, photo, request.scene, question, asked.premises)
            if refusal := premise_refusal(question, request.scene, unsure, request.proposals):
                return refusal
        fitted = self._checkpoint.calibrated_for, self._checkpoint.calibrated_on
        in_use = without_secrets(self._vision.model), self._knowledge.commonsense.name
        return self.common_sense.decide(request, calibrated=fitted == in_use and not self._has_own_knowledge)


def _recogniser(catalogue: Catalogue, embedder: Embedder) -> "Recogniser":
    """Its libraries take a second to import, and many questions never need them."""
    from kvqa.recognition.recogniser import Recogniser

    return Recogniser(catalogue, embedder)


def _in_batches(
    stage: Callable[[Sequence[Request]], Sequence[Result]],
    requests: Iterable[Request],
    foresee: Callable[[Sequence[Request]], None] = lambda _: None,
) -> Iterator[Result | KvqaError]:
    """When a batch fails, its requests are run one by one, so that a bad one costs only itself.

    Each batch is shown to `foresee` before the one ahead of it is run.
    """
    remaining = iter(requests)
    foresee(batch := list(islice(remaining, BATCH)))
    while batch:
        foresee(following := list(islice(remaining, BATCH)))
        try:
            yield from stage(batch)
        except KvqaError as error:
            if len(batch) == 1:
                yield error
            else:
                yield from (result for request in batch for result in _in_batches(stage, [request]))
        batch = following
