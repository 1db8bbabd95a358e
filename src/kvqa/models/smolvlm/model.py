"""SmolVLM behind the `VisionModel` protocol."""

from collections.abc import Sequence
from itertools import groupby
from math import log

import numpy as np
from cachetools import LRUCache
from PIL import Image
from tokenizers import Tokenizer

from kvqa.models.hub import fetch, read_config
from kvqa.models.protocols import BATCH, Prompt, Reply
from kvqa.models.smolvlm.forest import ROOT, Forest, Prefix, Tree, read_prefix
from kvqa.models.smolvlm.runtimes import Runtime
from kvqa.models.smolvlm.search import Search

_TINY = 1e-300  # keeps the logarithm of a probability of zero finite
_TILED_KEPT = 4  # prefixes of tiled views kept beside a batch's; each takes five times the memory of a plain one
_QUARTERS = ((0, 0), (0, 1), (1, 0), (1, 1))


class SmolVlm:
    """Sees each photo as one tile, or as five, and answers all of its prompts in one token tree."""

    can_score = True
    follows_formats = False

    def __init__(self, model: str, runtime: Runtime) -> None:
        folder = fetch(model)
        self.name = f"{model} {runtime.name}"
        self._runtime = runtime
        self._prefixes: LRUCache[bytes | None, Prefix] = LRUCache(BATCH + _TILED_KEPT)
        self._side = read_config(folder)["vision_config"]["image_size"]
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._user = self._tokens("<|im_start|>User:")
        self._before_image = self._tokens("<fake_token_around_image><global-img>")
        # What the model's own processor writes before each of four tiles, and before the whole photo that follows.
        marks = [
            "\n" * (row > column) + f"<fake_token_around_image><row_{row + 1}_col_{column + 1}>"
            for row, column in _QUARTERS
        ]
        self._before_tiles = [*map(self._tokens, marks), self._tokens("\n\n") + self._before_image]
        (self._stop,) = self._tokens("<end_of_utterance>")
        # From here on, text that spells a control token is only text.
        self._tokenizer.encode_special_tokens = True

    def _tokens(self, text: str) -> list[int]:
        return self._tokenizer.encode(text, add_special_tokens=False).ids

    def warm_up(self) -> None:
        self.reply(self.encode([Image.new("RGB", (1, 1))]), [[Prompt("", max_tokens=1)]])

    def encode(self, photos: Sequence[Image.Image]) -> list[np.ndarray]:
        tiles = np.array([photo.resize((self._side, self._side), Image.Resampling.LANCZOS) for photo in photos])
        pixels = np.ascontiguousarray(tiles.transpose(0, 3, 1, 2), np.float32) / 127.5 - 1
        return list(self._runtime.encode(pixels))

    def encode_tiles(self, photo: Image.Image, view: np.ndarray) -> np.ndarray:
        """[5, 64, D]: the four quarters, then the whole."""
        width, height = photo.width / 2, photo.height / 2
        boxes = [(column * width, row * height, (column + 1) * width, (row + 1) * height) for row, column in _QUARTERS]
        return np.array(
            [*self.encode([photo.resize((self._side,) * 2, Image.Resampling.LANCZOS, box) for box in boxes]), view]
        )

    def reply(self, views: Sequence[np.ndarray | None], prompts: Sequence[Sequence[Prompt]]) -> list[list[list[Reply]]]:
        """On a CPU, only photos with the same greedy prompts run together: padding would cost more than it saves."""

        def batch(index: int) -> object:
            if self._runtime.pads_cheaply:
                return getattr(views[index], "shape", None)
            greedy = all(prompt.replies == 1 and not prompt.options for prompt in prompts[index])
            return (getattr(views[index], "shape", None), tuple(prompts[index])) if greedy else index

        replies = []
        for _, members in groupby(range(len(views)), batch):
            indices = list(members)
            replies += self._decode([views[i] for i in indices], [prompts[i] for i in indices])
        return replies

    def _embed(self, tokens: list[int]) -> np.ndarray:
        return self._runtime.embed(np.array([tokens]))[0]

    def _prefix(self, view: np.ndarray | None) -> Prefix:
        key = None if view is None else view.tobytes()
        if key not in self._prefixes:
            parts = [self._embed(self._user)]
            if view is not None:
                tiles = zip(self._before_tiles, view, strict=True) if view.ndim == 3 else [(self._before_image, view)]
                parts += [part for marks, tile in tiles for part in (self._embed(marks), tile)]
                parts.append(self._embed(self._before_image[:1]))
            self._prefixes[key] = read_prefix(self._runtime, np.concatenate(parts))
        return self._prefixes[key]

    def _prompt_tokens(self, view: np.ndarray | None, prompt: Prompt) -> list[int]:
        turn = self._tokens(f" {prompt.text}" if view is None else prompt.text)
        return [*turn, self._stop, *self._tokens(f"\nAssistant: {prompt.start}".rstrip())]

    def _decode(
        self, views: Sequence[np.ndarray | None], prompts: Sequence[Sequence[Prompt]]
    ) -> list[list[list[Reply]]]:
        replies: list[list[list[Reply]]] = [[[] for _ in own] for own in prompts]
        trees = [Tree() for _ in views]
        searches, options = [], []
        for row, tree in enumerate(trees):
            for prompt, found in zip(prompts[row], replies[row], strict=True):
                slot = tree.extend(ROOT, self._prompt_tokens(views[row], prompt))[-1]
                for option in prompt.options:
                    tokens = self._tokens(f" {option}")
                    options.append((row, option, tokens, [slot, *tree.extend(slot, tokens[:-1])], found))
                if not prompt.options:
                    searches.append((row, Search(tree, slot, prompt.replies, prompt.max_tokens, self._stop), found))

        forest = Forest(self._runtime, [self._prefix(view) for view in views], trees)
        scored = {(row, slot) for row, _, _, slots, _ in options for slot in slots}
        while wanted := scored | {(row, one.slot) for row, search, _ in searches for one in search.live}:
            following = forest.run(sorted(wanted))
            for row, option, tokens, slots, found in options:
                each = [float(following[row, slot][token]) for slot, token in zip(slots, tokens, strict=True)]
                found.append(Reply(option, sum(log(probability + _TINY) for probability in each)))
            scored, options = set(), []
            for row, search, _ in searches:
                if search.live:
                    search.advance([following[row, one.slot] for one in search.live])
                if not search.live:
                    # An idle lane keeps its slot, so that the others are rounded the same way in any batch.
                    trees[row].add(ROOT, 0)
        for _, search, found in searches:
            for one in search.replies():
                found.append(Reply(self._tokenizer.decode(one.tokens).strip(), log(one.probability + _TINY)))
        return replies
