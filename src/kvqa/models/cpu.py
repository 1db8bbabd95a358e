"""OpenVINO, imported without its telemetry, and the layers from which kvqa builds its graphs."""

import ctypes
import mmap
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

__all__ = ["CompiledGraph", "Layers", "floats", "op", "ov"]

Node = Any
GROUP = 64  # inputs that share one scale in 8 bits; it divides every layer width of SmolVLM
_WEIGHTS_A_SLICE = 500_000
_MILLISECONDS_MAPPED = 20


@cache
def _core() -> Any:
    return ov.Core()


def has_bfloat16() -> bool:
    return "BF16" in _core().get_property("CPU", "OPTIMIZATION_CAPABILITIES")


class CompiledGraph:
    """A saved graph, ready to run.

    With `bfloat16`, that format is used where the processor has it. Otherwise activations are float32, rounded to
    8 bits in groups wherever they meet 8-bit weights; groups keep an outlier from drowning its row.
    Kernels are built for each shape of input, and at most `kernels` of them are kept.
    """

    def __init__(self, path: Path, *, bfloat16: bool = False, kernels: int = 5000, group: int = GROUP) -> None:
        settings = {
            "INFERENCE_PRECISION_HINT": "bf16" if bfloat16 and has_bfloat16() else "f32",
            "DYNAMIC_QUANTIZATION_GROUP_SIZE": group,
            "INFERENCE_NUM_THREADS": int(os.environ.get("OMP_NUM_THREADS") or 0),
            "ENABLE_CPU_PINNING": False,
            "CPU_RUNTIME_CACHE_CAPACITY": str(kernels),
        }
        self._mapped, self._calls, graph = None, 0, path
        if path.suffix == ".xml":
            with path.with_suffix(".bin").open("rb") as file:
                self._mapped = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY)
            weights = ov.Tensor(np.frombuffer(self._mapped, np.uint8), shared_memory=True)
            graph = _core().read_model(path.read_bytes(), weights)
        self._request = _core().compile_model(graph, "CPU", settings).create_infer_request()
        self.bind = self._request.set_input_tensor

    def infer(self, inputs: Any, share_outputs: bool = False) -> Any:
        """With `share_outputs`, the results are valid until the next call."""
        self._calls += 1
        if not (self._mapped and self._calls.bit_count() == 1 and hasattr(mmap, "MADV_DONTNEED")):
            return self._request.infer(inputs, share_outputs=share_outputs)
        # OpenVINO runs on its own rearranged copy of the weights, made in the first calls. The file's pages go as soon
        # as they have been read, so that the weights are never in memory twice.
        self._request.start_async(inputs)
        while not self._request.wait_for(_MILLISECONDS_MAPPED):
            self._mapped.madvise(mmap.MADV_DONTNEED)
        self._mapped.madvise(mmap.MADV_DONTNEED)
        return self._request.results

    def release_buffers(self) -> None:
        """Otherwise those of the largest input so far are kept."""
        self._request.get_compiled_model().release_memory()


def return_free_memory() -> None:
    """Arrow and glibc keep what each thread has freed for that thread, which comes to hundreds of megabytes."""
    import pyarrow  # not before the language model has begun to load

    pyarrow.default_memory_pool().release_unused()
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)


def floats(values: Any) -> Node:
    return op.constant(np.asarray(values, np.float32))


def _quantised(weight: np.ndarray, group: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The levels, and each group's zero point and scale."""
    groups = weight.reshape(len(weight), -1, group)
    low, high = np.minimum(groups.min(2, keepdims=True), 0), np.maximum(groups.max(2, keepdims=True), 0)
    scale = np.maximum(high - low, 1e-12) / 255
    zero = np.round(-low / scale)
    return np.clip(np.round(groups / scale) + zero, 0, 255).astype(np.uint8), zero.astype(np.uint8), scale


class Layers:
    """Transformer layers over a checkpoint's weights, which are named as in its safetensors file."""

    def __init__(self, folder: Path, quantise: bool, group: int = GROUP) -> None:
        files = folder.glob("model*.safetensors")
        self._files = {name: file for file in files for name in safe_open(file, "pt").offset_keys()}
        self._quantise, self._group = quantise, group

    def __contains__(self, name: str) -> bool:
        return name in self._files

    def __getitem__(self, name: str) -> np.ndarray:
        """The file is mapped anew for each weight, so that the whole checkpoint is never in memory."""
        import torch

        with safe_open(self._files[name], "pt") as stored:
            return stored.get_tensor(name).to(torch.float32, copy=True).numpy()

    def matmul(self, x: Node, weight: np.ndarray) -> Node:
        """x·weightᵀ. Quantised weights take 8 bits, with a scale and a zero point for each group of inputs."""
        if not self._quantise:
            return op.matmul(x, floats(weight), False, True)
        # A slice at a time, since the steps in between take several times the weights' memory.
        slices = [_quantised(part, self._group) for part in np.array_split(weight, weight.size // _WEIGHTS_A_SLICE + 1)]
        levels, zero, scale = map(np.concatenate, zip(*slices, strict=True))
        stored, offset = (op.convert(op.constant(part), "f32") for part in (levels, zero))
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
