"""OpenVINO, imported without its telemetry, and the layers from which kvqa builds its graphs."""

import os
import sys
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import safe_open

# Importing OpenVINO reports to its makers, unless this package is missing.
sys.modules.setdefault("openvino_telemetry", None)  # type: ignore[arg-type]
# oneDNN keeps a thousand kernels of its own, most of a gigabyte, for shapes that decoding seldom meets again.
os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "64")

import openvino as ov  # noqa: E402
import openvino.opset13 as op  # noqa: E402

__all__ = ["Layers", "compile_graph", "floats", "op", "ov"]

Node = Any
_GROUP = 64  # inputs that share one scale in 8 bits; it divides every layer width of SmolVLM


@cache
def _core() -> Any:
    return ov.Core()


def has_bfloat16() -> bool:
    return "BF16" in _core().get_property("CPU", "OPTIMIZATION_CAPABILITIES")


def compile_graph(path: Path, *, bfloat16: bool = False, kernels: int = 5000) -> Any:
    """An inference request for a saved graph.

    With `bfloat16`, that format is used where the processor has it. Otherwise activations are float32, rounded to
    8 bits in groups wherever they meet 8-bit weights; groups keep an outlier from drowning its row.
    Kernels are built for each shape of input, and at most `kernels` of them are kept.
    """
    settings = {
        "INFERENCE_PRECISION_HINT": "bf16" if bfloat16 and has_bfloat16() else "f32",
        "DYNAMIC_QUANTIZATION_GROUP_SIZE": _GROUP,
        "INFERENCE_NUM_THREADS": int(os.environ.get("OMP_NUM_THREADS") or 0),
        "ENABLE_CPU_PINNING": False,
        "CPU_RUNTIME_CACHE_CAPACITY": str(kernels),
    }
    return _core().compile_model(path, "CPU", settings).create_infer_request()


def floats(values: Any) -> Node:
    return op.constant(np.asarray(values, np.float32))


class Layers:
    """Transformer layers over a checkpoint's weights, which are named as in its safetensors file."""

    def __init__(self, folder: Path, quantise: bool) -> None:
        files = folder.glob("model*.safetensors")
        self._files = {name: file for file in files for name in safe_open(file, "pt").offset_keys()}
        self._quantise = quantise

    def __contains__(self, name: str) -> bool:
        return name in self._files

    def __getitem__(self, name: str) -> np.ndarray:
        """The file is mapped anew for each weight, so that the whole checkpoint is never in memory."""
        with safe_open(self._files[name], "pt") as stored:
            return stored.get_tensor(name).float().numpy().copy()

    def matmul(self, x: Node, weight: np.ndarray) -> Node:
        """x·weightᵀ. Quantised weights take 8 bits, with a scale and a zero point for each group of inputs."""
        if not self._quantise:
            return op.matmul(x, floats(weight), False, True)
        groups = weight.reshape(len(weight), -1, _GROUP)
        low, high = np.minimum(groups.min(2, keepdims=True), 0), np.maximum(groups.max(2, keepdims=True), 0)
        scale = np.maximum(high - low, 1e-12) / 255
        zero = np.round(-low / scale)
        levels = np.clip(np.round(groups / scale) + zero, 0, 255)
        stored, offset = (op.convert(op.constant(part.astype(np.uint8)), "f32") for part in (levels, zero))
        restored = op.reshape(op.multiply(op.subtract(stored, offset), floats(scale)), list(weight.shape), False)
        return op.matmul(x, restored, False, True)

    def linear(self, x: Node, name: str) -> Node:
        y = self.matmul(x, self[f"{name}.weight"])
        return op.add(y, floats(self[f"{name}.bias"])) if f"{name}.bias" in self else y

    def side_by_side(self, x: Node, names: list[str]) -> list[Node]:
        """Several linear layers without bias, as one product."""
        weights = [self[f"{name}.weight"] for name in names]
        return op.variadic_split(self.matmul(x, np.concatenate(weights)), -1, [len(w) for w in weights]).outputs()

    def layer_norm(self, x: Node, name: str, epsilon: float) -> Node:
        normal = op.mvn(x, op.constant([-1]), True, epsilon, "inside_sqrt")
        return op.add(op.multiply(normal, floats(self[f"{name}.weight"])), floats(self[f"{name}.bias"]))


def split_heads(x: Node, heads: int, width: int) -> Node:
    """[B, N, heads·width] to [B, heads, N, width]."""
    return op.transpose(op.reshape(x, [0, 0, heads, width], True), [0, 2, 1, 3])


def join_heads(x: Node, size: int) -> Node:
    """[B, heads, N, width] to [B, N, size]."""
    return op.reshape(op.transpose(x, [0, 2, 1, 3]), [0, 0, size], True)
