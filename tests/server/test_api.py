import io
import json
import mimetypes
import socket
import subprocess
import sys
import tempfile
import time
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest

from kvqa.errors import InputError
from kvqa.server import guards
from kvqa.server.listening import bind, token_for
from kvqa.server.reference import EXAMPLE_REPLY

from ..stand_ins import MAIL
from .answerers import Reader

TABLE = "head,relation,tail\ncat,called,{}\n"
QUESTION_PART = b'--b\r\nContent-Disposition: form-data; name="question"\r\n\r\n'
IMAGE_PART = b'--b\r\nContent-Disposition: form-data; name="image"; filename="a.png"\r\n\r\n'


def start_post(client, header, body=b""):
    """A connection on which a request has begun."""
    connection = socket.create_connection((client.base_url.host, client.base_url.port), timeout=20)
    head = (
        "POST /v1/ask?ticket=mine HTTP/1.1\r\nHost: localhost\r\n"
        f"Content-Type: multipart/form-data; boundary=b\r\n{header}\r\n\r\n"
    )
    connection.sendall(head.encode() + body)
    return connection


def reply_to(connection):
    reply = b""
    with connection:
        while not reply.endswith(b"}") and (piece := connection.recv(9999)):
            reply += piece
    return reply.decode()


def wait_until(condition):
    for _ in range(1000):
        if condition():
            return
        time.sleep(0.01)
    pytest.fail("it never came about")


def wait_for_queue(client, length):
    wait_until(lambda: client.get("/healthz").json()["queued"] == length)


def test_the_reply_is_the_answers_own_json(serve, ask):
    assert ask(serve(), "drawn").json() == json.loads(json.dumps(MAIL.to_dict()))


def test_choices_knowledge_and_reasoner_reach_the_answerer(serve, ask, write, tmp_path):
    tables = [str(write(f"{folder}/shop.csv", TABLE.format(folder))) for folder in "ab"]
    client = serve(Reader, tables, str(tmp_path / "weights"))
    options = client.get("/v1/options")
    assert options.json()["knowledge"]["offered"] == ["shop.csv", "shop.csv (2)", "starter"]
    assert str(tmp_path) not in options.text
    reply = ask(client, choices=["a, b", "c"], knowledge=["shop.csv (2)", "starter"], reasoner="nsm")
    assert reply.json()["answer"] == "256x170 What? nsm shop.csv starter a, b c"
    assert ask(client, "called", knowledge="shop.csv (2)").json()["answer"] == "b"


def test_the_schema_lists_what_the_reply_holds(serve, ask):
    client = serve()
    listed = client.get("/openapi.json").json()["components"]["schemas"]["Reply"]["properties"]
    assert set(ask(client, params={"html": True}).json()) == set(listed)
    assert set(ask(client).json()) == set(listed) - {"html", "cards"} == set(json.loads(EXAMPLE_REPLY.read_bytes()))


def test_about_reaches_the_answerer(serve, ask):
    client = serve()
    assert ask(client, about="LT-0042").json()["answer"] == "256x170 What? mail starter about LT-0042"
    assert ask(client, about=" ").json()["answer"] == "256x170 What? mail starter"
    assert "about: past the limit" in ask(client, about="a" * 2001).json()["error"]


def test_the_pages_files_have_their_types_whatever_the_system_says(serve, monkeypatch):
    mimetypes.init()
    for suffix in (".js", ".css", ".html"):
        monkeypatch.setitem(mimetypes.types_map, suffix, "text/plain")
    assert mimetypes.guess_type("page.js")[0] == "text/plain"
    client = serve()
    types = [client.get(path).headers["Content-Type"] for path in ("/", "/static/page.js", "/static/palette.css")]
    assert [kind.partition(";")[0] for kind in types] == ["text/html", "text/javascript", "text/css"]
    assert client.get("/static/other.js").status_code == 404


def test_no_path_that_a_request_names_is_opened(serve, ask, photo, cases):
    client = serve()
    for reply in (
        ask(client, knowledge=str(cases / "tables" / "reference.csv")),
        ask(client, reasoner=str(cases)),
        ask(client, table=str(cases / "tables" / "reference.csv")),
        client.post("/v1/ask", data={"image": str(photo), "question": "What?"}),
    ):
        assert reply.status_code == 422 and reply.json()["error"]


@pytest.mark.parametrize(
    ("name", "cause"),
    [("truncated.jpg", "cut short"), ("empty.jpg", "empty"), ("121-megapixels.png", "120 megapixels")],
)
def test_a_bad_photo_is_refused_by_name(serve, ask, cases, name, cause):
    reply = ask(serve(), files={"image": (name, (cases / "photos" / f"refuse-{name}").read_bytes())})
    assert reply.status_code == 422
    assert reply.json()["error"].startswith(name) and cause in reply.json()["error"]


def test_a_question_may_have_2000_characters_of_any_width(serve, ask):
    client = serve()
    assert ask(client, "🐈" * 2000).status_code == 200
    assert "2,000 characters" in ask(client, "a" * 2001).json()["error"]


def test_limits_hold_before_the_body_has_arrived(serve):
    client = serve()
    reply = reply_to(start_post(client, "Content-Length: 101000000"))
    assert " 413 " in reply and "100 MB" in reply
    reply = reply_to(start_post(client, "Content-Length: 50000000", QUESTION_PART + b"a" * 9000))
    assert " 422 " in reply and "2,000 characters" in reply


def test_a_body_without_a_length_is_cut_off_at_the_limit(serve, monkeypatch):
    monkeypatch.setattr(guards, "MAX_BODY_BYTES", 1000)
    piece = IMAGE_PART + b"a" * 2000
    assert " 413 " in reply_to(start_post(serve(), "Transfer-Encoding: chunked", b"%x\r\n%b\r\n" % (len(piece), piece)))


def test_a_stalled_upload_gives_up_its_place(serve, ask, monkeypatch):
    client = serve(queue=1)
    with monkeypatch.context() as patch:
        patch.setattr(guards, "UPLOAD_SECONDS", 0.1)
        assert " 408 " in reply_to(start_post(client, "Content-Length: 5000", IMAGE_PART))
    assert ask(client).status_code == 200


def test_a_full_queue_refuses_with_retry_after_and_health_still_answers(serve, ask, reader):
    client = serve(lambda: reader, queue=3)
    reader.go.clear()
    with ThreadPoolExecutor(3) as pool:
        replies = [pool.submit(ask, client, f"Q{number}") for number in range(3)]
        wait_for_queue(client, 3)
        refused = ask(client, files={"image": ("big.png", bytes(5_000_000))}, headers={"Connection": "close"})
        reader.go.set()
    assert refused.status_code == 429 and int(refused.headers["Retry-After"]) >= 1
    assert [reply.result().json()["question"] for reply in replies] == ["Q0", "Q1", "Q2"]
    assert ask(client).status_code == 200


def test_a_waiting_question_knows_its_place_and_gives_it_up_when_its_client_leaves(serve, ask, photo, reader):
    client = serve(lambda: reader)
    reader.go.clear()
    body = QUESTION_PART + b"left\r\n" + IMAGE_PART + photo.read_bytes() + b"\r\n--b--\r\n"
    with ThreadPoolExecutor(1) as pool:
        pool.submit(ask, client, "stays")
        wait_until(lambda: reader.asked)
        with start_post(client, f"Content-Length: {len(body)}", body):
            wait_until(lambda: client.get("/v1/queue?ticket=mine").json() == {"ahead": 1})
        wait_for_queue(client, 1)
        assert client.get("/v1/queue?ticket=mine").status_code == 404
        reader.go.set()
    wait_for_queue(client, 0)
    assert reader.asked == ["stays"]


def test_failures_are_one_line_and_the_server_goes_on(serve, ask):
    client = serve()
    down, crash = ask(client, "down"), ask(client, "crash", headers={"Connection": "close"})
    assert (down.status_code, down.json()) == (503, {"error": "the model server is down"})
    assert "Retry-After" in down.headers
    assert crash.status_code == 500 and "unforeseen" not in crash.text
    assert ask(client).status_code == 200


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "localhost:9", "Origin": "http://localhost:9"}, 200),
        ({"Host": "[::1]:9"}, 200),
        ({"Host": "site.example"}, 403),
        ({"Host": "localhost.site.example", "Origin": "http://localhost.site.example"}, 403),
        ({"Origin": "https://site.example"}, 403),
        ({"Host": "localhost:9", "Origin": "http://localhost:10"}, 403),
        ({"Origin": "null"}, 403),
    ],
)
def test_other_sites_are_refused(serve, ask, headers, status):
    assert ask(serve(), headers=headers).status_code == status


def test_with_a_token_the_api_needs_it(serve, ask):
    client = serve(token="sesame")
    assert ask(client).status_code == client.get("/v1/options").status_code == 401
    assert ask(client, headers={"Authorization": "Bearer sesam"}).status_code == 401
    assert ask(client, headers={"Authorization": "Bearer sesame", "Host": "shop.example"}).status_code == 200
    assert client.get("/healthz").status_code == client.get("/").status_code == 200


def test_any_address_but_loopback_gets_a_token():
    assert [token_for(address) for address in ("127.0.0.1", "::1")] == [None, None]
    tokens = {token_for(address) for address in ("0.0.0.0", "::", "192.0.2.7")}
    assert len(tokens) == 3 and all(len(token) >= 32 for token in tokens)


def test_a_port_in_use_is_named(serve):
    port = serve().base_url.port
    with pytest.raises(InputError, match=f"{port}.*in use"):
        bind("127.0.0.1", port)


def test_an_uploaded_table_stays_that_visitors(serve, ask, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    client = serve()
    for name in ("Tom", "Felix", "Tom"):
        fact, _ = ask(client, "called", files={"table": ("../pets.csv", TABLE.format(name))}).json()["evidence"]
        assert (fact["tail"], fact["origin"]) == (name, "pets.csv:2")
    assert ask(client).json()["evidence"] == []
    assert ask(client, knowledge="pets.csv").status_code == 422
    assert "pets" not in client.get("/v1/options").text
    assert list(tmp_path.iterdir()) == []


def test_a_bad_table_is_refused_by_name_and_row(serve, ask):
    client = serve()
    error = ask(client, files={"table": ("pets.csv", TABLE.format('"Tom'))}).json()["error"]
    assert error.startswith("pets.csv: row 2")
    assert "must end in" in ask(client, files={"table": ("pets.exe", "a")}).json()["error"]
    assert "20 MB" in ask(client, files={"table": ("pets.csv", bytes(20_000_001))}).json()["error"]
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("sheet.xml", bytes(100_000_001))
    for name in ("pets.xlsx", "pets.ods"):
        assert "100 MB unpacked" in ask(client, files={"table": (name, packed.getvalue())}).json()["error"]
    assert ask(client, files={"table": ("pets.xlsx", "not a workbook")}).status_code == 422


def test_schemathesis_finds_no_server_error(serve, tmp_path):
    checks = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"
    options = [
        "--checks",
        checks,
        "--phases",
        "fuzzing",
        "--max-examples",
        "10",
        "--seed",
        "1",
        "--generation-database",
        "none",
    ]
    command = [sys.executable, "-m", "schemathesis.cli", "run", f"{serve().base_url}/openapi.json", *options]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0 and "Tested: 13" in done.stdout, done.stdout + done.stderr


def test_a_question_of_too_many_tokens_is_refused_before_any_model_loads(serve, ask, cases, monkeypatch):
    from kvqa.answerer import Answerer

    monkeypatch.setattr(Answerer, "warm_up", lambda self: None)
    monkeypatch.setattr(Answerer, "observer", None)
    client = serve(lambda: Answerer([], "none"))
    for text in ((cases / "layouts" / "long-digits.txt").read_text(), "🧉" * 700):
        for response in (ask(client, text), ask(client, choices=text[:1900])):
            assert response.is_client_error and "tokens long" in response.json()["error"]
