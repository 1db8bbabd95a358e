"""The routes under /v1."""

from collections.abc import Callable, Coroutine
from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import APIRouter, Depends, File, Form, Query, Request, Response, UploadFile
from fastapi.routing import APIRoute
from fastapi.security import HTTPBearer
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from kvqa.errors import InputError
from kvqa.perception.photos import load_photo
from kvqa.rendering.answer import Answer
from kvqa.rendering.drawing import render_answer
from kvqa.request import MAX_QUESTION_LENGTH
from kvqa.server.guards import Json
from kvqa.server.offers import Offers
from kvqa.server.uploads import MAX_TABLE_BYTES, TABLE_TYPES, UploadedTable, file_name
from kvqa.server.worker import Worker

# Room for every choice and some hundred names of knowledge.
_MOST_FIELDS = 128
# nginx's status for a client that closed its connection. Only the log sees it.
_CLIENT_LEFT = 499
_ABOUT = "The name or code of the thing that is meant, whatever the photo shows"


@dataclass
class Refusal:
    error: str


@dataclass
class Names:
    offered: list[str]
    default: list[str]


@dataclass
class Options:
    knowledge: Names
    reasoner: Names
    table_types: list[str]


def _refusals(causes: dict[int, str]) -> dict[int | str, dict[str, Any]]:
    return {status: {"model": Refusal, "description": cause} for status, cause in causes.items()}


_OF_ACCESS = {401: "The token is missing or wrong", 403: "From another site's page, or for another host"}
_OF_A_QUESTION = {
    400: "The form is malformed",
    408: "The upload was too slow",
    413: "The upload is too large",
    422: "The photo, question, table or choice cannot be used",
    429: "The queue is full; see Retry-After",
    503: "A model cannot be loaded or reached; see Retry-After",
}


class _BoundedForm(APIRoute):
    """Parses the form before FastAPI does, with limits that stop an overlong field as it arrives."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def bounded(request: Request) -> Response:
            try:
                form = await request.form(max_files=2, max_fields=_MOST_FIELDS, max_part_size=4 * MAX_QUESTION_LENGTH)
            except ClientDisconnect:
                return Response(status_code=_CLIENT_LEFT)
            except HTTPException as error:
                if "maximum size" in error.detail:
                    cause = f"a text field is past the limit of {MAX_QUESTION_LENGTH:,} characters"
                    raise InputError(f"{cause}; a photo or a table must be sent as a file") from error
                raise
            try:
                return await handle(request)
            finally:
                await form.close()

        return bounded


def api(worker: Worker, offers: Offers) -> APIRouter:
    # `AccessControl` checks the token; this only describes it.
    described = Depends(HTTPBearer(auto_error=False, description="Needed where the server was started with a token"))
    router = APIRouter(prefix="/v1", route_class=_BoundedForm, dependencies=[described])

    @router.get("/options", responses=_refusals(_OF_ACCESS))
    async def options() -> Options:
        """The knowledge and the reasoners that a question may name."""
        knowledge, reasoner = (
            Names(list(one.offered), list(one.default)) for one in (offers.knowledge, offers.reasoner)
        )
        return Options(knowledge, reasoner, list(TABLE_TYPES))

    @router.post("/ask", response_model=Answer, responses=_refusals(_OF_ACCESS | _OF_A_QUESTION))
    async def ask(
        request: Request,
        image: Annotated[UploadFile, File(description="The photo itself, never a path or a URL")],
        question: Annotated[str, Form(min_length=1, max_length=MAX_QUESTION_LENGTH)],
        choices: Annotated[list[str], Form(default_factory=list, description="Answers to choose from, one a field")],
        knowledge: Annotated[list[str], Form(default_factory=list, description="Names from /v1/options, one a field")],
        about: Annotated[str, Form(max_length=MAX_QUESTION_LENGTH, description=_ABOUT)] = "",
        reasoner: Annotated[str, Form(description="A name from /v1/options")] = "",
        table: Annotated[UploadFile | None, File(description="Your own facts, used with the knowledge named")] = None,
        html: Annotated[bool, Query(description="Add `html`, a drawing of the answer")] = False,
    ) -> Response:
        """Answer a question about a photo. With neither `knowledge` nor `table`, the server's own knowledge is used."""
        upload = table if table and (table.filename or table.size) else None
        labels = tuple(filter(None, knowledge)) or (() if upload else offers.knowledge.default)
        sources = offers.knowledge.sources(labels, "knowledge")
        (method,) = offers.reasoner.sources([reasoner] if reasoner else offers.reasoner.default, "reasoner")
        usual = (labels, reasoner or offers.reasoner.default[0]) == (
            offers.knowledge.default,
            offers.reasoner.default[0],
        )

        def work() -> Json:
            photo = load_photo(image.file.read(), file_name(image.filename, "the photo"))
            own = (
                UploadedTable(file_name(upload.filename, "table"), upload.file.read(MAX_TABLE_BYTES + 1))
                if upload
                else None
            )
            answerer = worker.default if usual and not own else worker.answerer(sources, method, own)
            answer = answerer.ask(photo, question, tuple(filter(None, choices)), about.strip() or None)
            return Json(answer.to_dict() | ({"html": render_answer(answer)} if html else {}))

        return await worker.run(work, request.is_disconnected) or Response(status_code=_CLIENT_LEFT)

    return router
