"""Choosing between the CPU and a GPU."""

import os
from functools import cache

import torch


@cache
def device() -> str:
    """A CUDA GPU where there is one, else the CPU; `KVQA_DEVICE` names another PyTorch device."""
    return os.environ.get("KVQA_DEVICE") or ("cuda" if torch.cuda.is_available() else "cpu")


def precision(name: str) -> torch.dtype:
    """The type in which a pretrained PyTorch model runs on that device."""
    return torch.bfloat16 if name.startswith("cuda") and torch.cuda.is_bf16_supported() else torch.float32
