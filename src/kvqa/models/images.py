"""Embeddings, as unit vectors: SigLIP's of images and of texts, and DINOv2's of images."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from PIL import Image
from tokenizers import Tokenizer

from kvqa.models.encoders import load_encoder
from kvqa.models.hub import fetch
from kvqa.models.language import language_model

SIGLIP, DINO = "google/siglip-base-patch16-224", "facebook/dinov2-small"
SIGLIP_SIZE, DINO_SIZE = 768, 384

_SIDE = 224
_TOKENS = 64
"""SigLIP reads its last position, so a text is always padded to the length that it was trained on."""
_IMAGENET_MEAN = np.array([0.485, 0.456, 0.406], np.float32)[:, None, None]
_IMAGENET_DEVIATION = np.array([0.229, 0.224, 0.225], np.float32)[:, None, None]


def unit(vectors: np.ndarray) -> np.ndarray:
    """Scaled to length 1 along the last axis. Zero stays zero."""
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-9)


@cache
def _image_tower(name: str) -> Callable[..., np.ndarray]:
    def forward(model: Any, pixels: Any) -> Any:
        return (model.vision_model if name == SIGLIP else model)(pixels).pooler_output

    return load_encoder(name, "image", forward, [np.zeros((2, 3, _SIDE, _SIDE), np.float32)])


@cache
def _text_tower() -> tuple[Tokenizer, Callable[..., np.ndarray]]:
    language_model().unload()  # With every model loaded there is no room for both.
    tokenizer = Tokenizer.from_file(str(fetch(SIGLIP) / "tokenizer.json"))
    tokenizer.enable_truncation(_TOKENS)
    tokenizer.enable_padding(length=_TOKENS, pad_id=tokenizer.token_to_id("</s>"))
    example = [np.ones((2, _TOKENS), np.int64)]
    return tokenizer, load_encoder(SIGLIP, "text", lambda model, ids: model.text_model(ids).pooler_output, example)


def release_text_tower() -> None:
    """Free its memory. It is loaded again when a new text comes."""
    _text_tower.cache_clear()


def _pixels(image: Image.Image) -> np.ndarray:
    """[1, 3, side, side] from 0 to 1. The image is squashed, not cropped, so that nothing at its edge is lost."""
    square = np.asarray(image.resize((_SIDE, _SIDE), Image.Resampling.BICUBIC), np.float32)
    return np.ascontiguousarray(square.transpose(2, 0, 1))[None] / 255


def siglip_image(image: Image.Image) -> np.ndarray:
    """[SIGLIP_SIZE], comparable with `siglip_text`."""
    return unit(_image_tower(SIGLIP)(_pixels(image) * 2 - 1)[0])


def dino_image(image: Image.Image) -> np.ndarray:
    """[DINO_SIZE], comparable with other images only."""
    return unit(_image_tower(DINO)((_pixels(image) - _IMAGENET_MEAN) / _IMAGENET_DEVIATION)[0])


def siglip_text(name: str) -> np.ndarray:
    """[SIGLIP_SIZE]: the vector of "a photo of" that name."""
    tokenizer, run = _text_tower()
    return unit(run(np.array([tokenizer.encode(f"a photo of {name}").ids]))[0])
