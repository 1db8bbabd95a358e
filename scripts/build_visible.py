"""Make src/kvqa/data/visible.npz: SigLIP's vectors of the shipped prior's answers and of common visible nouns.

DATA is laid out as train_shipped.py says, and WordNet is Debian's wordnet-base. Each vector is scaled by how much its
cosine varies over training photos.
"""

import argparse
from pathlib import Path

import numpy as np
from build_starter import WordNet
from tqdm import tqdm
from train_shipped import clean_questions

from kvqa.knowledge.base import Knowledge
from kvqa.perception.embeddings import Embedder
from kvqa.perception.photos import load_photo
from kvqa.perception.visible import FILE
from kvqa.reasoning.checkpoint import Checkpoint
from kvqa.text.slurs import is_slur
from kvqa.text.words import answer_key

PHOTOS = 600
# How many nouns each of WordNet's files gives: animals, artefacts, the body, food, natural objects, people, plants.
QUOTAS = {5: 350, 6: 1000, 8: 25, 13: 350, 17: 60, 18: 40, 20: 350}


def common_nouns(wordnet):
    """A noun is the commoner, the more facts the starter graph holds about it."""
    starter = Knowledge.open(["starter"]).commonsense
    nouns = sorted(word for word, part in wordnet.senses if part == "n" and len(word) > 2 and not is_slur(word))
    left, senses = dict(QUOTAS), set()
    for place in np.argsort(-starter.degrees(starter.find(nouns)), kind="stable"):
        sense = wordnet.senses[nouns[place], "n"][0]
        synset = wordnet.synsets[sense]
        if left.get(synset.topic) and sense not in senses and not wordnet.is_offensive(synset):
            left[synset.topic] -= 1
            senses.add(sense)
            yield nouns[place]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--wordnet", type=Path, default=Path("/usr/share/wordnet"))
    arguments = parser.parse_args()
    questions, embedder = clean_questions(arguments.data), Embedder()
    paths = sorted({question.photo for question in questions["aokvqa"] if question.photo})[:PHOTOS]
    photos = np.array([embedder.siglip(load_photo(path)) for path in tqdm(paths, disable=None)])
    spellings = [*common_nouns(WordNet(arguments.wordnet)), *Checkpoint.load("mail").prior.answers]
    names = list({answer_key(name): name for name in spellings}.values())
    vectors = np.array([embedder.text(name) for name in tqdm(names, disable=None)])
    spread = (vectors @ photos.T).std(1)
    # Every vector has a few large components in common, which would take up most of the bits.
    mean = vectors.mean(0)
    step = np.abs(vectors - mean).max(0) / 31
    levels = np.round((vectors - mean) / step).astype(np.int8)
    np.savez_compressed(FILE, names=names, mean=mean, step=step, levels=levels, spread=spread, photo=photos.mean(0))


if __name__ == "__main__":
    main()
