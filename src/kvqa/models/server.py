"""A vision model behind an OpenAI-compatible server: vLLM, Ollama, llama-server.

Requests keep to what all of them honour: a JPEG data URL, `max_tokens`, an explicit temperature, one reply a request.
"""

import base64
import io
import math
import os
import re
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from typing import Any, TypeVar

import httpx
from PIL import Image

from kvqa.errors import InputError
from kvqa.models.endpoint import Endpoint, Rejected, parse_url
from kvqa.models.protocols import Prompt, Reply

MAX_SAMPLES = 4
_ENOUGH_PROBABILITY = 0.9
# A megapixel is about 1,300 tokens for Qwen-VL, well within Ollama's 4,096; Qwen-VL crashes on a side under 32.
_MOST_PIXELS, _LONGEST_SIDE, _SHORTEST_SIDE = 1 << 20, 2048, 32
_THOUGHTS = re.compile(r"\A\s*<think>.*?(</think>|\Z)", re.DOTALL)

Number = TypeVar("Number", int, float)


class ServerModel:
    """The model at `http://host/v1#name`, or the server's first one where no name is given.

    `text_model` answers the prompts that have no photo. It is another such URL, or a name on the same server.
    """

    can_score = False
    follows_formats = True

    def __init__(self, url: str, text_model: str | None = None) -> None:
        address = parse_url(url)
        self._concurrency = _setting("KVQA_MODEL_CONCURRENCY", 4)
        self._vision = self._text = _Chat(address, "KVQA_API_KEY")
        if text_model:
            other = parse_url(text_model) if "://" in text_model else address.copy_with(fragment=text_model)
            same_server = (other.scheme, other.netloc) == (address.scheme, address.netloc)
            self._text = _Chat(other, "KVQA_API_KEY" if same_server else "KVQA_TEXT_API_KEY")

    @cached_property
    def name(self) -> str:
        return self._vision.name if self._text is self._vision else f"{self._vision.name} + {self._text.name}"

    def warm_up(self) -> None:
        self.name  # noqa: B018  Asks the server which model it runs.

    def look(self, photos: Sequence[Image.Image]) -> list[Any]:
        return [_data_url(photo) for photo in photos]

    def look_closer(self, photo: Image.Image, view: str) -> str:
        return view

    def reply(self, views: Sequence[Any], prompts: Sequence[Sequence[Prompt]]) -> list[list[list[Reply]]]:
        if any(prompt.start or prompt.options for group in prompts for prompt in group):
            raise ValueError("a model server can neither continue nor score a given reply")
        pool = ThreadPoolExecutor(self._concurrency)
        try:
            futures = [
                [pool.submit((self._text if view is None else self._vision).replies, view, prompt) for prompt in group]
                for view, group in zip(views, prompts, strict=True)
            ]
            return [[future.result() for future in group] for group in futures]
        finally:
            pool.shutdown(wait=False, cancel_futures=True)


class _Chat:
    """One model on one server."""

    def __init__(self, url: httpx.URL, key_variable: str) -> None:
        key = os.environ.get(key_variable, "").strip()
        self._endpoint = Endpoint(url, key, _setting("KVQA_MODEL_TIMEOUT", 120.0))
        self._model = url.fragment
        self._tells_probabilities = True

    @property
    def name(self) -> str:
        return f"{self._endpoint.address}#{self.model}"

    @property
    def model(self) -> str:
        if not self._model:
            match self._endpoint.call("models"):
                case {"data": [{"id": str(first)}, *_]}:
                    self._model = first
                case _:
                    raise self._endpoint.failure("the model server lists no model; name one, as in …/v1#NAME")
        return self._model

    def replies(self, view: str | None, prompt: Prompt) -> list[Reply]:
        """The greedy reply, then others found by a few seeded samples.

        The top log-probabilities of a token cover only the start of a reply, while a sample comes with the
        probability of the whole. Without log-probabilities samples cannot be ranked, so none is drawn.
        """
        greedy, _ = self._complete(view, prompt, temperature=0, seed=0)
        if greedy.log_probability is None:
            return [greedy]
        found = {greedy.text: greedy.log_probability}
        for seed in range(1, MAX_SAMPLES + 1):
            if len(found) >= prompt.replies or sum(map(math.exp, found.values())) >= _ENOUGH_PROBABILITY:
                break
            sample, finished = self._complete(view, prompt, temperature=1, seed=seed)
            if finished and sample.text and sample.log_probability is not None:
                found.setdefault(sample.text, sample.log_probability)
        others = sorted(list(found.items())[1:], key=lambda item: -item[1])
        return [greedy, *(Reply(*item) for item in others)]

    def _complete(self, view: str | None, prompt: Prompt, **sampling: int) -> tuple[Reply, bool]:
        """One reply, and whether it ended before the length cap."""
        content: Any = prompt.text
        if view is not None:
            content = [{"type": "image_url", "image_url": {"url": view}}, {"type": "text", "text": prompt.text}]
        messages = [{"role": "user", "content": content}]
        match self._send({"model": self.model, "messages": messages, "max_tokens": prompt.max_tokens, **sampling}):
            case {"choices": [{"message": {"content": str() | None as said} as message} as choice, *_]}:
                pass
            case _:
                raise self._endpoint.failure("the model server's reply is not a chat completion")
        ending = choice.get("finish_reason")
        if ending == "content_filter" or message.get("refusal"):
            raise self._endpoint.failure("the model server's content filter withheld the reply")
        text, thoughts = _THOUGHTS.subn("", said or "")
        if not text.strip() and (thoughts or message.get("reasoning_content") or message.get("reasoning")):
            raise self._endpoint.failure("the model spent its reply on thinking; switch that off on the server")
        return Reply(self._endpoint.redact(text.strip()), _log_probability(choice)), ending != "length"

    def _send(self, body: dict[str, Any]) -> Any:
        if self._tells_probabilities:
            try:
                return self._endpoint.call("chat/completions", body | {"logprobs": True, "top_logprobs": 1})
            except Rejected as error:
                if not re.search(r"log.?prob", str(error), re.IGNORECASE):
                    raise
                self._tells_probabilities = False
        return self._endpoint.call("chat/completions", body)


def _log_probability(choice: dict[str, Any]) -> float | None:
    try:
        tokens = [float(token["logprob"]) for token in choice["logprobs"]["content"]]
    except (KeyError, TypeError, ValueError):
        return None
    return min(sum(tokens), 0.0) if tokens and math.isfinite(sum(tokens)) else None


def _data_url(photo: Image.Image) -> str:
    scale = min(1, math.sqrt(_MOST_PIXELS / (photo.width * photo.height)), _LONGEST_SIDE / max(photo.size))
    width, height = (max(1, int(side * scale)) for side in photo.size)
    canvas = Image.new("RGB", (max(width, _SHORTEST_SIDE), max(height, _SHORTEST_SIDE)), "white")
    canvas.paste(photo.resize((width, height), Image.Resampling.LANCZOS, reducing_gap=3))
    file = io.BytesIO()
    canvas.save(file, "JPEG", quality=92)
    return f"data:image/jpeg;base64,{base64.b64encode(file.getvalue()).decode()}"


def _setting(variable: str, default: Number) -> Number:
    try:
        value = type(default)(os.environ.get(variable) or default)
    except ValueError:
        value = type(default)(0)
    if not 0 < value < math.inf:
        raise InputError(f"{variable} should be a positive number, such as {default:g}")
    return value
