"""What a table says about how an entity looks, in words."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from kvqa.knowledge.graph import Entity, Graph
from kvqa.recognition.rivals import rivals
from kvqa.text.words import answer_key

_FACTS_READ, _MOST_ALIASES, _MOST_KINDS, _WORDS_OF_A_KIND, _WORDS_OF_A_TITLE = 60, 2, 3, 3, 8


@dataclass(frozen=True)
class Portrait:
    """An entity's names and photos, and those of its values that tell what it is."""

    id: int
    name: str
    aliases: tuple[str, ...]
    photos: tuple[Path, ...]
    kinds: tuple[str, ...]
    """Short values that end in a common visible noun, like "tabby cat", in the order of their columns."""
    title: str
    """A value that spells the name out at greater length."""

    @property
    def prompts(self) -> list[str]:
        """A name alone may be opaque, so it is also shown with its kind."""
        prompts = [self.name, *self.aliases[:_MOST_ALIASES], self.title]
        prompts += [f"{self.name}, {kind}" for kind in self.kinds[:1] if answer_key(kind) not in self.phrases_of_name]
        return list(dict.fromkeys(filter(None, prompts)))

    @cached_property
    def name_keys(self) -> set[str]:
        return set(map(answer_key, [self.name, *self.aliases]))

    @cached_property
    def kind_keys(self) -> set[str]:
        return {ending for kind in self.kinds for ending in endings(answer_key(kind))}

    @cached_property
    def phrases_of_name(self) -> set[str]:
        return phrases(answer_key(self.name))

    @cached_property
    def phrases(self) -> set[str]:
        """Every run of words in its names and kinds."""
        return {phrase for key in self.name_keys | self.kind_keys for phrase in phrases(key)}


def endings(key: str) -> list[str]:
    """What a noun phrase is a case of: "red coffee cup", "coffee cup" and "cup"."""
    words = key.split()
    return [" ".join(words[start:]) for start in range(len(words))]


def phrases(key: str, longest: int = 5) -> set[str]:
    words = key.split()
    return {" ".join(words[start : start + 1 + more]) for start in range(len(words)) for more in range(longest)}


def portray(tables: Graph, ids: np.ndarray) -> list[Portrait]:
    edges = tables.around(ids, _FACTS_READ, "out")
    edges = edges[np.argsort(edges.relation, kind="stable")]
    values: list[list[str]] = [[] for _ in ids]
    for owner, value in zip(edges.anchor.tolist(), tables.labels(edges.tail).to_pylist(), strict=True):
        if value.count(" ") < _WORDS_OF_A_TITLE:
            values[owner].append(value)
    return list(map(_portrait, tables.entities(ids), values))


def _portrait(entity: Entity, values: list[str]) -> Portrait:
    name = set(answer_key(entity.name).split())
    kinds, titles = [], []
    for value in values:
        key = answer_key(value)
        if name < set(key.split()):
            titles.append(value)
        elif key.count(" ") < _WORDS_OF_A_KIND and not any(map(str.isdigit, key)) and rivals().among(endings(key)):
            kinds.append(value)
    title = titles[0] if titles else ""
    return Portrait(entity.id, entity.name, entity.aliases, entity.photos, tuple(kinds[:_MOST_KINDS]), title)
