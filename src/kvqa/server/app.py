"""The ASGI application."""

from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path
from typing import Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse
from starlette.exceptions import HTTPException

from kvqa.answerer import Answerer
from kvqa.errors import InputError, KvqaError
from kvqa.rendering import drawing
from kvqa.server.api import api
from kvqa.server.guards import AccessControl, Admission, Json, refusal
from kvqa.server.offers import Offers
from kvqa.server.worker import Worker

_STATIC = Path(__file__).parent / "static"
# The types are stated, because Windows takes them from its registry, where .js is often text/plain.
_ASSETS = {
    "page.js": (_STATIC, "text/javascript"),
    "page.css": (_STATIC, "text/css"),
    "icon.svg": (_STATIC, "image/svg+xml"),
    "palette.css": (Path(drawing.__file__).parent / "templates", "text/css"),
}


def create_app(
    make_answerer: Callable[[], Answerer] = Answerer,
    offers: Offers | None = None,
    *,
    token: str | None = None,
    queue: int = 16,
) -> FastAPI:
    """Load the models and build the application. The defaults of `offers` must be those of `make_answerer`."""
    worker = Worker(make_answerer, queue)
    # FastAPI's own documentation pages load their scripts from a CDN.
    app = FastAPI(title="kvqa", version=version("kvqa"), docs_url=None, redoc_url=None, redirect_slashes=False)
    app.add_middleware(Admission, worker=worker)
    app.add_middleware(AccessControl, token=token)
    for kind in (HTTPException, RequestValidationError, KvqaError, Exception):
        app.add_exception_handler(kind, _explain)
    app.include_router(api(worker, offers or Offers.of()))

    @app.get("/healthz")
    async def health() -> dict[str, str | int]:
        """Answers at once, also while the models are busy. `queued` counts the question in hand too."""
        return {"status": "ok", "queued": worker.queued}

    @app.get("/", include_in_schema=False)
    async def page() -> FileResponse:
        return FileResponse(_STATIC / "page.html", media_type="text/html")

    @app.get("/static/{name}", include_in_schema=False)
    async def asset(name: str) -> FileResponse:
        if name not in _ASSETS:
            raise HTTPException(404)
        folder, media_type = _ASSETS[name]
        return FileResponse(folder / name, media_type=media_type)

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
