"""Make src/kvqa/data/lexicon.tsv.gz from WordNet 3.0 (Debian's wordnet-base).

A line is a word, its classes from the most to the least used, and the lemma of an irregular form. Classes are
P person, T other visible thing, M man-made, C clothing, n other noun, v verb, a adjective, r adverb.
"""

import argparse
import gzip
import re
from collections import Counter, defaultdict
from itertools import pairwise
from pathlib import Path

# WordNet's lexicographer files: animal, artifact, body, food, location, object, plant, substance; and person.
THINGS, ARTIFACT, PERSON = {5, 6, 8, 13, 15, 17, 20, 27}, 6, 18
CLOTHES = {"03051540", "03380867"}  # clothing, footwear
PARTS = {"noun": "n", "verb": "v", "adj": "a", "adv": "r"}
SENSE_KEY_PARTS = {"1": "n", "2": "v", "3": "a", "4": "r", "5": "a"}


def records(path):
    return [line.split() for line in path.read_text().splitlines() if not line.startswith(" ")]


def kinds_of(nouns, offsets):
    """These senses and all their hyponyms."""
    below = {target for offset in offsets for mark, target in pairwise(nouns[offset]) if mark == "~"}
    return offsets | kinds_of(nouns, below) if below else offsets


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--wordnet", type=Path, default=Path("/usr/share/wordnet"))
    wordnet = parser.parse_args().wordnet
    uses = Counter()
    for key, _, count in records(wordnet / "cntlist.rev"):
        word, sense = key.split("%")
        uses[word, SENSE_KEY_PARTS[sense[0]]] += int(count)
    nouns = {record[0]: record for record in records(wordnet / "data.noun")}
    clothes = kinds_of(nouns, CLOTHES)

    classes, lemmas = defaultdict(list), {}
    for name, part in PARTS.items():
        for word, _, senses, *rest in records(wordnet / f"index.{name}"):
            kind = part
            if part == "n":
                common = [offset for offset in rest[-int(senses) :] if nouns[offset][4].islower() or senses == "1"]
                files = [int(nouns[offset][1]) for offset in common]
                kind = "P" if files[:1] == [PERSON] and "_" not in word else "T" if THINGS & set(files[:4]) else "n"
                kind += "M" if files[:1] == [ARTIFACT] else ""
                kind += "C" if clothes & set(common[:2]) else ""
            if re.fullmatch(r"[a-z-]+", word) or (kind[0] == "T" and re.fullmatch(r"[a-z]+_[a-z]+", word)):
                classes[word].append((-uses[word, part], "nvar".index(part), kind))
        if part in "nv":
            for form, lemma, *_ in records(wordnet / f"{name}.exc"):
                # "Left" and "saw" are words in their own right; "running" and "men" are forms.
                if form.isalpha() and (part == "n" or form not in classes or form.endswith(("ing", "ed"))):
                    lemmas.setdefault(form, lemma)
    lines = [
        f"{word.replace('_', ' ')}\t{''.join(kind for *_, kind in sorted(classes[word]))}\t{lemmas.get(word, '')}\n"
        for word in sorted({*classes, *lemmas})
    ]
    target = Path(__file__).parents[1] / "src" / "kvqa" / "data" / "lexicon.tsv.gz"
    target.write_bytes(gzip.compress("".join(lines).encode(), mtime=0))


if __name__ == "__main__":
    main()
