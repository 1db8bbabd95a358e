"""SmolVLM's vision tower and language model as OpenVINO graphs, built straight from the checkpoint."""

from pathlib import Path
from typing import Any

import numpy as np

from kvqa.models.cpu import Layers, floats, has_bfloat16, join_heads, op, ov, split_heads
from kvqa.models.hub import read_config
from kvqa.models.llama.convert import convert_llama


def convert(source: Path, folder: Path, quantise: bool) -> None:
    """Where the processor has bfloat16, the vision tower is no faster in 8 bits, and keeps its own weights."""
    config, layers, halve = read_config(source), Layers(source, quantise), quantise and has_bfloat16()
    vision = _vision(Layers(source, False) if halve else layers, config)
    ov.save_model(vision, folder / "vision.xml", compress_to_fp16=halve)
    convert_llama(layers, config["text_config"], "model.text_model", folder)


def _vision(layers: Layers, config: dict[str, Any]) -> Any:
    """Pixels in [-1, 1], [1, 3, side, side], to the image's tokens, [1, 64, D]."""
    vision, shuffle, root = config["vision_config"], config["scale_factor"], "model.vision_model"
    size, heads, patch = vision["hidden_size"], vision["num_attention_heads"], vision["patch_size"]
    grid, epsilon = vision["image_size"] // patch, vision["layer_norm_eps"]
    pixels = op.parameter([1, 3, grid * patch, grid * patch], np.float32)
    kernel = floats(layers[f"{root}.embeddings.patch_embedding.weight"])
    x = op.convolution(pixels, kernel, [patch, patch], [0, 0], [0, 0], [1, 1])
    x = op.transpose(op.reshape(x, [1, size, grid * grid], False), [0, 2, 1])
    offset = layers[f"{root}.embeddings.patch_embedding.bias"] + layers[f"{root}.embeddings.position_embedding.weight"]
    x = op.add(x, floats(offset))
    for index in range(vision["num_hidden_layers"]):
        at = f"{root}.encoder.layers.{index}"
        h = layers.layer_norm(x, f"{at}.layer_norm1", epsilon)
        q, k, v = (split_heads(layers.linear(h, f"{at}.self_attn.{p}_proj"), heads, size // heads) for p in "qkv")
        h = join_heads(op.scaled_dot_product_attention(q, k, v), size)
        x = op.add(x, layers.linear(h, f"{at}.self_attn.out_proj"))
        h = layers.linear(layers.layer_norm(x, f"{at}.layer_norm2", epsilon), f"{at}.mlp.fc1")
        x = op.add(x, layers.linear(op.gelu(h, "TANH"), f"{at}.mlp.fc2"))
    x = layers.layer_norm(x, f"{root}.post_layernorm", epsilon)
    cells = grid // shuffle
    x = op.transpose(op.reshape(x, [cells, shuffle, cells, shuffle * size], False), [0, 2, 1, 3])
    x = op.reshape(x, [1, cells * cells, -1], False)
    return ov.Model(
        [op.matmul(x, floats(layers["model.connector.modality_projection.proj.weight"]), False, True)], [pixels]
    )
