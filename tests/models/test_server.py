"""Faults come from a scripted server on loopback; everything else from a real llama-server."""

import base64
import io
import json
import runpy
import socket
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import httpx
import pytest
from PIL import Image

from kvqa.errors import InputError, ModelError
from kvqa.home import DATA
from kvqa.models import endpoint
from kvqa.models.protocols import Prompt, Reply
from kvqa.models.server import ServerModel
from kvqa.perception.photos import read_photo

from ..stand_ins import program
from .scripted import KEY, reply, said


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@pytest.mark.parametrize(
    ("fault", "cause", "requests"),
    [
        ((429, {"error": {"message": "slow down"}}), "rate-limiting.*slow down", 4),
        ((503, {"error": "Loading model"}), "overloaded or still loading", 4),
        ((200, '{"choices": [{"mess'), "not valid JSON", 4),
        ((200, "{", ("Content-Length", "99")), "broke off", 4),
        ((200, {"choices": []}), "not a chat completion", 1),
        ((401, {"error": {"message": f"wrong key {KEY}"}}), "KVQA_API_KEY", 1),
        ((400, {"message": "the prompt is too long"}), "too long", 1),
        ((307, "", ("Location", "/elsewhere")), "HTTP 307", 1),
        (said("<think>Well,", finish_reason="length"), "thinking", 2),
        (said(None, finish_reason="content_filter"), "content filter", 1),
        (said(""), "reply is empty", 1),
        (said(" .\n"), "reply is empty", 1),
        (said(None), "reply is empty", 1),
    ],
)
def test_a_fault_gives_bounded_retries_and_its_cause_without_the_key(scripted, fault, cause, requests):
    server = scripted(fault)
    with pytest.raises(ModelError, match=cause) as caught:
        reply(ServerModel(server.url))
    assert len(server.seen) == requests
    assert KEY not in str(caught.value) and "\n" not in str(caught.value)


def test_a_server_that_is_down_is_named(scripted):
    port = free_port()
    with pytest.raises(ModelError, match=f"127.0.0.1:{port}/v1: cannot connect.*4 times"):
        reply(ServerModel(f"http://127.0.0.1:{port}"))


def test_a_silent_or_trickling_server_times_out(scripted, monkeypatch):
    monkeypatch.setenv("KVQA_MODEL_TIMEOUT", "0.2")
    with socket.create_server(("127.0.0.1", 0)) as silent:
        for url in (f"http://127.0.0.1:{silent.getsockname()[1]}", scripted((200, "trickle")).url):
            with pytest.raises(ModelError, match="timed out after 0.2 s.*2 times"):
                reply(ServerModel(url))


def test_retry_after_is_honoured_up_to_a_cap(scripted, monkeypatch):
    monkeypatch.setattr(endpoint, "LONGEST_PAUSE", 0.2)
    server = scripted((429, "", ("Retry-After", "86400")), said("cat", -0.25, -0.5))
    assert reply(ServerModel(server.url)) == [Reply("cat", -0.75)]
    assert server.seen[1]["at"] - server.seen[0]["at"] >= 0.2


def test_without_log_probabilities_there_is_one_reply_and_no_probability(scripted):
    for server in (scripted(said(" cat")), scripted((400, {"error": "logprobs are not supported"}), said("cat"))):
        assert reply(ServerModel(server.url), replies=5) == [Reply("cat", None)]
        assert len(server.seen) == len(server.script)


def test_repeated_and_cut_off_samples_are_dropped(scripted):
    cut_off = said("a very", -1, finish_reason="length")
    server = scripted(said("cat", -2), said("fox", -4), said("cat", -2), cut_off, said("4"), said("dog", -3))
    assert reply(ServerModel(server.url), replies=12) == [Reply("cat", -2), Reply("dog", -3), Reply("fox", -4)]
    assert [request["temperature"] for request in server.seen] == [0, 1, 1, 1, 0, 1]


def test_the_key_goes_to_its_own_server_only(scripted):
    vision, text = scripted(said(f"seen {KEY}")), scripted(said("read"))
    model = ServerModel(vision.url, text.url)
    assert [reply(model, view)[0].text for view in ("data:,", None)] == ["seen [key]", "read"]
    assert (vision.seen[0]["key"], text.seen[0]["key"]) == (f"Bearer {KEY}", None)
    assert KEY not in model.name
    reply(ServerModel(vision.url, "qwen3:8b"))
    assert (vision.seen[1]["model"], vision.seen[1]["key"]) == ("qwen3:8b", f"Bearer {KEY}")


def test_a_secret_in_the_address_is_not_repeated(scripted):
    with pytest.raises(InputError, match="KVQA_API_KEY") as caught:
        ServerModel(f"http://me:{KEY}@127.0.0.1/v1")
    assert KEY not in str(caught.value)
    url = scripted().url
    assert ServerModel(url.replace("#", f"/?key={KEY}#")).name == ServerModel(url).name


@pytest.mark.parametrize(("size", "sent"), [((4, 9), (32, 32)), ((8192, 8), (2048, 32)), ((2048, 2048), (1024, 1024))])
def test_photos_are_sent_at_a_size_that_every_server_takes(size, sent):
    (view,) = ServerModel("http://127.0.0.1/v1").encode([Image.new("RGB", size)])
    assert Image.open(io.BytesIO(base64.b64decode(view.removeprefix("data:image/jpeg;base64,")))).size == sent


@pytest.fixture(scope="module")
def llama_server():
    executable = program("llama-server")
    convert = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks" / "gguf.py"))["convert"]
    files, port = convert("HuggingFaceTB/SmolVLM-256M-Instruct", one_tile=True), free_port()
    options = [
        "--host",
        "127.0.0.1",
        "--port",
        str(port),
        "--api-key",
        KEY,
        "--alias",
        "smol",
        "-c",
        "4096",
        "-np",
        "1",
    ]
    command = [executable, "-m", files.model, "--mmproj", files.mmproj, *options]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            for _ in range(600):
                assert process.poll() is None, "llama-server did not start"
                with suppress(httpx.TransportError):
                    if httpx.get(f"http://127.0.0.1:{port}/health").is_success:
                        break
                time.sleep(0.1)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            process.kill()


def test_llama_server_sees_the_photo_and_tells_probabilities(llama_server, monkeypatch):
    with pytest.raises(ModelError, match="KVQA_API_KEY"):
        reply(ServerModel(llama_server))
    monkeypatch.setenv("KVQA_API_KEY", KEY)
    model = ServerModel(llama_server)
    assert model.name.startswith(f"{llama_server}#smol ")
    views = [*model.encode([read_photo(DATA / "samples" / "cat.jpg")]), None]
    animal = Prompt("What animal is this? Give a very brief answer.", max_tokens=12, replies=2)
    (seen,), (read,) = model.reply(views, [[animal], [Prompt("What is the capital of France?", max_tokens=12)]])
    assert "cat" in seen[0].text.lower() and "Paris" in read[0].text
    assert all(-20 < each.log_probability < 0 for each in seen)


def test_real_models_answer_through_llama_server_and_store_no_key(llama_server, monkeypatch, home):
    from kvqa.answerer import Answerer

    monkeypatch.setenv("KVQA_API_KEY", KEY)
    answer = Answerer(model=llama_server).ask(DATA / "samples" / "cat.jpg", "What animal is this?")
    assert "cat" in answer.answer.lower() and answer.scene.caption and not answer.calibrated
    assert KEY not in json.dumps(answer.to_dict())
    assert [file for file in home.rglob("*") if file.is_file() and KEY.encode() in file.read_bytes()] == []
