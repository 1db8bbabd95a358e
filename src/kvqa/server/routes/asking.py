"""Asking a question, and waiting for its answer."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from typing import Annotated

from fastapi import APIRouter, File, Form, Query, Request, Response, UploadFile
from pydantic import ConfigDict
from pydantic.json_schema import SkipJsonSchema
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException

from kvqa.answerer import Answerer
from kvqa.decision.decision import Decision
from kvqa.perception.photos import load_photo
from kvqa.rendering.drawing import render_answer
from kvqa.request import MAX_QUESTION_LENGTH
from kvqa.server.guards import Json
from kvqa.server.library import Library, Opened, Selection
from kvqa.server.offers import Offer
from kvqa.server.routes.forms import LABELS, OF_A_FORM, UPLOADS, Image, new_router, refusals
from kvqa.server.things import Card, cards_of
from kvqa.server.uploads import file_name
from kvqa.server.worker import Worker

_ABOUT = "The name, code or origin of the thing that is meant, whatever the photo shows"
_TICKET = "Any text that no one else can guess, by which /v1/queue finds this question"


@dataclass(frozen=True)
class Reply(Decision):
    """An answer with the facts behind it. `answer` is null, with a `reason`, when the question is declined."""

    __pydantic_config__ = ConfigDict(use_attribute_docstrings=True)

    considered: SkipJsonSchema[tuple[str, ...]] = ()
    html: str = ""
    """A drawing of the answer. Only with `?html=true`."""
    cards: list[Card] = field(default_factory=list)
    """The `things`, with their reference photos. Only with `?html=true`."""


@dataclass
class Place:
    ahead: int
    """How many questions come first. 0 while it is being answered."""


def asking(
    library: Library, reasoners: Offer, answerer: Callable[[Opened, str], Answerer], answering: Worker, reading: Worker
) -> APIRouter:
    """`answerer` takes a reasoner's label, and is called on the thread of `answering`."""
    router = new_router()

    @router.post("/ask", response_model=Reply, responses=refusals(*OF_A_FORM, 410, 503))
    async def ask(
        request: Request,
        image: Image,
        question: Annotated[str, Form(min_length=1, max_length=MAX_QUESTION_LENGTH)],
        choices: Annotated[list[str], Form(default_factory=list, description="Answers to choose from, one a field")],
        knowledge: Annotated[list[str], Form(default_factory=list, description=LABELS)],
        upload: Annotated[list[str], Form(default_factory=list, description=UPLOADS)],
        table: Annotated[list[UploadFile], File(default_factory=list, description="Your own files, one a field")],
        about: Annotated[str, Form(max_length=MAX_QUESTION_LENGTH, description=_ABOUT)] = "",
        reasoner: Annotated[str, Form(description="A name from /v1/options")] = "",
        html: Annotated[bool, Query(description="Add `html` and `cards` to the reply")] = False,
        ticket: Annotated[str, Query(description=_TICKET)] = "",
    ) -> Response:
        """Answer a question about a photo.

        With no `knowledge`, `upload` or `table`, the server's own knowledge is used.
        """
        reasoner = reasoner or reasoners.default[0]
        reasoners.source(reasoner, "reasoner")
        if files := [file for file in table if file.filename or file.size]:
            upload += await reading.run(lambda: [library.uploads.add(f.filename, f.file) for f in files], request)
        opened = await run_in_threadpool(library.open, Selection.of(knowledge, upload))

        def work() -> Json:
            photo = load_photo(image.file.read(), file_name(image.filename, "the photo"))
            listed = tuple(filter(None, choices))
            answer = answerer(opened, reasoner).ask(photo, question, listed, about.strip() or None)
            if not html:
                return Json(answer.to_dict())
            cards = list(map(asdict, cards_of(opened, answer.things)))
            return Json(answer.to_dict() | {"html": render_answer(answer, opened.knowledge.catalogue), "cards": cards})

        return await answering.run(work, request, ticket)

    @router.get("/queue", responses=refusals(404, 422))
    async def queue(ticket: Annotated[str, Query(min_length=1, description="As given to /v1/ask")]) -> Place:
        """Where a question stands in the queue. To cancel it, close its connection."""
        if (ahead := answering.ahead_of(ticket)) is None:
            raise HTTPException(404, "no question with this ticket is in the queue")
        return Place(ahead)

    return router
