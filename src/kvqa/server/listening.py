"""Putting the application on an address."""

import gc
import logging
import secrets
import socket
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress

import uvicorn

from kvqa.answerer import Answerer
from kvqa.errors import InputError
from kvqa.server.app import create_app
from kvqa.server.guards import is_loopback

log = logging.getLogger(__name__)


def serve(
    make_answerer: Callable[[], Answerer],
    knowledge: Sequence[str] = ("starter",),
    reasoner: str = "mail",
    *,
    host: str = "127.0.0.1",
    port: int = 8000,
    token: str | None = None,
    queue: int = 16,
) -> None:
    """Serve until interrupted. `knowledge` and `reasoner` are those of `make_answerer`."""
    if token and not (token.isascii() and token.isprintable() and " " not in token):
        raise InputError("the token may hold only ASCII letters, digits and punctuation")
    with bind(host, port) as listener:
        address, port = listener.getsockname()[:2]
        made_up = None if token else token_for(address)
        token = token or made_up
        log.info("Loading the models")
        app = create_app(make_answerer, knowledge, reasoner, token=token, queue=queue)
        name = socket.gethostname() if address in ("0.0.0.0", "::") else f"[{address}]" if ":" in address else address
        listener.listen()
        link = f"http://{name}:{port}/" + (f"#token={made_up}" if made_up else "")
        # Python shows a warning even where logging is not set up, and without its token the server is of no use.
        log.log(logging.WARNING if made_up else logging.INFO, f"Serving on {link}")
        # The event loop waits this long for the interpreter after each system call while the models' thread runs.
        sys.setswitchinterval(0.0005)
        # A full collection would walk all of PyTorch's objects, and hold the interpreter for a fifth of a second.
        gc.freeze()
        config = uvicorn.Config(app, log_level="warning", proxy_headers=False, ws="none", timeout_graceful_shutdown=10)
        with suppress(KeyboardInterrupt):
            uvicorn.Server(config).run([listener])


def token_for(address: str) -> str | None:
    """A fresh token, unless only this machine can reach the address."""
    return None if is_loopback(address) else secrets.token_urlsafe(24)


def bind(host: str, port: int) -> socket.socket:
    """Claim the port before the models load, so that a mistake shows at once."""
    listener = None
    try:
        family, kind, protocol, _, address = min(socket.getaddrinfo(host, port, type=socket.SOCK_STREAM))
        listener = socket.socket(family, kind, protocol)
        if sys.platform != "win32":
            listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        listener.bind(address)
    except (OSError, UnicodeError) as error:
        if listener:
            listener.close()
        raise InputError(f"cannot listen on {host}:{port}: {getattr(error, 'strerror', None) or error}") from error
    return listener
