"""Choosing between the CPU and a GPU. PyTorch takes a second to import, and models can be loading meanwhile."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib.metadata import version
from typing import TYPE_CHECKING

from threadpoolctl import ThreadpoolController

from kvqa.models.cpu import has_bfloat16

if TYPE_CHECKING:
    import torch


@cache
def device() -> str:
    """A CUDA GPU where there is one, else the CPU; `KVQA_DEVICE` names another PyTorch device."""
    if named := os.environ.get("KVQA_DEVICE") or ("cpu" if version("torch").endswith("+cpu") else ""):
        return named
    import torch

    return "cuda" if torch.cuda.is_available() else "cpu"


def precision(name: str) -> "torch.dtype":
    """bfloat16 on a device that computes in it. Where it is only emulated, float32 is faster."""
    import torch

    if name.startswith("cuda"):
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = name == "cpu" and has_bfloat16()
    return torch.bfloat16 if native else torch.float32


def training_precision() -> "torch.autocast":
    """Mixed precision, where the hardware computes in bfloat16."""
    import torch

    return torch.autocast(torch.device(device()).type, torch.bfloat16, enabled=precision(device()) == torch.bfloat16)


_pools = cache(ThreadpoolController)


@contextmanager
def small_work() -> Iterator[None]:
    """Keep PyTorch and numpy to one thread. After a small product, their idle threads spin on OpenVINO's cores."""
    import torch

    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        with _pools().limit(limits=1, user_api="blas"):
            yield
    finally:
        torch.set_num_threads(threads)
