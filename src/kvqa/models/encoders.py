"""Pretrained encoders of text and images, on the GPU through PyTorch or on the CPU through OpenVINO."""

import warnings
from collections.abc import Callable, MutableMapping, Sequence
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch
from cachetools import LRUCache
from tokenizers import Tokenizer

from kvqa.models.cache import WorkCache
from kvqa.models.chatter import quiet_transformers
from kvqa.models.conversions import converted
from kvqa.models.cpu import CompiledGraph, ov
from kvqa.models.devices import device, precision
from kvqa.models.hub import fetch, model_folder
from kvqa.models.language import language_model

DEFAULT_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
_ROW = 64  # tokens in a row of packed texts, and so in a text; facts and answers are far shorter
_ROWS_A_CALL = 16  # bounds the memory of a call, and the shapes that kernels are built for
_REMEMBERED = 100_000  # texts; about 100 MB with MiniLM

Forward = Callable[..., torch.Tensor]


class _Part(torch.nn.Module):
    def __init__(self, folder: Path, loader: str, forward: Forward, dtype: torch.dtype) -> None:
        import transformers

        super().__init__()
        with quiet_transformers():
            self.model = getattr(transformers, loader).from_pretrained(folder, dtype=dtype).requires_grad_(False)
        self._forward = forward

    def forward(self, *inputs: torch.Tensor) -> torch.Tensor:
        return self._forward(self.model, *inputs).float()


def load_encoder(
    name: str, part: str, forward: Forward, example: Sequence[np.ndarray], loader: str = "AutoModel"
) -> Callable[..., np.ndarray]:
    """`forward(model, *inputs)` of a transformers model, as a function of arrays. `part` names its converted form."""
    if device() != "cpu":
        module = _Part(fetch(name), loader, forward, precision(device())).to(device())
        return lambda *arrays: module(*(torch.as_tensor(a, device=device()) for a in arrays)).cpu().numpy()

    def convert(source: Path, folder: Path) -> None:
        language_model().unload()
        module = _Part(source, loader, forward, torch.float32).eval()
        # Any number of rows, and for tokens any length. An example of one row would be taken for a fixed size.
        inputs = tuple(torch.tensor(array[[0, -1]]) for array in example)
        free = tuple(dict.fromkeys(range(2 if array.ndim == 2 else 1), torch.export.Dim.AUTO) for array in example)
        with warnings.catch_warnings(action="ignore"), quiet_transformers(), torch.no_grad():
            program = torch.export.export(module, inputs, dynamic_shapes=(free,))
            ov.save_model(ov.convert_model(program), folder / "graph.xml")

    request = CompiledGraph(converted(name, f"openvino-{part}-1", convert) / "graph.xml", bfloat16=True)
    return lambda *arrays: request.infer(arrays)[0].astype(np.float32)


def _means_of_texts(model: Any, tokens: torch.Tensor, positions: torch.Tensor, owners: torch.Tensor) -> torch.Tensor:
    """Each row holds several texts that cannot see each other. Every token gets its text's unit vector."""
    together = (owners[:, :, None] == owners[:, None]).to(model.dtype)
    # RoBERTa and its kin count positions from their padding token.
    positions = positions + getattr(model.embeddings, "padding_idx", -1) + 1
    states = model(input_ids=tokens, attention_mask=(together[:, None] - 1) * 1e4, position_ids=positions)
    return torch.nn.functional.normalize((together @ states.last_hidden_state).float(), dim=-1)


class TextEncoder:
    """Unit vectors of texts: the mean of a BERT-like model's last layer. Each text is embedded once, on demand."""

    def __init__(self, name: str) -> None:
        self.name = name
        self._vectors: MutableMapping[str, np.ndarray] = LRUCache(_REMEMBERED)

    @cached_property
    def _tokenizer(self) -> Tokenizer:
        tokenizer = Tokenizer.from_file(str(fetch(self.name) / "tokenizer.json"))
        tokenizer.no_padding()
        tokenizer.enable_truncation(_ROW)
        return tokenizer

    @cached_property
    def _run(self) -> Callable[..., np.ndarray]:
        owners = np.tri(2, 5, 3, dtype=np.int64)
        return load_encoder(self.name, "packed", _means_of_texts, [owners + 100, owners, owners])

    @cached_property
    def size(self) -> int:
        return self(["size"]).shape[1]

    def remember_all(self) -> None:
        """Lift the cap on what is remembered, for training, which meets the same texts in every epoch."""
        self._vectors = dict(self._vectors)

    def preload(self, texts: Sequence[str]) -> None:
        """Embed in bulk what most questions need, and keep it on disk for the next process."""
        stored, key = WorkCache("texts"), (model_folder(self.name).name, device(), tuple(texts))
        if (vectors := stored.get_array(key)) is None:
            stored.put_array(key, vectors := self(texts))
        self._vectors.update({text: row for text, row in zip(texts, vectors, strict=True) if text not in self._vectors})

    def __call__(self, texts: Sequence[str]) -> np.ndarray:
        """[len(texts), size], float16."""
        found = {text: self._vectors.get(text) for text in texts}
        if missing := [text for text, vector in found.items() if vector is None]:
            fresh = dict(zip(missing, self._embed(missing), strict=True))
            self._vectors.update(fresh)
            found.update(fresh)
        return np.array([found[text] for text in texts]) if texts else np.zeros((0, self.size), np.float16)

    def _embed(self, texts: list[str]) -> list[np.ndarray]:
        """Texts are packed into rows of one length: little padding, and few shapes to build kernels for."""
        slots: list[tuple[int, int, int]] = []
        starts = []
        for owner, encoding in enumerate(self._tokenizer.encode_batch_fast(texts)):
            if len(encoding) > (room := -len(slots) % _ROW):
                slots += [(1, 0, -1)] * room
            starts.append(len(slots))
            slots += [(token, position, owner) for position, token in enumerate(encoding.ids)]
        slots += [(1, 0, -1)] * (-len(slots) % _ROW)
        inputs, wanted, vectors = np.array(slots).T.reshape(3, -1, _ROW), np.array(starts), []
        for first in range(0, inputs.shape[1], _ROWS_A_CALL):
            states = np.concatenate(self._run(*map(np.ascontiguousarray, inputs[:, first : first + _ROWS_A_CALL])))
            places = wanted - first * _ROW
            vectors += [states[place].astype(np.float16) for place in places[(places >= 0) & (places < len(states))]]
        return vectors


_encoders = cache(TextEncoder)


def text_encoder(name: str = DEFAULT_ENCODER) -> TextEncoder:
    """The one encoder of that name, so that all stages share what it has embedded."""
    return _encoders(name)
