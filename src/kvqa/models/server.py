"""A vision model behind an OpenAI-compatible server: vLLM, Ollama, llama-server.

Requests keep to what all of them honour: a JPEG data URL, and one reply a request.
"""

import base64
import io
import math
import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from typing import Any, TypeVar

import httpx
from PIL import Image

from kvqa.errors import InputError
from kvqa.models.chat import Chat
from kvqa.models.endpoint import Endpoint, parse_url
from kvqa.models.protocols import Prompt, Reply

_MOST_SAMPLES = 4  # each costs a request
_ENOUGH_PROBABILITY = 0.9  # once the replies found hold this much, another sample would mostly repeat one
_MOST_PIXELS = 1 << 20  # about 1,300 tokens for Qwen-VL, well within Ollama's 4,096
_LONGEST_SIDE = 2048  # with the shortest side, it keeps a panorama within the 200 to 1 that Qwen-VL takes
_SHORTEST_SIDE = 32  # Qwen-VL crashes below it

Number = TypeVar("Number", int, float)


class ServerModel:
    """The model at `http://host/v1#name`, or the server's only one where no name is given.

    `text_model` answers the prompts that have no photo. It is another such URL, or a name on the same server.
    """

    can_score = False
    follows_formats = True

    def __init__(self, url: str, text_model: str | None = None) -> None:
        address = parse_url(url)
        self._concurrency = _setting("KVQA_MODEL_CONCURRENCY", 4)
        self._vision = self._text = _chat(address, "KVQA_API_KEY")
        if text_model:
            other = parse_url(text_model) if "://" in text_model else address.copy_with(fragment=text_model)
            same_server = (other.scheme, other.netloc) == (address.scheme, address.netloc)
            self._text = _chat(other, "KVQA_API_KEY" if same_server else "KVQA_TEXT_API_KEY")

    @cached_property
    def name(self) -> str:
        return self._vision.name if self._text is self._vision else f"{self._vision.name} + {self._text.name}"

    def warm_up(self) -> None:
        self.name  # noqa: B018  Asks the server which model it runs.

    def encode(self, photos: Sequence[Image.Image]) -> list[Any]:
        return [_data_url(photo) for photo in photos]

    def reply(self, views: Sequence[Any], prompts: Sequence[Sequence[Prompt]]) -> list[list[list[Reply]]]:
        if any(prompt.start or prompt.options for group in prompts for prompt in group):
            raise ValueError("a model server can neither continue nor score a given reply")
        pool = ThreadPoolExecutor(self._concurrency)
        try:
            futures = [
                [pool.submit(_replies, self._text if view is None else self._vision, view, prompt) for prompt in group]
                for view, group in zip(views, prompts, strict=True)
            ]
            return [[future.result() for future in group] for group in futures]
        finally:
            pool.shutdown(wait=False, cancel_futures=True)


def _chat(url: httpx.URL, key_variable: str) -> Chat:
    key = os.environ.get(key_variable, "").strip()
    return Chat(Endpoint(url, key, _setting("KVQA_MODEL_TIMEOUT", 120.0)), url.fragment)


def _replies(chat: Chat, view: str | None, prompt: Prompt) -> list[Reply]:
    """The greedy reply, then others found by a few seeded samples.

    The top log-probabilities of a token cover only the start of a reply, while a sample comes with the
    probability of the whole. Without log-probabilities samples cannot be ranked, so none is drawn.
    """
    greedy, _, thought = chat.complete(view, prompt, temperature=0, seed=0)
    if thought and not greedy.text:
        raise chat.endpoint.failure("the model spent its reply on thinking; use one that can answer without it")
    if not greedy.text.strip("."):
        raise chat.endpoint.failure("the model server's reply is empty")
    if greedy.log_probability is None:
        return [greedy]
    found = {greedy.text: greedy.log_probability}
    for seed in range(1, _MOST_SAMPLES + 1):
        if len(found) >= prompt.replies or sum(map(math.exp, found.values())) >= _ENOUGH_PROBABILITY:
            break
        sample, finished, _ = chat.complete(view, prompt, temperature=1, seed=seed)
        if finished and sample.text and sample.log_probability is not None:
            found.setdefault(sample.text, sample.log_probability)
    others = sorted(list(found.items())[1:], key=lambda item: -item[1])
    return [greedy, *(Reply(*item) for item in others)]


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
