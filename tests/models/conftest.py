import threading
from http.server import ThreadingHTTPServer

import pytest

from kvqa.models import endpoint

from .scripted import KEY, Scripted


@pytest.fixture
def scripted(monkeypatch):
    """Start a server that gives these replies in turn, and the last one from then on. A function gets the request."""
    monkeypatch.setattr(endpoint, "FIRST_PAUSE", 0.001)
    monkeypatch.setenv("KVQA_API_KEY", KEY)
    servers = []

    def start(*script):
        server = ThreadingHTTPServer(("127.0.0.1", 0), Scripted)
        server.script, server.seen, server.models, server.listings = script, [], [{"id": "m"}], 0
        server.root = f"http://127.0.0.1:{server.server_port}"
        server.url = f"{server.root}/v1#m"
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        servers.append(server)
        return server

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()


@pytest.fixture
def bare_home(tmp_path, monkeypatch):
    """A home without the converted models that other tests share."""
    monkeypatch.setenv("KVQA_HOME", str(tmp_path / "home"))
    return tmp_path / "home"
