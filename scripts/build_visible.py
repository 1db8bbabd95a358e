"""Make src/kvqa/data/visible.npz: SigLIP's vectors of the shipped prior's answers and of the rival nouns.

DATA is laid out as train_shipped.py says. Each vector is scaled by how much its cosine varies over training photos.
"""

import argparse
from pathlib import Path

import numpy as np
from tqdm import tqdm
from train_shipped import clean_questions

from kvqa.perception.embeddings import Embedder
from kvqa.perception.photos import load_photo
from kvqa.perception.visible import FILE
from kvqa.reasoning.checkpoint import Checkpoint
from kvqa.recognition.rivals import rivals
from kvqa.text.words import answer_key

PHOTOS = 600


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    questions, embedder = clean_questions(parser.parse_args().data), Embedder()
    paths = sorted({question.photo for question in questions["aokvqa"] if question.photo})[:PHOTOS]
    photos = np.array([embedder.siglip(load_photo(path)) for path in tqdm(paths, disable=None)])
    spellings = [*rivals().names, *Checkpoint.load("mail").prior.answers]
    names = list({answer_key(name): name for name in spellings}.values())
    vectors = np.array([embedder.text(name) for name in tqdm(names, disable=None)])
    spread = (vectors @ photos.T).std(1)
    # As in build_rivals.py, the mean is taken out first.
    mean = vectors.mean(0)
    step = np.abs(vectors - mean).max(0) / 31
    levels = np.round((vectors - mean) / step).astype(np.int8)
    np.savez_compressed(FILE, names=names, mean=mean, step=step, levels=levels, spread=spread, photo=photos.mean(0))


if __name__ == "__main__":
    main()
