"""Choosing between the CPU and a GPU."""

import os
from functools import cache

import torch

from kvqa.models.cpu import has_bfloat16


@cache
def device() -> str:
    """A CUDA GPU where there is one, else the CPU; `KVQA_DEVICE` names another PyTorch device."""
    return os.environ.get("KVQA_DEVICE") or ("cuda" if torch.cuda.is_available() else "cpu")


def precision(name: str) -> torch.dtype:
    """The type in which a pretrained PyTorch model runs on that device."""
    return torch.bfloat16 if name.startswith("cuda") and torch.cuda.is_bf16_supported() else torch.float32


def training_precision() -> torch.autocast:
    """Mixed precision, where the hardware computes in bfloat16."""
    kind = torch.device(device()).type
    fast = has_bfloat16() if kind == "cpu" else precision(device()) == torch.bfloat16
    return torch.autocast(kind, torch.bfloat16, enabled=fast)
