import gzip
import hashlib
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from click.testing import CliRunner

from kvqa.cli.knowledge import knowledge
from kvqa.knowledge.base import Knowledge
from kvqa.knowledge.storage.store import Store

DUMP = gzip.compress(b'/a/[/r/IsA/,/c/en/kite/,/c/en/toy/]\t/r/IsA\t/c/en/kite\t/c/en/toy\t{"weight": 2.0}\n')
SHA256 = hashlib.sha256(DUMP).hexdigest()


class Mirror(BaseHTTPRequestHandler):
    def do_GET(self):
        start = int(self.headers.get("Range", "0").strip("bytes=-"))
        self.server.starts.append(start)
        self.send_response(404 if self.path == "/missing" else 206 if start else 200)
        self.send_header("Content-Length", str(len(DUMP) - start))
        self.end_headers()
        self.wfile.write(DUMP[start : 30 if self.path == "/broken" else None])

    def log_message(self, *arguments):
        pass


@pytest.fixture
def mirror(home):
    with HTTPServer(("127.0.0.1", 0), Mirror) as server:
        server.starts = []
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


def add(mirror, path, *options):
    url = f"http://127.0.0.1:{mirror.server_port}{path}"
    return CliRunner().invoke(knowledge, ["add", "conceptnet", "--url", url, *options])


def test_a_broken_download_is_resumed_verified_and_imported(mirror, home, triples):
    assert "the download failed" in str(add(mirror, "/broken", "--sha256", SHA256).exception)
    assert add(mirror, "/dump", "--sha256", SHA256).exit_code == 0
    assert mirror.starts == [0, 30]
    assert triples(Knowledge.open(["conceptnet"]).commonsense) == {("kite", "IsA", "toy"): "conceptnet"}
    assert not list(home.rglob("*.gz"))


@pytest.mark.parametrize(("path", "cause"), [("/dump", "SHA-256"), ("/missing", "HTTP 404")])
def test_anything_but_the_official_dump_is_refused(mirror, home, path, cause):
    assert cause in str(add(mirror, path).exception)
    assert Store.names() == [] and not list(home.rglob("*.gz"))
