"""The two runtimes under SmolVLM's decoding: OpenVINO on a CPU, PyTorch on a GPU."""

from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cached_property, partial
from typing import Any, Protocol

import numpy as np
import torch

from kvqa.models.chatter import quiet_transformers
from kvqa.models.conversions import converted
from kvqa.models.cpu import compile_graph, has_bfloat16, ov
from kvqa.models.devices import precision
from kvqa.models.hub import fetch, read_config
from kvqa.models.smolvlm.convert import convert

# Decoding meets a new shape at every step, so kernels that are kept mostly fill memory.
_KERNELS = 40


class Runtime(Protocol):
    name: str
    pads_cheaply: bool
    """Whether photos with prompts of different lengths are worth running together."""

    def encode(self, pixels: np.ndarray) -> np.ndarray:
        """Pixels in [-1, 1], [B, 3, side, side], to image tokens, [B, 64, D]."""

    def embed(self, tokens: np.ndarray) -> np.ndarray:
        """Token ids, [B, N], to [B, N, D]."""

    def save(self) -> list[Any]:
        """The keys and values of the one row that is held."""

    def restore(self, rows: Sequence[list[Any]]) -> None:
        """Hold these saved rows, of equal length, and nothing else."""

    def step(self, embeddings: np.ndarray, positions: np.ndarray, visible: np.ndarray, keep: np.ndarray) -> np.ndarray:
        """Append N tokens to each of B rows, which then hold T, and give next-token probabilities, [K, vocabulary].

        embeddings: [B, N, D]; positions: [B, N]; visible: [B, N, T], what each token attends to;
        keep: [K], flat indices into B·N. The result is valid until the next call.
        """


class OpenVinoRuntime:
    """8-bit weights, or float32 throughout with `exact`."""

    pads_cheaply = False

    def __init__(self, model: str, exact: bool = False) -> None:
        self.name = (
            "openvino-float32-1" if exact else "openvino-int8-bfloat16-1" if has_bfloat16() else "openvino-int8-only-1"
        )
        self._exact = exact
        self._folder = converted(model, self.name, partial(convert, quantise=not exact))
        self._tokens = np.load(self._folder / "tokens.npy", mmap_mode="r")
        text = read_config(fetch(model))["text_config"]
        self._nothing = np.zeros((1, text["num_key_value_heads"], 0, text["head_dim"]), np.float32)

    @cached_property
    def _vision(self) -> Any:
        return compile_graph(self._folder / "vision.xml", bfloat16=not self._exact)

    @cached_property
    def _compiling(self) -> Future[Any]:
        return ThreadPoolExecutor(1).submit(compile_graph, self._folder / "language.xml", kernels=_KERNELS)

    @property
    def _language(self) -> Any:
        return self._compiling.result()

    def encode(self, pixels: np.ndarray) -> np.ndarray:
        self._compiling.done()  # The language model compiles while the first photo is encoded.
        return np.concatenate([self._vision.infer([one[None]])[0] for one in pixels])

    def embed(self, tokens: np.ndarray) -> np.ndarray:
        return self._tokens[tokens].astype(np.float32)

    def save(self) -> list[Any]:
        return [state.state.data.copy() for state in self._language.query_state()]

    def restore(self, rows: Sequence[list[Any]]) -> None:
        for state, *parts in zip(self._language.query_state(), *rows, strict=True):
            state.state = ov.Tensor(np.concatenate(parts or [self._nothing]))

    def step(self, embeddings: np.ndarray, positions: np.ndarray, visible: np.ndarray, keep: np.ndarray) -> np.ndarray:
        mask = np.where(visible, np.float32(0), np.float32(-1e30))[:, None]
        inputs = [embeddings, positions.astype(np.float32), mask, keep]
        return self._language.infer(inputs, share_inputs=True, share_outputs=True)[0][0]


class TorchRuntime:
    """The checkpoint's own transformers modules, on any PyTorch device."""

    pads_cheaply = True

    def __init__(self, model: str, device: str) -> None:
        from transformers import AutoModelForImageTextToText

        with quiet_transformers():
            self._model = AutoModelForImageTextToText.from_pretrained(fetch(model), dtype=precision(device)).to(device)
        self._model.requires_grad_(False)
        self.name = f"torch-{device}"
        self._cache: Any = None

    def _tensor(self, array: np.ndarray) -> Any:
        dtype = self._model.dtype if array.dtype.kind == "f" else None
        return torch.as_tensor(array, dtype=dtype, device=self._model.device)

    def encode(self, pixels: np.ndarray) -> np.ndarray:
        patches = self._model.model.vision_model(pixel_values=self._tensor(pixels)).last_hidden_state
        return self._model.model.connector(patches).float().cpu().numpy()

    def embed(self, tokens: np.ndarray) -> np.ndarray:
        return self._model.get_input_embeddings()(self._tensor(tokens)).float().cpu().numpy()

    def save(self) -> list[Any]:
        return [(layer.keys, layer.values) for layer in self._cache.layers]

    def restore(self, rows: Sequence[list[Any]]) -> None:
        from transformers import DynamicCache

        self._cache = DynamicCache()
        for index, layer in enumerate(zip(*rows, strict=True)):
            self._cache.update(*(torch.cat(parts) for parts in zip(*layer, strict=True)), index)

    def step(self, embeddings: np.ndarray, positions: np.ndarray, visible: np.ndarray, keep: np.ndarray) -> np.ndarray:
        output = self._model.model.text_model(
            inputs_embeds=self._tensor(embeddings),
            position_ids=self._tensor(positions),
            attention_mask=self._tensor(visible)[:, None],
            cache=self._cache,
            use_cache=True,
        )
        self._cache = output.cache
        logits = self._model.lm_head(output.last_hidden_state.flatten(0, 1)[self._tensor(keep)])
        return logits.float().softmax(-1).cpu().numpy()
