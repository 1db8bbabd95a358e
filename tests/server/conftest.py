import shutil
import threading
from contextlib import ExitStack, contextmanager

import httpx
import pytest
import uvicorn

from kvqa.server.app import create_app
from kvqa.server.listening import bind

from .answerers import Reader


@contextmanager
def _running(app, port):
    server = uvicorn.Server(uvicorn.Config(app, log_level="critical", timeout_graceful_shutdown=2))
    with bind("127.0.0.1", port) as listener:
        listener.listen()
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()

        def stop():
            server.should_exit = True
            thread.join()

        try:
            with httpx.Client(base_url=url, timeout=300, trust_env=False, verify=False) as client:
                client.stop_server = stop
                yield client
        finally:
            stop()


@pytest.fixture(scope="session")
def served_home(tmp_path_factory, session_home):
    """One home for all these tests, so that the built-in facts are indexed once."""
    folder = tmp_path_factory.mktemp("served")
    (folder / "models").symlink_to(session_home / "models")
    return folder


@pytest.fixture
def serve(served_home, monkeypatch):
    """Start a real server on loopback with `create_app`'s arguments, and return a client of it. No store exists."""
    monkeypatch.setenv("KVQA_HOME", str(served_home))
    shutil.rmtree(served_home / "knowledge", ignore_errors=True)
    with ExitStack() as stack:

        def serve(make=Reader, *rest, port=0, **options):
            return stack.enter_context(_running(create_app(make, *rest, **options), port))

        yield serve


@pytest.fixture
def reader():
    """An answerer that a test can hold up."""
    reader = Reader()
    yield reader
    reader.go.set()


@pytest.fixture
def photo(cases):
    return cases / "photos" / "reference.png"


@pytest.fixture
def ask(photo):
    def ask(client, question="What?", files=(), headers=None, params=None, **fields):
        files = {"image": (photo.name, photo.read_bytes())} | dict(files)
        return client.post(
            "/v1/ask", data={"question": question, **fields}, files=files, headers=headers, params=params
        )

    return ask
