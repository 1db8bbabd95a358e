"""Greedy decoding that guesses ahead. Captions are formulaic, and a step costs little more for a few more tokens."""

from collections.abc import Mapping, Sequence
from functools import cache

import numpy as np

from kvqa.home import DATA
from kvqa.models.llama.forest import ROOT, Tree
from kvqa.models.llama.search import Hypothesis

FILE = DATA / "drafts.npz"
CONTEXT = 3
"""The most tokens from which the next is guessed."""
_AHEAD = 3


@cache
def _table() -> dict[tuple[int, ...], int]:
    """The usual next token after a few, in SmolVLM's captions. scripts/build_drafts.py counts them."""
    with np.load(FILE) as stored:
        return {tuple(row[:-1]): row[-1] for rows in stored.values() for row in rows.tolist()}


def _guess(tokens: Sequence[int]) -> int:
    contexts = (tuple(tokens[-length:]) for length in range(CONTEXT, 0, -1))
    return next((_table()[context] for context in contexts if context in _table()), 0)


class DraftingSearch:
    """Gives what a greedy `Search` gives. Each step also runs some guessed tokens, and keeps those that were right."""

    def __init__(self, tree: Tree, slot: int, max_tokens: int, stop: int) -> None:
        self._tree, self._max_tokens, self._stop = tree, max_tokens, stop
        self._before = [tree.tokens[at] for at in tree.ancestors[slot][-CONTEXT:]]
        self._tokens: list[int] = []
        self._probability = 1.0
        self.slots = self._drafted(slot)

    def _drafted(self, slot: int) -> list[int]:
        slots, tokens = [slot], self._before + self._tokens
        for _ in range(_AHEAD):
            tokens.append(_guess(tokens))
            slots.append(self._tree.add(slots[-1], tokens[-1]))
        return slots

    def advance(self, following: Mapping[int, np.ndarray]) -> None:
        """`following` has the next-token probabilities after each of `slots`."""
        for slot, guessed in zip(self.slots, [*self.slots[1:], None], strict=True):
            self._tokens.append(token := int(following[slot].argmax()))
            self._probability *= float(following[slot][token])
            if token == self._stop or len(self._tokens) == self._max_tokens:
                self.slots = []
                return
            if guessed is None or token != self._tree.tokens[guessed]:
                break
        self.slots = self._drafted(self._tree.add(slot, token))

    def idle(self) -> None:
        for _ in range(1 + _AHEAD):
            self._tree.add(ROOT, 0)

    def replies(self) -> list[Hypothesis]:
        return [Hypothesis(tuple(self._tokens), self._probability, True, ROOT)]
