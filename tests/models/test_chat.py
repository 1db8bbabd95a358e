"""Each stand-in follows one server's source, or the errors that its users report."""

import json

import pytest
from PIL import Image

from kvqa.answerer import Answerer
from kvqa.errors import ModelError
from kvqa.models.protocols import Reply
from kvqa.models.server import ServerModel

from .scripted import reply, said

THOUGHT = "Okay, the user asks about this, so let me see what is there. " * 5


def capped(text, cap):
    """A word stands for a token."""
    words = text.split(" ")
    return said(" ".join(words[:cap]), -0.1, finish_reason="length" if len(words) > cap else "stop")


def refused(message):
    return 400, {"error": {"message": message}}


def ollama(request):
    if request.get("reasoning_effort") == "none":
        return said("cat", -0.1)
    return said("", finish_reason="length", message={"content": "", "reasoning": THOUGHT})


def older_vllm(request):
    if request.get("reasoning_effort") == "none":
        return refused("[{'loc': ('body', 'reasoning_effort'), 'msg': \"Input should be 'low', 'medium' or 'high'\"}]")
    thinks = request.get("chat_template_kwargs", {}).get("enable_thinking", True)
    return capped(f"{THOUGHT}</think>" * thinks + "cat", request["max_tokens"])


def always_thinking(request):
    return capped(f"{THOUGHT}</think>\n\ncat", request["max_tokens"])


def openai(request):
    for name, message in {
        "chat_template_kwargs": "Unknown parameter: 'chat_template_kwargs'.",
        "max_tokens": "Unsupported parameter: 'max_tokens' is not supported with this model. "
        "Use 'max_completion_tokens' instead.",
        "temperature": "Unsupported value: 'temperature' does not support 0 with this model.",
        "reasoning_effort": "Unsupported value: 'reasoning_effort' does not support 'none' with this model.",
        "logprobs": "Unsupported parameter: 'logprobs' is not supported with this model.",
    }.items():
        if name in request:
            return refused(message)
    if request["max_completion_tokens"] < 100:
        return refused("Could not finish the message because max_tokens or model output limit was reached.")
    return said("cat")


@pytest.mark.parametrize(
    ("dialect", "log_probability"), [(ollama, -0.1), (older_vllm, -0.1), (always_thinking, None), (openai, None)]
)
def test_a_thinking_model_gives_its_answer_and_what_was_learned_of_the_server_is_kept(
    scripted, dialect, log_probability
):
    server = scripted(dialect)
    model = ServerModel(server.url)
    assert reply(model, max_tokens=12) == [Reply("cat", log_probability)]
    server.seen.clear()
    assert reply(model, max_tokens=12) == [Reply("cat", log_probability)]
    assert len(server.seen) == 1


def test_an_endless_thought_is_never_the_answer(scripted):
    def dialect(request):
        easy = "2 + 2" in request["messages"][0]["content"]
        return capped(THOUGHT * (1 if easy else 100) + "</think>4", request["max_tokens"])

    with pytest.raises(ModelError, match="thinking"):
        reply(ServerModel(scripted(dialect).url))


def test_a_wordy_model_is_cut_at_the_cap_and_probed_once(scripted):
    server = scripted(lambda request: capped("a cat on a mat", request["max_tokens"]))
    model = ServerModel(server.url)
    assert [reply(model, max_tokens=2)[0].text for _ in range(3)] == ["a cat"] * 3
    assert len(server.seen) == 4


def test_a_refusal_that_only_mentions_a_parameter_does_not_drop_it_for_good(scripted):
    no = refused("qwen-thinking does not support images")
    model = ServerModel(scripted(no, no, ollama).url)
    with pytest.raises(ModelError, match="does not support images"):
        reply(model)
    assert reply(model)[0].text == "cat"


def test_without_a_name_the_server_must_have_one_model(scripted):
    server = scripted(said("cat"))
    reply(ServerModel(server.root))
    assert server.seen[0]["model"] == "m"
    server.models = [{"id": "nomic-embed-text:latest"}, {"id": "qwen3-vl:2b"}]
    with pytest.raises(ModelError, match="2 models .*qwen3-vl:2b.*#NAME"):
        reply(ServerModel(server.root))


def test_a_named_model_needs_no_listing(scripted):
    server = scripted(said("cat"))
    server.models = None
    assert reply(ServerModel(server.url))[0].text == "cat"


@pytest.mark.parametrize(
    ("fragment", "first", "restarted", "swapped"),
    [
        ("", {"id": "a.gguf"}, {"created": 2}, {"id": "b.gguf"}),
        ("#any", {"id": "a.gguf"}, {"created": 2}, {"id": "b.gguf"}),
        ("#m", {"id": "m", "owned_by": "llamacpp", "meta": {"size": 1}}, {"created": 2}, {"meta": {"size": 2}}),
        ("#m", {"id": "m", "owned_by": "vllm", "root": "Qwen/2B"}, {"created": 2}, {"root": "Qwen/8B"}),
        ("#m", {"id": "m:latest", "owned_by": "library", "created": 1}, {}, {"created": 2}),
    ],
)
def test_the_fingerprint_changes_with_the_served_model_and_not_with_a_restart(
    scripted, fragment, first, restarted, swapped
):
    server, fingerprints = scripted(), []
    for change in ({}, restarted, swapped):
        server.models = [first | change]
        fingerprints.append(Answerer([], "none", model=server.root + fragment).fingerprint)
    assert fingerprints[0] == fingerprints[1] != fingerprints[2]


def test_a_swap_in_the_middle_of_a_run_is_refused(scripted):
    server = scripted(lambda _: (200, said("cat")[1] | {"model": server.models[0]["id"]}))
    model = ServerModel(server.root)
    reply(model)
    server.models = [{"id": "other"}]
    with pytest.raises(ModelError, match="now runs another model"):
        reply(model)


def test_an_empty_reply_is_not_cached(scripted, home):
    answerer = Answerer([], "none", model=scripted(said(""), said("cat")).url)
    with pytest.raises(ModelError, match="empty"):
        answerer.ask(Image.new("RGB", (8, 8)), "What is this?")
    assert answerer.ask(Image.new("RGB", (8, 8)), "What is this?").answer == "cat"


def test_a_batch_does_not_resume_across_a_swap(scripted, home, write, tmp_path):
    from click.testing import CliRunner

    from kvqa.cli.main import main

    server = scripted(said("cat"))
    Image.new("RGB", (8, 8)).save(tmp_path / "a.png")
    questions = write("questions.jsonl", json.dumps({"image": "a.png", "question": "What is this?"}))
    command = ["batch", str(questions), "--out", str(tmp_path / "out.jsonl"), "--reasoner", "none"]
    results = []
    for served in ("m", "m", "other"):
        server.models = [{"id": served}]
        results.append(CliRunner().invoke(main, [*command, "--model", server.root]))
    assert [result.exit_code for result in results] == [0, 0, 1]
    assert "--overwrite" in results[2].output
