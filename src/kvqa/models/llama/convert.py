"""A Llama as OpenVINO graphs, built straight from the checkpoint."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from kvqa.models.cpu import Layers, Node, floats, join_heads, op, ov, split_heads

# Weights in one graph. Converting a graph needs its weights twice over, and each graph has buffers of its own.
_WEIGHTS_A_BLOCK = 560_000_000


def blocks(config: dict[str, Any]) -> list[range]:
    """The layers of each graph."""
    size, depth = config["hidden_size"], config["num_hidden_layers"]
    attention = 2 * head_width(config) * (config["num_attention_heads"] + config["num_key_value_heads"])
    step = max(_WEIGHTS_A_BLOCK // (size * (attention + 3 * config["intermediate_size"])), 1)
    return [range(first, min(first + step, depth)) for first in range(0, depth, step)]


def head_width(config: dict[str, Any]) -> int:
    return config.get("head_dim") or config["hidden_size"] // config["num_attention_heads"]


def convert_llama(layers: Layers, config: dict[str, Any], root: str, folder: Path) -> None:
    """`root` is what the names of the decoder's weights begin with."""
    for number, indices in enumerate(blocks(config)):
        ov.save_model(_block(layers, config, root, indices), folder / f"block{number}.xml", compress_to_fp16=False)
    np.save(folder / "tokens.npy", layers[f"{root}.embed_tokens.weight"].astype(np.float16))


def _block(layers: Layers, config: dict[str, Any], root: str, indices: Sequence[int]) -> Any:
    """Some layers of one step: N new tokens in each of B rows, which have room for T earlier ones.

    Inputs: states [B, N, D], positions [B, N], mask [B, 1, N, T + N], each layer's earlier keys and values
    [B, heads, T, width], and for the last block the places to keep. Outputs: the states, or from the last block the
    next-token probabilities; and the new keys and values [2 · layers, B, heads, N, width].

    The caller owns the keys and values, so they are never copied, and shapes stay the same from step to step.
    Attention is plain products, with the queries that share a key head stacked. OpenVINO's fused kernel sums in an
    order that depends on the batch, so a photo alone would get other words than in a batch.
    """
    size, width = config["hidden_size"], head_width(config)
    heads, shared, last = config["num_attention_heads"], config["num_key_value_heads"], config["num_hidden_layers"] - 1
    states = op.parameter([-1, -1, size], np.float32)
    positions = op.parameter([-1, -1], np.float32)
    mask = op.parameter([-1, 1, -1, -1], np.float32)
    earlier = [op.parameter([-1, shared, -1, width], np.float32) for _ in range(2 * len(indices))]
    keep = op.parameter([-1], np.int64)
    stacked_mask = op.concat([mask] * (heads // shared), 2)
    lengths = op.concat([op.gather(op.shape_of(earlier[0]), [2], 0), op.gather(op.shape_of(states), [1], 0)], 0)
    frequencies = np.tile(float(config["rope_theta"]) ** -(np.arange(0, width, 2) / width), 2)
    angles = op.multiply(op.unsqueeze(positions, [1, 3]), floats(frequencies))
    cos, sin = op.cos(angles), op.sin(angles)

    def norm(x: Node, name: str) -> Node:
        mean = op.reduce_mean(op.power(x, floats(2)), [-1], True)
        inverse = op.power(op.sqrt(op.add(mean, floats(config["rms_norm_eps"]))), floats(-1))
        return op.multiply(floats(layers[f"{name}.weight"]), op.multiply(x, inverse))

    def rotate(x: Node) -> Node:
        first, second = op.slice(x, [0], [width // 2], [1], [3]), op.slice(x, [width // 2], [2**63 - 1], [1], [3])
        turned = op.concat([op.multiply(second, floats(-1)), first], -1)
        return op.add(op.multiply(x, cos), op.multiply(turned, sin))

    x, written = states, []
    for index, keys, values in zip(indices, earlier[::2], earlier[1::2], strict=True):
        at = f"{root}.layers.{index}"
        h = norm(x, f"{at}.input_layernorm")
        q, k, v = layers.side_by_side(h, [f"{at}.self_attn.{part}_proj" for part in "qkv"])
        q, k = rotate(split_heads(q, heads, width)), rotate(split_heads(k, shared, width))
        v = split_heads(v, shared, width)
        written += [k, v]
        q = op.reshape(op.multiply(q, floats(width**-0.5)), [0, shared, -1, width], True)
        scores = op.concat([op.matmul(q, keys, False, True), op.matmul(q, k, False, True)], 3)
        before, now = op.variadic_split(op.softmax(op.add(scores, stacked_mask), 3), 3, lengths).outputs()
        h = op.add(op.matmul(before, values, False, False), op.matmul(now, v, False, False))
        h = join_heads(op.reshape(h, [0, heads, -1, width], True), heads * width)
        if index == last:
            x, h = (op.gather(op.reshape(part, [1, -1, size], False), keep, 1) for part in (x, h))
        x = op.add(x, layers.linear(h, f"{at}.self_attn.o_proj"))
        h = norm(x, f"{at}.post_attention_layernorm")
        gate, up = layers.side_by_side(h, [f"{at}.mlp.gate_proj", f"{at}.mlp.up_proj"])
        x = op.add(x, layers.linear(op.multiply(op.swish(gate), up), f"{at}.mlp.down_proj"))
    inputs = [states, positions, mask, *earlier]
    if last in indices:
        head = "lm_head" if "lm_head.weight" in layers else f"{root}.embed_tokens"
        x, inputs = op.softmax(layers.linear(norm(x, f"{root}.norm"), head), -1), [*inputs, keep]
    return ov.Model([x, op.concat([op.unsqueeze(part, 0) for part in written], 0)], inputs)
