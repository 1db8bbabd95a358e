import threading
from contextlib import ExitStack, contextmanager

import httpx
import pytest
import uvicorn

from kvqa.server.app import create_app
from kvqa.server.listening import bind

from ..stand_ins import StandIn


@contextmanager
def _running(app):
    server = uvicorn.Server(uvicorn.Config(app, log_level="critical", timeout_graceful_shutdown=2))
    with bind("127.0.0.1", 0) as listener:
        listener.listen()
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            with httpx.Client(base_url=url, timeout=300, trust_env=False) as client:
                yield client
        finally:
            server.should_exit = True
            thread.join()


@pytest.fixture
def serve():
    """Start a real server on loopback with `create_app`'s arguments, and return a client of it."""
    with ExitStack() as stack:
        yield lambda make=StandIn, *rest, **options: stack.enter_context(_running(create_app(make, *rest, **options)))


@pytest.fixture
def photo(cases):
    return cases / "photos" / "reference.png"


@pytest.fixture
def ask(photo):
    def ask(client, question="What?", files=(), headers=None, **fields):
        files = {"image": (photo.name, photo.read_bytes())} | dict(files)
        return client.post("/v1/ask", data={"question": question, **fields}, files=files, headers=headers)

    return ask
