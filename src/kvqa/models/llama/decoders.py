"""The two runtimes under a Llama's decoding: OpenVINO on a CPU, PyTorch on a GPU."""

from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from kvqa.models.cpu import GROUP, CompiledGraph, ov
from kvqa.models.llama.convert import blocks, head_width

# Each number of tokens needs kernels of its own, and those that are kept fill memory.
_KERNELS = 80
# Room for keys and values grows by this many tokens, which is enough for most replies after a photo.
_ROOM = 96


class Decoder(Protocol):
    pads_cheaply: bool
    """Whether rows with prompts of different lengths are worth running together."""

    def embed(self, tokens: np.ndarray) -> np.ndarray:
        """Token ids, [B, N], to [B, N, D]."""

    def save(self) -> np.ndarray:
        """The keys and values of the one row that is held, [2 · layers, heads, T, width]."""

    def restore(self, rows: Sequence[np.ndarray]) -> None:
        """Hold these saved rows, of equal length, and nothing else. With none, one empty row is held."""

    def step(self, embeddings: np.ndarray, positions: np.ndarray, visible: np.ndarray, keep: np.ndarray) -> np.ndarray:
        """Append N tokens to each of B rows, which then hold T, and give next-token probabilities, [K, vocabulary].

        embeddings: [B, N, D]; positions: [B, N]; visible: [B, N, T], what each token attends to;
        keep: [K], flat indices into B·N. The result is valid until the next call.
        """


class OpenVinoDecoder:
    """Runs the graphs that `convert_llama` wrote to a folder."""

    pads_cheaply = False

    def __init__(self, folder: Path, config: dict[str, Any], group: int = GROUP, room: int = _ROOM) -> None:
        self._folder, self._blocks, self._group, self._room = folder, blocks(config), group, room
        self._tokens = np.load(folder / "tokens.npy", mmap_mode="r")
        shape = 2 * config["num_hidden_layers"], 1, config["num_key_value_heads"], 0, head_width(config)
        self._store = np.zeros(shape, np.float32)
        self._rows: Sequence[np.ndarray] = ()
        self._length, self._is_bound = 0, False
        self._graphs: list[Future[CompiledGraph]] = []
        self._loader = ThreadPoolExecutor(1)

    def start_loading(self) -> None:
        """Load in the background."""
        self._graphs = [
            self._loader.submit(self._load, number) if graph is None or graph.cancelled() else graph
            for number, graph in enumerate(self._graphs or [None] * len(self._blocks))
        ]

    def stop_loading(self) -> None:
        for graph in self._graphs:
            graph.cancel()

    def unload(self) -> None:
        """Free the graphs and the rows. The next step loads the graphs again."""
        self.stop_loading()
        wait(self._graphs)
        self._graphs, self._rows = [], ()
        self._make_room(1, 0, kept=0)

    def _load(self, number: int) -> CompiledGraph:
        """OpenVINO rearranges the weights at the first call, which takes longer than compiling."""
        graph = CompiledGraph(self._folder / f"block{number}.xml", kernels=_KERNELS, group=self._group)
        (_, _, heads, _, width), layers = self._store.shape, self._blocks[number]
        shapes = [(1, 1, self._tokens.shape[1]), (1, 1), (1, 1, 1, 2), *[(1, heads, 1, width)] * (2 * len(layers))]
        keep = [np.zeros(1, np.int64)] if layers is self._blocks[-1] else []
        graph.infer([*(np.zeros(shape, np.float32) for shape in shapes), *keep])
        return graph

    def embed(self, tokens: np.ndarray) -> np.ndarray:
        return self._tokens[tokens].astype(np.float32)

    def save(self) -> np.ndarray:
        return self._store[:, 0, :, : self._length].copy()

    def restore(self, rows: Sequence[np.ndarray]) -> None:
        self._length = rows[0].shape[2] if rows else 0
        is_held = list(map(id, rows)) == list(map(id, self._rows))
        self._rows = tuple(rows)
        self._make_room(len(rows) or 1, self._length + self._room, kept=self._length if is_held else 0)
        for number, row in enumerate(() if is_held else rows):
            self._store[:, number, :, : self._length] = row

    def _make_room(self, rows: int, room: int, kept: int) -> None:
        """The room never depends on what was run before, so that sums are always rounded alike."""
        layers, _, heads, _, width = self._store.shape
        if (shape := (layers, rows, heads, room, width)) != self._store.shape:
            earlier, self._store, self._is_bound = self._store, np.zeros(shape, np.float32), False
            if kept:
                self._store[:, :, :, :kept] = earlier[:, :, :, :kept]

    def step(self, embeddings: np.ndarray, positions: np.ndarray, visible: np.ndarray, keep: np.ndarray) -> np.ndarray:
        self.start_loading()
        rows, count = positions.shape
        start, room = self._length, self._store.shape[3]
        mask = np.full((rows, 1, count, room + count), -1e30, np.float32)
        mask[:, 0, :, :start][visible[..., :start]] = 0
        mask[:, 0, :, room:][visible[..., start:]] = 0
        states, written = embeddings, []
        for layers, compiling in zip(self._blocks, self._graphs, strict=True):
            graph, inputs = compiling.result(), {0: states, 1: positions.astype(np.float32), 2: mask}
            for port, part in enumerate(() if self._is_bound else self._store[2 * layers.start : 2 * layers.stop], 3):
                graph.bind(port, ov.Tensor(part, shared_memory=True))
            if layers is self._blocks[-1]:
                inputs[3 + 2 * len(layers)] = keep
            states, new = graph.infer(inputs, share_outputs=True).to_tuple()
            written.append(new)
        self._length, self._is_bound = start + count, True
        if self._length > room:
            self._make_room(rows, self._length + self._room, kept=start)
        for layers, new in zip(self._blocks, written, strict=True):
            self._store[2 * layers.start : 2 * layers.stop, :, :, start : self._length] = new
        return states[0]


class TorchDecoder:
    """A checkpoint's own transformers modules, on any PyTorch device."""

    pads_cheaply = True

    def __init__(self, decoder: Any, head: Any) -> None:
        self._decoder, self._head = decoder, head
        self._cache: Any = None

    def tensor(self, array: np.ndarray) -> Any:
        import torch

        dtype = self._decoder.dtype if array.dtype.kind == "f" else None
        return torch.as_tensor(array, dtype=dtype, device=self._decoder.device)

    def embed(self, tokens: np.ndarray) -> np.ndarray:
        return self._decoder.get_input_embeddings()(self.tensor(tokens)).float().cpu().numpy()

    def save(self) -> np.ndarray:
        parts = [part for layer in self._cache.layers for part in (layer.keys, layer.values)]
        return np.array([part[0].float().cpu().numpy() for part in parts])

    def restore(self, rows: Sequence[np.ndarray]) -> None:
        from transformers import DynamicCache

        self._cache = DynamicCache()
        for index, (keys, values) in enumerate(self.tensor(np.stack(rows, 1)).split(2) if rows else ()):
            self._cache.update(keys, values, index)

    def step(self, embeddings: np.ndarray, positions: np.ndarray, visible: np.ndarray, keep: np.ndarray) -> np.ndarray:
        output = self._decoder(
            inputs_embeds=self.tensor(embeddings),
            position_ids=self.tensor(positions),
            attention_mask=self.tensor(visible)[:, None],
            cache=self._cache,
            use_cache=True,
        )
        self._cache = output.cache
        logits = self._head(output.last_hidden_state.flatten(0, 1)[self.tensor(keep)])
        return logits.float().softmax(-1).cpu().numpy()
