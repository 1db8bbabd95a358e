"""SmolVLM's vision tower and language model as OpenVINO graphs, built straight from the checkpoint."""

from pathlib import Path
from typing import Any

import numpy as np

from kvqa.models.cpu import Layers, Node, floats, has_bfloat16, join_heads, op, ov, split_heads
from kvqa.models.hub import read_config


def convert(source: Path, folder: Path, quantise: bool) -> None:
    """Where the processor has bfloat16, the vision tower is no faster in 8 bits, and keeps its own weights."""
    config, layers, halve = read_config(source), Layers(source, quantise), quantise and has_bfloat16()
    vision = _vision(Layers(source, False) if halve else layers, config)
    ov.save_model(vision, folder / "vision.xml", compress_to_fp16=halve)
    ov.save_model(_language(layers, config["text_config"]), folder / "language.xml", compress_to_fp16=False)
    np.save(folder / "tokens.npy", layers["model.text_model.embed_tokens.weight"].astype(np.float16))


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


def _language(layers: Layers, config: dict[str, Any]) -> Any:
    """One step of a Llama whose keys and values stay inside the graph; see `Runtime.step` for the inputs.

    Attention is plain products, with the queries that share a key head stacked. OpenVINO's fused kernel sums in an
    order that depends on the batch, so a photo alone would get other words than in a batch.
    """
    size, width = config["hidden_size"], config["head_dim"]
    heads, shared, depth = config["num_attention_heads"], config["num_key_value_heads"], config["num_hidden_layers"]
    embeddings = op.parameter([-1, -1, size], np.float32)
    positions = op.parameter([-1, -1], np.float32)
    mask = op.parameter([-1, 1, -1, -1], np.float32)
    keep = op.parameter([-1], np.int64)
    stacked_mask = op.concat([mask] * (heads // shared), 2)
    frequencies = np.tile(float(config["rope_theta"]) ** -(np.arange(0, width, 2) / width), 2)
    angles = op.multiply(op.unsqueeze(positions, [1, 3]), floats(frequencies))
    cos, sin = op.cos(angles), op.sin(angles)
    writes = []

    def norm(x: Node, name: str) -> Node:
        mean = op.reduce_mean(op.power(x, floats(2)), [-1], True)
        inverse = op.power(op.sqrt(op.add(mean, floats(config["rms_norm_eps"]))), floats(-1))
        return op.multiply(floats(layers[f"{name}.weight"]), op.multiply(x, inverse))

    def rotate(x: Node) -> Node:
        first, second = op.slice(x, [0], [width // 2], [1], [3]), op.slice(x, [width // 2], [2**63 - 1], [1], [3])
        turned = op.concat([op.multiply(second, floats(-1)), first], -1)
        return op.add(op.multiply(x, cos), op.multiply(turned, sin))

    def remember(x: Node, name: str) -> Node:
        info = ov.op.util.VariableInfo()
        info.data_shape, info.data_type, info.variable_id = ov.PartialShape([-1, shared, -1, width]), ov.Type.f32, name
        variable = ov.op.util.Variable(info)
        whole = op.concat([op.read_value(variable), x], 2)
        writes.append(op.assign(whole, variable))
        return whole

    x = embeddings
    for index in range(depth):
        at = f"model.text_model.layers.{index}"
        h = norm(x, f"{at}.input_layernorm")
        q, k, v = layers.side_by_side(h, [f"{at}.self_attn.{part}_proj" for part in "qkv"])
        q, k = rotate(split_heads(q, heads, width)), rotate(split_heads(k, shared, width))
        v = split_heads(v, shared, width)
        q = op.reshape(op.multiply(q, floats(width**-0.5)), [0, shared, -1, width], True)
        scores = op.add(op.matmul(q, remember(k, f"key{index}"), False, True), stacked_mask)
        h = op.matmul(op.softmax(scores, 3), remember(v, f"value{index}"), False, False)
        h = join_heads(op.reshape(h, [0, heads, -1, width], True), heads * width)
        if index == depth - 1:
            x, h = (op.gather(op.reshape(part, [1, -1, size], False), keep, 1) for part in (x, h))
        x = op.add(x, layers.linear(h, f"{at}.self_attn.o_proj"))
        h = norm(x, f"{at}.post_attention_layernorm")
        gate, up = layers.side_by_side(h, [f"{at}.mlp.gate_proj", f"{at}.mlp.up_proj"])
        x = op.add(x, layers.linear(op.multiply(op.swish(gate), up), f"{at}.mlp.down_proj"))
    logits = layers.linear(norm(x, "model.text_model.norm"), "lm_head")
    return ov.Model([op.result(op.softmax(logits, -1))], writes, [embeddings, positions, mask, keep])
