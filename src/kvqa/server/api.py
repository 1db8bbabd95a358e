"""The routes under /v1."""

from collections.abc import Callable, Coroutine
from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import APIRouter, Depends, File, Form, Query, Request, Response, UploadFile
from fastapi.routing import APIRoute
from fastapi.security import HTTPBearer
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from kvqa.answerer import MAX_QUESTION_LENGTH
from kvqa.errors import InputError
from kvqa.perception.photos import load_photo
from kvqa.rendering.answer import Answer
from kvqa.rendering.drawing import render_answer
from kvqa.server.desk import Desk
from kvqa.server.guards import Json
from kvqa.server.menu import Menu
from kvqa.server.uploads import MAX_TABLE_BYTES, TABLE_TYPES, Table, file_name

_MOST_FIELDS = 128
_CLIENT_LEFT = 499


@dataclass
class Refusal:
    error: str


@dataclass
class Offer:
    offered: list[str]
    default: list[str]


@dataclass
class Options:
    knowledge: Offer
    reasoner: Offer
    table_types: list[str]


def _refusals(causes: dict[int, str]) -> dict[int | str, dict[str, Any]]:
    return {status: {"model": Refusal, "description": cause} for status, cause in causes.items()}


_AT_THE_GATE = {401: "The token is missing or wrong", 403: "From another site's page, or for another host"}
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


def api(desk: Desk, menu: Menu) -> APIRouter:
    # The gate checks the token; this only describes it.
    described = Depends(HTTPBearer(auto_error=False, description="Needed where the server was started with a token"))
    router = APIRouter(prefix="/v1", route_class=_BoundedForm, dependencies=[described])

    @router.get("/options", responses=_refusals(_AT_THE_GATE))
    async def options() -> Options:
        """The knowledge and the reasoners that a question may name."""
        offers = (Offer(list(choice.offered), list(choice.default)) for choice in (menu.knowledge, menu.reasoner))
        return Options(next(offers), next(offers), list(TABLE_TYPES))

    @router.post("/ask", response_model=Answer, responses=_refusals(_AT_THE_GATE | _OF_A_QUESTION))
    async def ask(
        request: Request,
        image: Annotated[UploadFile, File(description="The photo itself, never a path or a URL")],
        question: Annotated[str, Form(min_length=1, max_length=MAX_QUESTION_LENGTH)],
        choices: Annotated[list[str], Form(default_factory=list, description="Answers to choose from, one a field")],
        knowledge: Annotated[list[str], Form(default_factory=list, description="Names from /v1/options, one a field")],
        reasoner: Annotated[str, Form(description="A name from /v1/options")] = "",
        table: Annotated[UploadFile | None, File(description="Your own facts, used with the knowledge named")] = None,
        html: Annotated[bool, Query(description="Add `html`, a drawing of the answer")] = False,
    ) -> Response:
        """Answer a question about a photo. With neither `knowledge` nor `table`, the server's own knowledge is used."""
        upload = table if table and (table.filename or table.size) else None
        labels = tuple(filter(None, knowledge)) or (() if upload else menu.knowledge.default)
        sources = menu.knowledge.sources(labels, "knowledge")
        (method,) = menu.reasoner.sources([reasoner] if reasoner else menu.reasoner.default, "reasoner")
        usual = (labels, reasoner or menu.reasoner.default[0]) == (menu.knowledge.default, menu.reasoner.default[0])

        def work() -> Json:
            photo = load_photo(image.file.read(), file_name(image.filename, "the photo"))
            own = Table(file_name(upload.filename, "table"), upload.file.read(MAX_TABLE_BYTES + 1)) if upload else None
            answerer = desk.default if usual and not own else desk.answerer(sources, method, own)
            answer = answerer.ask(photo, question, tuple(filter(None, choices)))
            return Json(answer.to_dict() | ({"html": render_answer(answer)} if html else {}))

        return await desk.run(work, request.is_disconnected) or Response(status_code=_CLIENT_LEFT)

    return router
