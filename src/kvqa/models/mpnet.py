"""MPNet (Song et al. 2020) in plain PyTorch, with low-rank adapters (Hu et al. 2022) on its top layers.

Tokens are packed without padding, and the frozen layers run apart from the adapted ones, so that training pays for them
once. The pretrained weights are mapped from their file: nothing is copied at start-up.
"""

from collections.abc import Sequence
from math import log
from pathlib import Path

import torch
from safetensors.torch import load_file, save_file
from tokenizers import Tokenizer
from torch import Tensor, nn
from torch.nn import functional

from kvqa.models.conversions import converted
from kvqa.models.cpu import has_bfloat16
from kvqa.models.devices import device
from kvqa.models.hub import fetch

MPNET = "sentence-transformers/all-mpnet-base-v2"
SIZE = 768
_FILE = "model.safetensors"
_LAYERS = 12
_FROZEN = 8
_HEADS = 12
_RANK = 32
_FIRST_POSITION = 2
_SHAPES = {
    "attention.attn.q": (SIZE, SIZE),
    "attention.attn.k": (SIZE, SIZE),
    "attention.attn.v": (SIZE, SIZE),
    "attention.attn.o": (SIZE, SIZE),
    "intermediate.dense": (SIZE, 4 * SIZE),
    "output.dense": (4 * SIZE, SIZE),
}


def filled(lengths: Sequence[int]) -> Tensor:
    """[B, L]: the places of a padded batch that hold a token."""
    return torch.arange(max(lengths), device=device()) < torch.tensor(lengths, device=device())[:, None]


def padded(packed: Tensor, mask: Tensor) -> Tensor:
    """[T, D] to [B, L, D], with zeros where `mask` is false."""
    return packed.new_zeros(*mask.shape, packed.shape[1]).index_put((mask,), packed)


def _halve(source: Path, folder: Path) -> None:
    """The layers' matrices in bfloat16. A question is short, so its time is that of reading them from memory."""
    weights = load_file(source / _FILE)
    matrices = {name: each.bfloat16() for name, each in weights.items() if ".layer." in name and each.ndim == 2}
    save_file(weights | matrices, folder / _FILE)


class Mpnet(nn.Module):
    """Only the adapters are parameters. Untrained, they change nothing."""

    def __init__(self) -> None:
        super().__init__()
        folder = fetch(MPNET)
        self.tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self.tokenizer.no_padding()
        self.tokenizer.no_truncation()
        in_halves = device() == "cpu" and has_bfloat16()
        self._weights = load_file((converted(MPNET, "bfloat16-1", _halve) if in_halves else folder) / _FILE, device())
        self.adapters = nn.ModuleDict()
        for layer in range(_FROZEN, _LAYERS):
            for part, (inputs, outputs) in _SHAPES.items():
                down, up = nn.Linear(inputs, _RANK, bias=False), nn.Linear(_RANK, outputs, bias=False)
                nn.init.zeros_(up.weight)
                self.adapters[f"encoder.layer.{layer}.{part}".replace(".", "_")] = nn.Sequential(down, up)

    @torch.no_grad()
    def frozen(self, texts: Sequence[Sequence[int]]) -> list[Tensor]:
        """Each text's token ids to its states under the adapted layers, [length, SIZE]."""
        lengths = [len(ids) for ids in texts]
        mask = filled(lengths)
        words = self._weights["embeddings.word_embeddings.weight"][[id_ for ids in texts for id_ in ids]]
        places = self._weights["embeddings.position_embeddings.weight"][mask.nonzero()[:, 1] + _FIRST_POSITION]
        states = self._norm(words + places, "embeddings.LayerNorm")
        return list(self._layers(states, mask, range(_FROZEN)).split(lengths))

    def forward(self, frozen: Sequence[Tensor]) -> list[Tensor]:
        """From the result of `frozen` to the last layer's states."""
        lengths = [len(states) for states in frozen]
        states = torch.cat(list(frozen)).to(device(), torch.float32)
        return list(self._layers(states, filled(lengths), range(_FROZEN, _LAYERS)).split(lengths))

    def _layers(self, x: Tensor, mask: Tensor, layers: range) -> Tensor:
        bias = self._relative_bias(mask.shape[1]).masked_fill(~mask[:, None, None], -1e4)
        for layer in layers:
            at = f"encoder.layer.{layer}"
            q, k, v = (
                padded(self._linear(x, f"{at}.attention.attn.{part}"), mask).unflatten(2, (_HEADS, -1)).transpose(1, 2)
                for part in "qkv"
            )
            attended = functional.scaled_dot_product_attention(q, k, v, bias).transpose(1, 2)[mask].flatten(1)
            x = self._norm(x + self._linear(attended, f"{at}.attention.attn.o"), f"{at}.attention.LayerNorm")
            hidden = functional.gelu(self._linear(x, f"{at}.intermediate.dense"))
            x = self._norm(x + self._linear(hidden, f"{at}.output.dense"), f"{at}.output.LayerNorm")
        return x

    def _linear(self, x: Tensor, name: str) -> Tensor:
        weight = self._weights[f"{name}.weight"]
        y = functional.linear(x.to(weight.dtype), weight) + self._weights[f"{name}.bias"]
        key = name.replace(".", "_")
        return y + self.adapters[key](functional.dropout(x, 0.1, self.training)) if key in self.adapters else y

    def _norm(self, x: Tensor, name: str) -> Tensor:
        return functional.layer_norm(x, (SIZE,), self._weights[f"{name}.weight"], self._weights[f"{name}.bias"])

    def _relative_bias(self, length: int) -> Tensor:
        """[1, heads, L, L]. Each direction has 16 buckets: 8 exact distances, then logarithmic ones up to 128."""
        places = torch.arange(length, device=device())
        behind = places[:, None] - places
        distance = behind.abs()
        far = (8 + ((distance.clamp(min=8) / 8).log() / log(128 / 8) * 8).long()).clamp(max=15)
        buckets = 16 * (behind < 0) + torch.where(distance < 8, distance, far)
        return self._weights["encoder.relative_attention_bias.weight"][buckets].permute(2, 0, 1)[None]
