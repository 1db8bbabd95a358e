"""SmolVLM behind the `VisionModel` protocol."""

from collections.abc import Sequence
from itertools import groupby

import numpy as np
from cachetools import LRUCache
from PIL import Image

from kvqa.models.hub import fetch, read_config
from kvqa.models.llama.decoding import Decoding
from kvqa.models.llama.forest import read_prefix
from kvqa.models.protocols import BATCH, Prompt, Reply
from kvqa.models.smolvlm.towers import Towers

# Photos that are decoded together on a CPU. More gain no speed, and the memory of a step grows with them.
_ROWS = 3


class SmolVlm:
    """Sees each photo as one tile, and answers all of its prompts in one token tree."""

    can_score = True
    follows_formats = False

    def __init__(self, model: str, towers: Towers) -> None:
        folder = fetch(model)
        self.name = f"{model} {towers.name}"
        self._encode, self._decoder = towers.encode, towers.decoder
        self._prefixes: LRUCache[bytes | None, np.ndarray] = LRUCache(BATCH)
        self._side = read_config(folder)["vision_config"]["image_size"]
        self._decoding = Decoding(folder, towers.decoder)
        self._tokens = self._decoding.tokens
        self._user = self._tokens("<|im_start|>User:")
        self._before_image = self._tokens("<fake_token_around_image><global-img>")
        (self._stop,) = self._tokens("<end_of_utterance>")
        # From here on, text that spells a control token is only text.
        self._decoding.tokenizer.encode_special_tokens = True

    def warm_up(self) -> None:
        self.reply(self.encode([Image.new("RGB", (1, 1))]), [[Prompt("", max_tokens=1)]])

    def encode(self, photos: Sequence[Image.Image]) -> list[np.ndarray]:
        tiles = np.array([photo.resize((self._side, self._side), Image.Resampling.LANCZOS) for photo in photos])
        pixels = np.ascontiguousarray(tiles.transpose(0, 3, 1, 2), np.float32) / 127.5 - 1
        return list(self._encode(pixels))

    def reply(self, views: Sequence[np.ndarray | None], prompts: Sequence[Sequence[Prompt]]) -> list[list[list[Reply]]]:
        """On a CPU, only photos with the same greedy prompts run together: padding would cost more than it saves."""

        def batch(index: int) -> object:
            if self._decoder.pads_cheaply:
                return views[index] is None
            greedy = all(prompt.replies == 1 and not prompt.options for prompt in prompts[index])
            return (views[index] is None, tuple(prompts[index]), index // _ROWS) if greedy else index

        replies = []
        for _, members in groupby(range(len(views)), batch):
            indices = list(members)
            asked = [[(self._prompt_tokens(views[i], prompt), prompt) for prompt in prompts[i]] for i in indices]
            replies += self._decoding.reply([self._prefix(views[i]) for i in indices], asked, self._stop)
        return replies

    def _embed(self, tokens: list[int]) -> np.ndarray:
        return self._decoder.embed(np.array([tokens]))[0]

    def _prefix(self, view: np.ndarray | None) -> np.ndarray:
        key = None if view is None else view.tobytes()
        if key not in self._prefixes:
            parts = [self._embed(self._user)]
            if view is not None:
                parts += [self._embed(self._before_image), view, self._embed(self._before_image[:1])]
            self._prefixes[key] = read_prefix(self._decoder, np.concatenate(parts))
        return self._prefixes[key]

    def _prompt_tokens(self, view: np.ndarray | None, prompt: Prompt) -> list[int]:
        turn = self._tokens(f" {prompt.text}" if view is None else prompt.text)
        return [*turn, self._stop, *self._tokens(f"\nAssistant: {prompt.start}".rstrip())]
