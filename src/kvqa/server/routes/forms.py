"""What the routes share: the limits of a form, the fields that recur, and the ways to fail."""

from collections.abc import Callable, Coroutine
from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import APIRouter, Depends, File, Request, Response, UploadFile
from fastapi.routing import APIRoute
from fastapi.security import HTTPBearer
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from kvqa.errors import InputError
from kvqa.request import MAX_QUESTION_LENGTH

# Room for every choice and some hundred names of knowledge.
_MOST_FIELDS = 128
# The photo, and more tables than anyone attaches to one question.
_MOST_FILES = 16
# nginx's status for a client that closed its connection. Only the log sees it.
_CLIENT_LEFT = 499

CAUSES = {
    400: "The form is malformed",
    401: "The token is missing or wrong",
    403: "From another site's page or for another host; or a change to a store from another machine, without a token",
    404: "No such question is in the queue, or no such address",
    408: "The upload was too slow",
    410: "The server no longer holds an upload; send its file again",
    413: "The upload is too large",
    422: "The photo, the question, a file or a name cannot be used",
    429: "The queue is full; see Retry-After",
    503: "A model cannot be loaded or reached; see Retry-After",
}
OF_A_FORM = 400, 408, 413, 422, 429
LABELS = "Names from /v1/options, one a field"
UPLOADS = "Ids from /v1/uploads, one a field"

Image = Annotated[UploadFile, File(description="The photo itself, never a path or a URL")]


@dataclass
class Refusal:
    error: str
    """One line."""


def refusals(*statuses: int) -> dict[int | str, dict[str, Any]]:
    return {status: {"model": Refusal, "description": CAUSES[status]} for status in statuses}


def new_router() -> APIRouter:
    # `AccessControl` checks the token; this only describes it.
    token = Depends(HTTPBearer(auto_error=False, description="Needed where the server was started with a token"))
    return APIRouter(prefix="/v1", route_class=_BoundedForm, dependencies=[token], responses=refusals(401, 403))


class _BoundedForm(APIRoute):
    """Parses the form before FastAPI does, with limits that stop an overlong field as it arrives."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def bounded(request: Request) -> Response:
            try:
                if request.method == "POST":
                    await _parse(request)
                return await handle(request)
            except ClientDisconnect:
                return Response(status_code=_CLIENT_LEFT)
            finally:
                await request.close()

        return bounded


async def _parse(request: Request) -> None:
    try:
        await request.form(max_files=_MOST_FILES, max_fields=_MOST_FIELDS, max_part_size=4 * MAX_QUESTION_LENGTH)
    except HTTPException as error:
        if "maximum size" in error.detail:
            raise InputError(f"a text field is past the limit of {MAX_QUESTION_LENGTH:,} characters") from error
        raise
