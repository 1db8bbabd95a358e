"""What a request must pass before its body is read: who sends it, whether there is room, and how large it is."""

import asyncio
import ipaddress
import json
import re
import secrets
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from kvqa.perception.photos import MAX_BYTES
from kvqa.server.worker import Worker

MAX_BODY_BYTES = MAX_BYTES + 65_536
"""The largest photo, and room for the text fields."""
UPLOAD_SECONDS = 120.0

_SECURITY_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' blob: data:; "
        "connect-src 'self'; form-action 'none'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}
_OPEN_PATHS = ("/", "/api", "/healthz", "/openapi.json")
_HOST = re.compile(r"(?:\[([0-9a-f:.]+)\]|([a-z0-9.-]+))(?::\d+)?")


class Json(JSONResponse):
    def render(self, content: Any) -> bytes:
        """In ASCII, which can carry whatever a user's text holds."""
        return json.dumps(content).encode()


def refusal(error: HTTPException) -> Json:
    return Json({"error": " ".join(error.detail.splitlines())}, error.status_code, error.headers)


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def may_change_stores(request: Request) -> bool:
    """A `Host` header is not enough for this, since the application may be put on any address by another program."""
    return request.state.has_token or bool(request.client and is_loopback(request.client.host))


class AccessControl:
    """With a token, the API needs it. Without one, only this machine's programs and the server's own page get in."""

    def __init__(self, app: ASGIApp, token: str | None) -> None:
        self._app = app
        self._token = token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def secured(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_SECURITY_HEADERS)
            await send(message)

        scope.setdefault("state", {})["has_token"] = bool(self._token)
        objection = self._objection(scope) if scope["type"] == "http" else None
        await (refusal(objection) if objection else self._app)(scope, receive, secured)

    def _objection(self, scope: Scope) -> HTTPException | None:
        headers = Headers(scope=scope)
        if self._token:
            # The page's own files hold no data, and a browser cannot send a token when it opens them.
            if scope["path"] in _OPEN_PATHS or scope["path"].startswith("/static/"):
                return None
            scheme, _, given = headers.get("authorization", "").partition(" ")
            if scheme.lower() == "bearer" and secrets.compare_digest(given.strip().encode(), self._token.encode()):
                return None
            cause = "this server needs its token, as `Authorization: Bearer TOKEN`"
            return HTTPException(401, cause, {"WWW-Authenticate": "Bearer"})
        host = headers.get("host", "").lower()
        # Another site can point its own name at 127.0.0.1; its requests then carry that name.
        if not ((name := _HOST.fullmatch(host)) and is_loopback(name[1] or name[2])):
            return HTTPException(403, "without a token, this server answers only as localhost or a loopback address")
        if headers.get("origin", f"http://{host}").lower() != f"http://{host}":
            return HTTPException(403, "requests from other sites' pages are refused")
        return None


class Admission:
    """Holds a place in its path's queue for each POST, and ends an upload that is too large or too slow."""

    def __init__(self, app: ASGIApp, worker_for: Callable[[str], Worker]) -> None:
        self._app = app
        self._worker_for = worker_for

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope.get("method") != "POST":
            return await self._app(scope, receive, send)
        headers = Headers(scope=scope)
        if int(headers.get("content-length", 0)) > MAX_BODY_BYTES:
            return await refusal(_too_large())(scope, receive, send)
        receive, worker = _limited(receive), self._worker_for(scope["path"])
        if worker.queued < worker.capacity:
            with worker.place():
                return await self._app(scope, receive, send)
        # A client that is still sending would see a broken connection instead of the refusal.
        if "expect" not in headers:
            with suppress(HTTPException):
                while (await receive()).get("more_body"):
                    pass
        busy = HTTPException(429, "the queue is full; try again shortly", {"Retry-After": str(worker.retry_after)})
        return await refusal(busy)(scope, receive, send)


def _too_large() -> HTTPException:
    return HTTPException(413, f"the upload is past the limit of {MAX_BYTES // 10**6} MB")


def _limited(receive: Receive) -> Receive:
    deadline: float | None = asyncio.get_running_loop().time() + UPLOAD_SECONDS
    size = 0

    async def limited() -> Message:
        nonlocal deadline, size
        try:
            async with asyncio.timeout_at(deadline):
                message = await receive()
        except TimeoutError:
            raise HTTPException(408, f"the upload took over {UPLOAD_SECONDS:g} s", {"Connection": "close"}) from None
        size += len(message.get("body", b""))
        if size > MAX_BODY_BYTES:
            raise _too_large()
        if not message.get("more_body"):
            deadline = None
        return message

    return limited
