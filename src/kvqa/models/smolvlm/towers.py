"""SmolVLM's vision tower and its decoder, in each of the two runtimes."""

from collections.abc import Callable
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from kvqa.models.chatter import quiet_transformers
from kvqa.models.conversions import converted
from kvqa.models.cpu import CompiledGraph, has_bfloat16
from kvqa.models.devices import precision
from kvqa.models.hub import fetch, read_config
from kvqa.models.llama.decoders import Decoder, OpenVinoDecoder, TorchDecoder
from kvqa.models.smolvlm.convert import convert


class Towers(NamedTuple):
    name: str
    encode: Callable[[np.ndarray], np.ndarray]
    """Pixels in [-1, 1], [B, 3, side, side], to image tokens, [B, 64, D]."""
    decoder: Decoder


def openvino_towers(model: str, exact: bool = False) -> Towers:
    """8-bit weights, or float32 throughout with `exact`."""
    name = "openvino-float32-2" if exact else "openvino-int8-bfloat16-2" if has_bfloat16() else "openvino-int8-only-2"
    folder = converted(model, name, partial(convert, quantise=not exact))
    decoder = OpenVinoDecoder(folder, read_config(fetch(model))["text_config"])
    vision = cache(partial(CompiledGraph, folder / "vision.xml", bfloat16=not exact))

    def encode(pixels: np.ndarray) -> np.ndarray:
        decoder.start_loading()
        return np.concatenate([vision().infer([one[None]])[0] for one in pixels])

    return Towers(name, encode, decoder)


def torch_towers(model: str, device: str) -> Towers:
    from transformers import AutoModelForImageTextToText

    with quiet_transformers():
        whole = AutoModelForImageTextToText.from_pretrained(fetch(model), dtype=precision(device)).to(device)
    decoder = TorchDecoder(whole.requires_grad_(False).model.text_model, whole.lm_head)

    def encode(pixels: np.ndarray) -> np.ndarray:
        patches = whole.model.vision_model(pixel_values=decoder.tensor(pixels)).last_hidden_state
        return whole.model.connector(patches).float().cpu().numpy()

    return Towers(f"torch-{device}", encode, decoder)
