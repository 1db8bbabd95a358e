"""Make src/kvqa/data/negatives.npz: WordNet 3.0's taxonomy of visible things, and SigLIP's vectors of their names.

WordNet is Debian's wordnet-base. Run build_visible.py first: a vector that visible.npz holds is not stored again.
"""

import argparse
from pathlib import Path

import numpy as np
from build_starter import WordNet
from tqdm import tqdm

from kvqa.home import DATA
from kvqa.knowledge.base import Knowledge
from kvqa.perception.embeddings import Embedder
from kvqa.perception.visible import vocabulary
from kvqa.text.slurs import is_slur
from kvqa.text.words import answer_key

# The roots of the taxonomy, as (word, number of its sense), and how many labels each adds to those in visible.npz,
# the commonest first. Living things get most, because a table of species or breeds leaves out many lookalikes.
ROOTS = {
    ("bird", 0): 750,
    ("dog", 0): 200,
    ("mammal", 0): 550,
    ("animal", 0): 400,
    ("food", 1): 400,
    ("food", 0): 300,
    ("plant", 1): 500,
    ("fungus", 0): 30,
    ("artifact", 0): 800,
}
LEXICOGRAPHER_FILES = {5, 6, 13, 20}  # animals, artefacts, food, plants


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--wordnet", type=Path, default=Path("/usr/share/wordnet"))
    wordnet = WordNet(parser.parse_args().wordnet)
    quotas = {wordnet.senses[word, "n"][sense]: quota for (word, sense), quota in ROOTS.items()}
    roots = {
        id_: next((root for root in quotas if root == id_ or root in wordnet.ancestors(id_)), None)
        for id_, synset in wordnet.synsets.items()
        if id_[0] == "n" and (synset.topic in LEXICOGRAPHER_FILES or id_ in quotas) and not wordnet.is_offensive(synset)
    }
    numbers = {id_: number for number, id_ in enumerate(id_ for id_, root in roots.items() if root)}
    senses = {
        word: found
        for (word, part), ids in wordnet.senses.items()
        if part == "n" and len(word) > 2 and not is_slur(word) and (found := [id_ for id_ in ids if id_ in numbers])
    }
    words = sorted(senses)
    starter = Knowledge.open(["starter"]).commonsense
    degrees = dict(zip(words, starter.degrees(starter.find(words)).tolist(), strict=True))
    # A concept goes by the commonest of the words that chiefly mean it: "crane" cannot stand for the bird.
    names = [
        max(own, key=degrees.get)
        for id_ in numbers
        if (own := [word for word in wordnet.synsets[id_].words if senses.get(word, [""])[0] == id_])
    ]
    labels, known, embedder = [], vocabulary(), Embedder()
    for name in sorted(names, key=lambda name: (-degrees[name], name)):
        if answer_key(name) in known.rows:
            labels.append(name)
        elif quotas[root := roots[senses[name][0]]]:
            quotas[root] -= 1
            labels.append(name)

    new = [name for name in labels if answer_key(name) not in known.rows]
    rows = {name: row for row, name in enumerate(new, len(known.levels))}
    vectors = np.array([embedder.text(name) for name in tqdm(new, disable=None)])
    hypernyms = [
        (number, numbers[target])
        for id_, number in numbers.items()
        for symbol, target, _ in wordnet.synsets[id_].pointers
        if symbol in ("@", "@i") and target in numbers
    ]
    keys = sorted({answer_key(word) for word in words})
    places = {key: place for place, key in enumerate(keys)}
    meanings = dict.fromkeys((places[answer_key(word)], numbers[id_]) for word in words for id_ in senses[word])
    np.savez_compressed(
        DATA / "negatives.npz",
        roots=np.array([list(quotas).index(roots[id_]) for id_ in numbers], np.int8),
        words="\n".join(keys).encode(),
        senses=np.array(list(meanings), np.int32),
        hypernyms=np.array(hypernyms, np.int32),
        labels="\n".join(labels).encode(),
        label_words=np.array([places[answer_key(name)] for name in labels], np.int32),
        label_rows=np.array([known.rows.get(answer_key(name), rows.get(name)) for name in labels], np.int32),
        levels=np.round((vectors - known.mean) / known.step).clip(-127, 127).astype(np.int8),
    )


if __name__ == "__main__":
    main()
