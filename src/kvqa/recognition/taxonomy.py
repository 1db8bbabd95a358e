"""WordNet's kinds of visible thing, whose names compete with the user's records as negative labels.

A photo that "polar bear" describes much better than "Brown bear" shows an unlisted thing. One that "grizzly" or
"mammal" describes better does not, which only a taxonomy can tell. scripts/build_negatives.py makes the file.
"""

from collections.abc import Iterable
from functools import cache, lru_cache

import numpy as np

from kvqa.home import DATA
from kvqa.models.images import unit
from kvqa.perception.visible import vocabulary
from kvqa.text.words import answer_key

REALMS = ANIMAL, FOOD_OR_PLANT, ARTEFACT = range(3)
_REALM_OF_ROOT = np.array([ANIMAL] * 4 + [FOOD_OR_PLANT] * 4 + [ARTEFACT])  # in the order of the script's ROOTS
_LONGEST_NOUN = 4  # words
_FEW_KINDS = 3


class Taxonomy:
    """Concepts (WordNet's synsets) by number, and M negative labels."""

    def __init__(self) -> None:
        with np.load(DATA / "negatives.npz") as file:
            stored = dict(file)
        words = stored["words"].item().decode().split("\n")
        self._realms = _REALM_OF_ROOT[stored["roots"]]
        self._senses = _grouped((words[word], concept) for word, concept in stored["senses"].tolist())
        self._parents = _grouped(stored["hypernyms"].tolist())
        self._children = _grouped(stored["hypernyms"][:, ::-1].tolist())
        self.labels: list[str] = stored["labels"].item().decode().split("\n")
        senses = [self._senses[words[word]] for word in stored["label_words"].tolist()]
        self._labels_of = _grouped((concept, label) for label, concepts in enumerate(senses) for concept in concepts)
        self.label_realms = self._realms[[concepts[0] for concepts in senses]]  # [M]
        levels = np.concatenate([vocabulary().levels, stored["levels"]])[stored["label_rows"]]
        self.embeddings = unit(vocabulary().restore(levels))  # [M, SIGLIP_SIZE]

    def nouns(self, text: str) -> list[str]:
        """The text's nouns for visible things, the head noun first. "Veggie hot dog" has "hot dog" and "veggie"."""
        words, found = answer_key(text).split(), []
        while words:
            endings = (" ".join(words[-length:]) for length in range(_LONGEST_NOUN, 0, -1))
            noun = next((ending for ending in endings if ending in self._senses), "")
            found += [noun] if noun else []
            del words[-1 - noun.count(" ") :]
        return found

    def realm(self, noun: str) -> int:
        """That of its commonest sense."""
        return int(self._realms[self._senses[noun][0]])

    def realms(self, noun: str) -> set[int]:
        """Whether the noun can mean an animal, a food or plant, or an artefact."""
        return set(self._realms[self._senses[noun]].tolist())

    @lru_cache(2000)  # noqa: B019 (there is one taxonomy, which lives as long as the process)
    def related(self, noun: str) -> frozenset[int]:
        """The concepts that a thing so called may also be: its senses, what they are kinds of, and their kinds."""
        return frozenset(_reached(self._senses[noun], self._parents) | _reached(self._senses[noun], self._children))

    def are_synonyms(self, noun: str, key: str) -> bool:
        """WordNet makes "fridge" a kind of refrigerator, so a concept and one of its very few kinds count as one."""
        own = set(self._senses[noun])
        parents = {parent for concept in own for parent in self._parents.get(concept, [])}
        near = {parent for parent in parents if len(self._children[parent]) <= _FEW_KINDS}
        near.update(*(kinds for concept in own if len(kinds := self._children.get(concept, [])) <= _FEW_KINDS))
        return not (own | near).isdisjoint(self._senses.get(key, ()))

    def are_related(self, noun: str, other: str) -> bool:
        return not self.related(noun).isdisjoint(self._senses[other])

    @lru_cache(2000)  # noqa: B019
    def related_labels(self, noun: str) -> np.ndarray:
        """The labels that do not contradict the noun."""
        return self._labels(self.related(noun))

    @lru_cache(2000)  # noqa: B019
    def family_labels(self, noun: str, size: int) -> np.ndarray:
        """The labels of the noun's smallest family that has at least that many: other dogs, other vehicles."""
        family = [self._senses[noun][0]]
        while len(labels := self._labels(_reached(family, self._children))) < size:
            if not (family := [parent for concept in family for parent in self._parents.get(concept, [])]):
                break
        return labels

    def _labels(self, concepts: Iterable[int]) -> np.ndarray:
        return np.array(list({label for concept in concepts for label in self._labels_of.get(concept, [])}), np.intp)


@cache
def taxonomy() -> Taxonomy:
    return Taxonomy()


def _grouped(pairs: Iterable) -> dict:
    groups: dict = {}
    for key, value in pairs:
        groups.setdefault(key, []).append(value)
    return groups


def _reached(starts: Iterable[int], links: dict[int, list[int]]) -> set[int]:
    reached, front = set(), set(starts)
    while front:
        reached |= front
        front = {other for concept in front for other in links.get(concept, [])} - reached
    return reached
