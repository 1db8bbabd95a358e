"""The ASGI application."""

from collections.abc import Callable, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, HTMLResponse
from starlette.exceptions import HTTPException

from kvqa.answerer import Answerer
from kvqa.errors import InputError, KvqaError
from kvqa.home import DATA
from kvqa.knowledge.storage.store import STARTER
from kvqa.reasoning.registry import REASONERS
from kvqa.rendering import drawing
from kvqa.server.guards import AccessControl, Admission, Json, refusal
from kvqa.server.library import Library, Opened, Selection
from kvqa.server.offers import Offer
from kvqa.server.reference import reference_page
from kvqa.server.routes.asking import asking
from kvqa.server.routes.choosing import choosing
from kvqa.server.routes.stores import stores
from kvqa.server.uploads import UploadGone
from kvqa.server.worker import Worker

_STATIC = Path(__file__).parent / "static"
_PALETTE = Path(drawing.__file__).parent / "templates" / "palette.css"
# The types are stated, because Windows takes them from its registry, where .js is often text/plain.
_TYPES = {
    ".js": "text/javascript",
    ".css": "text/css",
    ".svg": "image/svg+xml",
    ".jpg": "image/jpeg",
    ".csv": "text/csv",
}


def create_app(
    make_answerer: Callable[[], Answerer] = Answerer,
    knowledge: Sequence[str] = (STARTER,),
    reasoner: str = "mail",
    *,
    token: str | None = None,
    queue: int = 16,
) -> FastAPI:
    """Load the models and build the application. `knowledge` and `reasoner` are those of `make_answerer`."""
    library, reasoners = Library(knowledge, shared=bool(token)), Offer.of([reasoner], [*REASONERS, "none"])
    # Files and photos are read beside the models' thread, so that adding one does not wait for questions.
    answering, reading = Worker("answering", queue), Worker("reading", queue)
    first = answering.prepare(make_answerer)

    def answerer(opened: Opened, label: str) -> Answerer:
        if label not in opened.answerers:
            other = None if label in reasoners.default else reasoners.offered[label]
            opened.answerers[label] = first.using(knowledge=opened.knowledge, reasoner=other)
        return opened.answerers[label]

    answering.prepare(lambda: answerer(library.open(Selection()), reasoners.default[0]).warm_up())

    # FastAPI's own documentation pages load their scripts from a CDN.
    app = FastAPI(title="kvqa", version=version("kvqa"), docs_url=None, redoc_url=None, redirect_slashes=False)
    app.add_middleware(Admission, worker_for=lambda path: answering if path == "/v1/ask" else reading)
    app.add_middleware(AccessControl, token=token)
    for kind in (HTTPException, RequestValidationError, KvqaError, Exception):
        app.add_exception_handler(kind, _explain)
    app.include_router(asking(library, reasoners, answerer, answering, reading))
    app.include_router(choosing(library, reasoners, reading))
    app.include_router(stores(library, reading))

    @app.get("/healthz")
    async def health() -> dict[str, str | int]:
        """Answers at once, also while the models are busy. `queued` counts the question in hand too."""
        return {"status": "ok", "queued": answering.queued}

    _add_pages(app)
    return app


def _add_pages(app: FastAPI) -> None:
    files = [*_STATIC.iterdir(), *(DATA / "samples").iterdir(), _PALETTE]
    assets = {path.name: path for path in files if path.suffix in _TYPES}

    @app.get("/", include_in_schema=False)
    async def page() -> FileResponse:
        return FileResponse(_STATIC / "page.html", media_type="text/html")

    @app.get("/api", include_in_schema=False)
    def reference(request: Request) -> HTMLResponse:
        return HTMLResponse(reference_page(app.openapi(), str(request.base_url)))

    @app.get("/static/{name}", include_in_schema=False)
    async def asset(name: str) -> FileResponse:
        if name not in assets:
            raise HTTPException(404)
        return FileResponse(assets[name], media_type=_TYPES[assets[name].suffix])


async def _explain(request: Request, error: Exception) -> Json:
    """Every failure as `{"error": one line}`."""
    match error:
        case HTTPException():
            return refusal(error)
        case RequestValidationError():
            return refusal(HTTPException(422, _first_problem(error.errors()[0])))
        case InputError():
            return refusal(HTTPException(410 if isinstance(error, UploadGone) else 422, str(error)))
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
