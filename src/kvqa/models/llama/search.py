"""Greedy decoding and beam search over a token tree."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from kvqa.models.llama.forest import ROOT, Tree

# A reply less probable than this is not worth a slot.
_FLOOR = 0.002


@dataclass(frozen=True)
class Hypothesis:
    tokens: tuple[int, ...]
    probability: float
    greedy: bool
    slot: int


class Search:
    """Finds the greedy reply and the `width` most probable ones below one slot of a tree.

    With `least`, only replies at least that probable are wanted, whether greedy or not.
    """

    def __init__(self, tree: Tree, slot: int, width: int, max_tokens: int, stop: int, least: float = 0) -> None:
        self._tree, self._width, self._max_tokens, self._stop = tree, width, max_tokens, stop
        self._floor = least or _FLOOR
        self.live = [Hypothesis((), 1.0, not least, slot)]
        self._finished: list[Hypothesis] = []

    @property
    def slots(self) -> list[int]:
        """Those whose next tokens it needs. It has ended when there are none."""
        return [one.slot for one in self.live]

    def idle(self) -> None:
        """An ended search keeps its place in a step, so that the others are rounded the same way in any batch."""
        self._tree.add(ROOT, 0)

    def advance(self, following: Mapping[int, np.ndarray]) -> None:
        """Take one token more, given the next-token probabilities after each of `slots`."""
        ranked = sorted((done.probability for done in self._finished), reverse=True)
        floor = max([self._floor, *ranked[self._width - 1 : self._width]])
        grown = []
        for parent in self.live:
            row = following[parent.slot]
            best = int(row.argmax()) if parent.greedy else None
            tokens = set() if best is None else {best}
            if self._width > 1:
                tokens.update(np.flatnonzero(row > floor / max(parent.probability, _FLOOR)).tolist())
            for token in sorted(tokens):
                probability = parent.probability * float(row[token])
                if token == best or probability > floor:
                    grown.append(Hypothesis((*parent.tokens, token), probability, token == best, parent.slot))
        self.live = []
        for child in _ranked(grown):
            if child.tokens[-1] == self._stop or (child.greedy and len(child.tokens) == self._max_tokens):
                self._finished.append(child)
            elif len(self.live) < self._width and len(child.tokens) < self._max_tokens:
                slot = self._tree.add(child.slot, child.tokens[-1])
                self.live.append(Hypothesis(child.tokens, child.probability, child.greedy, slot))

    def replies(self) -> list[Hypothesis]:
        return _ranked(self._finished)[: self._width]


def _ranked(hypotheses: list[Hypothesis]) -> list[Hypothesis]:
    return sorted(hypotheses, key=lambda one: (not one.greedy, -one.probability))
