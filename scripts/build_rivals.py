"""Make src/kvqa/data/rivals.npz: SigLIP's vectors of the commonest visible nouns of WordNet 3.0.

WordNet is Debian's wordnet-base. A noun is the commoner, the more facts the starter graph holds about it.
"""

import argparse
from pathlib import Path

import numpy as np
from build_starter import WordNet
from tqdm import tqdm

from kvqa.home import DATA
from kvqa.knowledge.base import Knowledge
from kvqa.models.images import embed_name
from kvqa.text.slurs import is_slur

# How many nouns each of WordNet's files gives: animals, artefacts, the body, food, natural objects, people, plants.
QUOTAS = {5: 350, 6: 1000, 8: 25, 13: 350, 17: 60, 18: 40, 20: 350}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--wordnet", type=Path, default=Path("/usr/share/wordnet"))
    wordnet = WordNet(parser.parse_args().wordnet)
    starter = Knowledge.open(["starter"]).commonsense
    nouns = sorted(word for word, part in wordnet.senses if part == "n" and len(word) > 2 and not is_slur(word))
    degrees = starter.degrees(starter.find(nouns))
    left, chosen, senses = dict(QUOTAS), [], set()
    for place in np.argsort(-degrees, kind="stable"):
        sense = wordnet.senses[nouns[place], "n"][0]
        synset = wordnet.synsets[sense]
        if left.get(synset.topic) and sense not in senses and not wordnet.is_offensive(synset):
            left[synset.topic] -= 1
            senses.add(sense)
            chosen.append(nouns[place])
    vectors = np.array([embed_name(name) for name in tqdm(chosen, disable=None)])
    # Every vector has a few large components in common, which would take up most of the eight bits.
    mean = vectors.mean(0)
    step = np.abs(vectors - mean).max(0) / 127
    levels = np.round((vectors - mean) / step).astype(np.int8)
    np.savez_compressed(DATA / "rivals.npz", names=np.array(chosen), mean=mean, step=step, levels=levels)


if __name__ == "__main__":
    main()
