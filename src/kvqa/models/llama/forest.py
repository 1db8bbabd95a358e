"""Token trees: many sequences that share their beginnings, run side by side.

Each photo has one row of slots in the decoder's cache. A token attends to its ancestors alone, so prompts share the
image and any common words, and a beam branches without copying the cache.
"""

from collections.abc import Sequence

import numpy as np

from kvqa.models.llama.decoders import Decoder

ROOT = -1
"""The parent of a first token: the end of the prefix that every sequence of a photo shares."""
_FEW = 12
# Tokens of a prefix that are read at once. The memory of a step grows with them, and stays.
_LONGEST_STEP = 72


def read_prefix(decoder: Decoder, embeddings: np.ndarray) -> np.ndarray:
    """The keys and values of the tokens with which all of a row's prompts begin."""
    decoder.restore([])
    for start in range(0, len(embeddings), _LONGEST_STEP):
        places = np.arange(start, min(start + _LONGEST_STEP, len(embeddings)))
        visible = places[:, None] >= np.arange(places[-1] + 1)
        decoder.step(embeddings[None, places], places[None], visible[None], np.zeros(1, np.int64))
    return decoder.save()


def _padded(count: int, before: int) -> int:
    """How many tokens to run. A change costs as much as ten more, and a number not met lately needs new kernels."""
    return before if count <= before <= _FEW else count if count == 1 else count + -count % (4 if count <= _FEW else 8)


class Tree:
    """One photo's tokens after its prefix."""

    def __init__(self) -> None:
        self.tokens: list[int] = []
        self.ancestors: list[np.ndarray] = []
        self._children: dict[tuple[int, int], int] = {}

    def add(self, parent: int, token: int) -> int:
        """A new slot under `parent`."""
        slot = len(self.tokens)
        self.tokens.append(token)
        self.ancestors.append(np.array([slot]) if parent == ROOT else np.append(self.ancestors[parent], slot))
        return slot

    def extend(self, slot: int, tokens: Sequence[int]) -> list[int]:
        """The slots of a path below `slot`, reusing those that earlier paths made."""
        path = []
        for token in tokens:
            if (slot, token) not in self._children:
                self._children[slot, token] = self.add(slot, token)
            slot = self._children[slot, token]
            path.append(slot)
        return path


class Forest:
    """Runs the new tokens of several trees in one step."""

    def __init__(self, decoder: Decoder, prefixes: Sequence[np.ndarray], trees: Sequence[Tree]) -> None:
        decoder.restore(prefixes)
        self._offset = prefixes[0].shape[2]
        self._decoder = decoder
        self._trees = trees
        self._done = self._width = 0

    def run(self, wanted: Sequence[tuple[int, int]]) -> dict[tuple[int, int], np.ndarray]:
        """Next-token probabilities after each wanted (tree, new slot), valid until the next run."""
        self._width = _padded(max(len(tree.tokens) for tree in self._trees) - self._done, self._width)
        start, end = self._done, self._done + self._width
        visible = np.zeros((len(self._trees), end - start, self._offset + end), bool)
        visible[:, :, : self._offset] = True
        positions = np.zeros(visible.shape[:2], np.int64)
        for row, tree in enumerate(self._trees):
            while len(tree.tokens) < end:
                tree.add(ROOT, 0)
            for column, ancestors in enumerate(tree.ancestors[start:]):
                visible[row, column, self._offset + ancestors] = True
                positions[row, column] = self._offset + len(ancestors) - 1
        embeddings = self._decoder.embed(np.array([tree.tokens[start:] for tree in self._trees]))
        keep = np.array([row * (end - start) + slot - start for row, slot in wanted])
        self._done = end
        return dict(zip(wanted, self._decoder.step(embeddings, positions, visible, keep), strict=True))
