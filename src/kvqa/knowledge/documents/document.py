"""A document: one immutable value, with the words of its passages, that is written to Arrow and mapped from it."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from kvqa.knowledge.arrays.files import Packed


class Sentence(NamedTuple):
    text: str
    origin: str
    """Like `care.md:14` or `manual.pdf:page 3`."""


class Passage(NamedTuple):
    """A paragraph, or part of a long one."""

    headings: tuple[str, ...]
    """The document's title, then each heading down to the passage's own."""
    sentences: tuple[Sentence, ...]


@dataclass(frozen=True, eq=False, repr=False)
class Document:
    """S sentences in P passages, under H headings."""

    source: str
    """The file's name."""
    unit: str
    """What `places` count: `page` or `paragraph`, or nothing for lines."""
    headings: list[str]
    """[H] the title first, which is the file's name if the document has none."""
    parents: list[int]
    """[H] the heading that each stands under; -1 for the title."""
    sentences: pa.Array
    places: np.ndarray
    """[S] where each sentence starts."""
    starts: np.ndarray
    """[P + 1] each passage's first sentence."""
    sections: np.ndarray
    """[P] the heading that each stands under."""
    continues: np.ndarray
    """[P] 1 for a passage that goes on with the paragraph of the one before."""
    words: np.ndarray
    """The ids of each passage's words and its heading's, end to end."""
    lengths: np.ndarray
    """[P] how many of `words` each has."""

    def __repr__(self) -> str:
        return f"Document({self.source!r}, {len(self)} passages)"

    def __len__(self) -> int:
        return len(self.sections)

    @property
    def title(self) -> str:
        return self.headings[0]

    def passage(self, number: int) -> Passage:
        start, end = self.starts[number : number + 2].tolist()
        origins = (
            f"{self.source}:{self.unit} {n}" if self.unit else f"{self.source}:{n}" for n in self.places[start:end]
        )
        path = [int(self.sections[number])]
        while path[0]:
            path.insert(0, self.parents[path[0]])
        headings = tuple(self.headings[section] for section in path)
        return Passage(headings, tuple(map(Sentence, self.sentences[start:end].to_pylist(), origins)))

    def pack(self) -> Packed:
        arrays = {name: value for name, value in vars(self).items() if isinstance(value, np.ndarray | pa.Array)}
        return Packed({name: value for name, value in vars(self).items() if name not in arrays}, arrays)

    @classmethod
    def unpack(cls, packed: Packed) -> "Document":
        return cls(**packed.about, **packed.arrays)


def file_words(source: str) -> str:
    """`coffee machine manual` for `south/coffee_machine-manual.pdf`. A code such as `LT-0042` keeps its hyphen."""
    stem = Path(source.removesuffix(".gz")).stem
    return " ".join(re.sub(r"_|-(?!\d)|(?<=[a-z]{2})(?=[A-Z][a-z])", " ", stem).split()) or stem
