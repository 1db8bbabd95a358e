"""Scoring and generating the replies to many prompts in one token tree."""

from collections.abc import Sequence
from math import log
from pathlib import Path

import numpy as np
from tokenizers import Tokenizer

from kvqa.models.llama.decoders import Decoder
from kvqa.models.llama.drafting import DraftingSearch
from kvqa.models.llama.forest import ROOT, Forest, Tree
from kvqa.models.llama.search import Search
from kvqa.models.protocols import Prompt, Reply

_TINY = 1e-300  # keeps the logarithm of a probability of zero finite
_WORTH_DRAFTING = 16  # tokens; a shorter reply is an answer and no caption


class Decoding:
    """A decoder with the tokenizer of its model's folder."""

    def __init__(self, folder: Path, decoder: Decoder) -> None:
        self.tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._decoder = decoder

    def tokens(self, text: str) -> list[int]:
        return self.tokenizer.encode(text, add_special_tokens=False).ids

    def reply(
        self,
        prefixes: Sequence[np.ndarray],
        asked: Sequence[Sequence[tuple[list[int], Prompt]]],
        stop: int,
        least_other: float = 0,
    ) -> list[list[list[Reply]]]:
        """[row][prompt][reply]. Each row has a prefix, and prompts with their tokens. A reply ends at `stop`.

        With `least_other`, a prompt's options are followed by other replies of at least that probability.
        """
        replies: list[list[list[Reply]]] = [[[] for _ in own] for own in asked]
        trees = [Tree() for _ in prefixes]
        searches: list[tuple[int, Search | DraftingSearch, list[Reply]]] = []
        options = []
        for row, tree in enumerate(trees):
            for (prompt_tokens, prompt), found in zip(asked[row], replies[row], strict=True):
                slot = tree.extend(ROOT, prompt_tokens)[-1]
                for option in prompt.options:
                    tokens = self.tokens(f" {option}")
                    options.append((row, option, tokens, [slot, *tree.extend(slot, tokens[:-1])], found))
                if prompt.replies == 1 and not prompt.options and prompt.max_tokens >= _WORTH_DRAFTING:
                    searches.append((row, DraftingSearch(tree, slot, prompt.max_tokens, stop), found))
                elif least_other or not prompt.options:
                    search = Search(tree, slot, prompt.replies, prompt.max_tokens, stop, least_other)
                    searches.append((row, search, found))

        forest = Forest(self._decoder, prefixes, trees)
        scored = {(row, slot) for row, _, _, slots, _ in options for slot in slots}
        while wanted := scored | {(row, slot) for row, search, _ in searches for slot in search.slots}:
            following = forest.run(sorted(wanted))
            for row, option, tokens, slots, found in options:
                each = [float(following[row, slot][token]) for slot, token in zip(slots, tokens, strict=True)]
                found.append(Reply(option, sum(log(probability + _TINY) for probability in each)))
            for row, _, tokens, slots, _ in options if least_other else ():
                following[row, slots[0]][tokens[0]] = 0  # the search goes on only where no option went
            scored, options = set(), []
            for row, own, _ in searches:
                if own.slots:
                    own.advance({slot: following[row, slot] for slot in own.slots})
                if not own.slots:
                    own.idle()
        for _, own, found in searches:
            for one in own.replies():
                found.append(Reply(self.tokenizer.decode(one.tokens).strip(), log(one.probability + _TINY)))
        return replies
