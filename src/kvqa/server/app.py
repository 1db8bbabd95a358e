"""The ASGI application."""

from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path
from typing import Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException

from kvqa.answerer import Answerer
from kvqa.errors import InputError, KvqaError
from kvqa.rendering import drawing
from kvqa.server.api import api
from kvqa.server.desk import Desk
from kvqa.server.guards import Admission, Gate, Json, refusal
from kvqa.server.menu import Menu

_STATIC = Path(__file__).parent / "static"
_PALETTE = Path(drawing.__file__).parent / "templates" / "palette.css"


def create_app(
    make_answerer: Callable[[], Answerer] = Answerer,
    menu: Menu | None = None,
    *,
    token: str | None = None,
    queue: int = 16,
) -> FastAPI:
    """Load the models and build the application. `menu`'s defaults must be those of `make_answerer`."""
    desk = Desk(make_answerer, queue)
    # FastAPI's own documentation pages load their scripts from a CDN.
    app = FastAPI(title="kvqa", version=version("kvqa"), docs_url=None, redoc_url=None, redirect_slashes=False)
    app.add_middleware(Admission, desk=desk)
    app.add_middleware(Gate, token=token)
    for kind in (HTTPException, RequestValidationError, KvqaError, Exception):
        app.add_exception_handler(kind, _explain)
    app.include_router(api(desk, menu or Menu.of()))

    @app.get("/healthz")
    async def health() -> dict[str, str | int]:
        """Answers at once, also while the models are busy. `queued` counts the question in hand too."""
        return {"status": "ok", "queued": desk.taken}

    @app.get("/", include_in_schema=False)
    async def page() -> FileResponse:
        return FileResponse(_STATIC / "page.html")

    @app.get("/static/palette.css", include_in_schema=False)
    async def palette() -> FileResponse:
        return FileResponse(_PALETTE)

    app.mount("/static", StaticFiles(directory=_STATIC))
    return app


async def _explain(request: Request, error: Exception) -> Json:
    """Every failure as `{"error": one line}`."""
    match error:
        case HTTPException():
            return refusal(error)
        case RequestValidationError():
            return refusal(HTTPException(422, _first_problem(error.errors()[0])))
        case InputError():
            return refusal(HTTPException(422, str(error)))
        case KvqaError():
            return refusal(HTTPException(503, str(error), {"Retry-After": "30"}))
    return refusal(HTTPException(500, "the server failed; its log has the cause"))


def _first_problem(problem: dict[str, Any]) -> str:
    field = problem["loc"][:2][-1]
    if problem["type"] == "string_too_long":
        return f"{field}: past the limit of {problem['ctx']['max_length']:,} characters"
    if field in ("image", "table"):
        return f"{field}: send the file itself in a multipart form; a path or a URL is never opened"
    return f"{field}: {problem['msg'].lower()}"
