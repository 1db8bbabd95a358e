"""Make the built-in starter graph from ConceptNet 4 and WordNet 3.0.

    python scripts/build_starter.py CONCEPTNET_GRAPH WORDNET_FOLDER

CONCEPTNET_GRAPH is `divisi2/data/graphs/conceptnet_en.graph.gz` in the source package of Divisi2 2.2.5, on PyPI.
WORDNET_FOLDER is `usr/share/wordnet` in Debian's `wordnet-base`. Only the facts are taken from either.
"""

import argparse
import gzip
import json
import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from kvqa.knowledge.importing.cache import STARTER_FILE
from kvqa.text.slurs import is_slur

Assertion = tuple[str, str, str, float]

RENAMED = {"ConceptuallyRelatedTo": "RelatedTo", "InheritsFrom": "IsA", "InstanceOf": "IsA"}
DROPPED = {"HasPainIntensity", "HasPainCharacter", "SimilarSize"}
# Most single votes in these relations are clues from a guessing game, whose players ignored the relation.
GAME_RELATIONS = {"IsA", "HasProperty", "HasA", "RelatedTo", "LocatedNear", "DefinedAs"}
PRONOUNS = {"it", "he", "she", "they", "them", "we", "you", "i", "this", "that", "something", "thing", "not", "one"}
TERM = re.compile(r"[a-z0-9][a-z0-9'.\- ]*[a-z0-9]|\d")

POINTERS = {"@": "IsA", "@i": "IsA", "#p": "PartOf", "%s": "MadeOf", ";c": "HasContext", "*": "Entails"}
# WordNet's files of things that photos show: animals, artefacts, the body, food, natural objects, plants, substances.
VISIBLE = {5, 6, 8, 13, 17, 20, 27}
OFFENSIVE_USAGE = {"ethnic slur", "disparagement", "obscenity"}
PARTS_OF_SPEECH = {"n": "noun", "v": "verb", "a": "adj"}


@dataclass
class Synset:
    words: list[str]
    topic: int
    pointers: list[tuple[str, str, str]]
    """Symbol, target synset, and the numbers of the two words that it joins."""


class WordNet:
    def __init__(self, folder: Path) -> None:
        self.synsets: dict[str, Synset] = {}
        self.senses: dict[tuple[str, str], list[str]] = {}
        """The synsets of a (word, part of speech), commonest first."""
        self.attested: dict[tuple[str, str], int] = {}
        """How many of those occur in WordNet's tagged texts."""
        for letter, name in PARTS_OF_SPEECH.items():
            for fields in self._lines(folder / f"data.{name}"):
                end = 4 + 2 * int(fields[3], 16)
                words = [re.sub(r"\(\w+\)$", "", word).replace("_", " ").lower() for word in fields[4:end:2]]
                starts = range(end + 1, end + 1 + 4 * int(fields[end]), 4)
                pointers = [
                    (fields[at], fields[at + 2].replace("s", "a") + fields[at + 1], fields[at + 3]) for at in starts
                ]
                self.synsets[letter + fields[0]] = Synset(words, int(fields[1]), pointers)
            for fields in self._lines(folder / f"index.{name}"):
                count, key = int(fields[2]), (fields[0].replace("_", " "), letter)
                self.senses[key] = [letter + offset for offset in fields[-count:]]
                self.attested[key] = int(fields[-count - 1])
        self.ancestors = cache(self._ancestors)

    @staticmethod
    def _lines(path: Path) -> Iterator[list[str]]:
        return (line.split(" | ")[0].split() for line in path.read_text().splitlines() if not line.startswith(" "))

    def has(self, word: str, letters: str = "nva") -> bool:
        return any((word, letter) in self.senses for letter in letters)

    def _ancestors(self, synset: str) -> frozenset[str]:
        parents = [target for symbol, target, _ in self.synsets[synset].pointers if symbol in ("@", "@i")]
        return frozenset(parents).union(*map(self.ancestors, parents))

    def is_a(self, word: str, kind: str) -> bool:
        kinds = self.senses.get((kind, "n"), [])
        return any(not self.ancestors(sense).isdisjoint(kinds) for sense in self.senses.get((word, "n"), []))

    def is_offensive(self, synset: Synset) -> bool:
        usages = (self.synsets[target] for symbol, target, _ in synset.pointers if symbol == ";u")
        return any(OFFENSIVE_USAGE.intersection(usage.words) for usage in usages)


def conceptnet_facts(path: Path, wordnet: WordNet) -> Iterator[Assertion]:
    """Facts with two votes or more, and those with one that are short and, if from the game, borne out by WordNet."""
    votes: dict[tuple[str, str, str], int] = defaultdict(int)
    with gzip.open(path, "rt", encoding="utf-8") as file:
        for line in file:
            head, tail, text = line.rstrip("\n").split("\t")
            about = json.loads(text.replace("u'", "'").replace("'", '"'))
            if about["score"] > 0 and about["rel"] not in DROPPED and PRONOUNS.isdisjoint([head, tail]):
                relation = RENAMED.get(about["rel"], about["rel"])
                votes[head, relation, tail] += about["score"] if about["freq"] > 0 else -about["score"]
    uses = Counter(term for head, _, tail in votes for term in (head, tail))
    for (head, relation, tail), balance in votes.items():
        weight = 1 + math.log2(abs(balance) or 1)
        if abs(balance) <= 1:
            if not balance or any(t.count(" ") > 2 or (uses[t] < 2 and not wordnet.has(t)) for t in (head, tail)):
                continue
            borne_out = {
                "IsA": balance > 0 and wordnet.is_a(head, tail),
                "HasProperty": wordnet.has(tail, "a"),
                "HasA": wordnet.has(tail, "n"),
            }
            if relation in GAME_RELATIONS and not borne_out.get(relation):
                if balance < 0 or not (wordnet.has(head) and wordnet.has(tail)):
                    continue
                relation, weight = "RelatedTo", 0.5
        yield head, relation if balance > 0 else f"Not{relation}", tail, weight


def wordnet_facts(wordnet: WordNet, everyday: set[str]) -> Iterator[Assertion]:
    """The common senses of words that are in everyday use, are attested, or name something visible."""
    for (word, letter), senses in wordnet.senses.items():
        attested = wordnet.attested[word, letter]
        for rank, sense in enumerate(senses):
            synset = wordnet.synsets[sense]
            visible = synset.topic in VISIBLE
            common = rank < min(max(attested, 1), 3) or (visible and rank < 4)
            taxon = word.startswith(("genus ", "family ", "order ", "class ", "suborder ", "subfamily "))
            known = word in everyday or attested or (visible and word == synset.words[0] and not taxon)
            if not (common and known) or wordnet.is_offensive(synset):
                continue
            weight = 2.0 if rank == 0 and letter == "n" else 1.0
            for other in synset.words[:4]:
                if wordnet.senses[other, letter][0] == sense:
                    yield min(word, other), "Synonym", max(word, other), weight / 2
            for symbol, target, ends in synset.pointers:
                if symbol in POINTERS and target in wordnet.synsets:
                    relation = "MannerOf" if letter == "v" and symbol == "@" else POINTERS[symbol]
                    yield word, relation, wordnet.synsets[target].words[0], weight
                elif symbol == "!" and synset.words[int(ends[:2], 16) - 1] == word:
                    other = wordnet.synsets[target].words[int(ends[2:], 16) - 1]
                    yield min(word, other), "Antonym", max(word, other), 1.0
            if visible and letter == "n" and rank == 0:
                # "dog IsA canine" is of less use than "dog IsA mammal": everyday kinds are linked directly.
                for ancestor in wordnet.ancestors(sense):
                    kind = wordnet.synsets[ancestor].words[0]
                    specific = len(wordnet.ancestors(ancestor)) >= 6 or wordnet.synsets[ancestor].topic == 13
                    if word in everyday and kind in everyday and specific and wordnet.senses[kind, "n"][0] == ancestor:
                        yield word, "IsA", kind, 1.0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("conceptnet", type=Path)
    parser.add_argument("wordnet", type=Path)
    parser.add_argument("--out", type=Path, default=STARTER_FILE)
    arguments = parser.parse_args()

    wordnet = WordNet(arguments.wordnet)
    assertions = list(conceptnet_facts(arguments.conceptnet, wordnet))
    everyday = {term for head, _, tail, _ in assertions for term in (head, tail)}
    from_wordnet = list(wordnet_facts(wordnet, everyday))
    fit = cache(lambda term: bool(TERM.fullmatch(term)) and not is_slur(term))
    weights: dict[tuple[str, str, str], float] = {}
    for head, relation, tail, weight in assertions + from_wordnet:
        if head != tail and fit(head) and fit(tail):
            weights[head, relation, tail] = max(round(weight, 1), weights.get((head, relation, tail), 0))
    facts = sorted(weights)
    columns = dict(zip(("head", "relation", "tail"), map(pa.array, zip(*facts, strict=True)), strict=True))
    table = pa.table(columns | {"weight": pa.array([weights[fact] for fact in facts], pa.float32())})
    pq.write_table(
        table, arguments.out, compression="zstd", compression_level=19, use_dictionary=["relation", "weight"]
    )
    print(f"{len(facts):,} facts, {arguments.out.stat().st_size / 1e6:.1f} MB")
    print(Counter(relation for _, relation, _ in facts).most_common())


if __name__ == "__main__":
    main()
