"""Entities as vectors, each embedded once and kept on disk by its content."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cache
from pathlib import Path

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load_file, save_file
from tqdm import tqdm

from kvqa.errors import InputError
from kvqa.home import DATA, atomic
from kvqa.knowledge.graph import Graph
from kvqa.models.images import DINO_SIZE, SIGLIP_SIZE, unit
from kvqa.perception.embeddings import Embedder
from kvqa.perception.photos import load_photo
from kvqa.recognition.portraits import Portrait, portray
from kvqa.recognition.rivals import rivals

FORMAT = 1
MEAN_PHOTO = DATA / "mean-photo.npy"
_PORTRAYED_AT_ONCE, _NOUNS_A_PHOTO, _MOST_MENTIONS = 1000, 3, 100
_SHRINKAGE, _FULL_SAMPLE, _LARGEST_SAMPLE = 0.5, 80, 2000


@cache
def mean_photo() -> np.ndarray:
    """What SigLIP's vectors of all photos have in common. `benchmarks/recognition.py fit` makes it."""
    return np.load(MEAN_PHOTO)


def stamp(path: Path) -> tuple[str, int, int]:
    """Changes when the file does."""
    status = path.stat()
    return str(path.absolute()), status.st_size, status.st_mtime_ns


@dataclass(frozen=True)
class Gallery:
    """N entities, of which P have reference photos."""

    ids: np.ndarray  # [N], sorted
    names: np.ndarray  # [N, SIGLIP_SIZE] the mean of its prompts
    mentions: np.ndarray  # [N] how many facts have it as their value
    pictured: np.ndarray  # [P] index into `ids`
    aptness: np.ndarray  # [P] the cosine of its name and its photos
    nouns: np.ndarray  # [P, 3] the rivals that best describe its photos
    meanings: np.ndarray  # [P, SIGLIP_SIZE] the mean of its photos, less `mean_photo`, times `meaning_contrast`
    meaning_contrast: np.ndarray  # [SIGLIP_SIZE, SIGLIP_SIZE]
    looks: np.ndarray  # [P, DINO_SIZE] the mean of its photos, times `look_contrast`
    look_contrast: np.ndarray  # [DINO_SIZE, DINO_SIZE]

    @classmethod
    def embed(cls, tables: Graph, ids: np.ndarray, embedder: Embedder, with_photos: bool) -> "Gallery":
        ids = np.unique(ids)
        names = np.zeros((len(ids), SIGLIP_SIZE), np.float32)
        pictured, meanings, looks, nouns = [], [], [], []
        with tqdm(
            desc="Learning to recognise entities (once)", total=len(ids), unit="entity", delay=2, mininterval=1
        ) as progress:
            for start in range(0, len(ids), _PORTRAYED_AT_ONCE):
                for place, portrait in enumerate(portray(tables, ids[start : start + _PORTRAYED_AT_ONCE]), start):
                    names[place] = _mean([embedder.text(prompt) for prompt in portrait.prompts])
                    if with_photos and (references := _references(portrait, embedder)):
                        pictured.append(place)
                        meanings.append(_mean([meaning for meaning, _ in references]))
                        looks.append(_mean([look for _, look in references]))
                        nouns.append(np.argsort(rivals().vectors @ meanings[-1])[-_NOUNS_A_PHOTO:])
                    progress.update()
        rows = np.array(pictured, np.int64)
        photos = np.array(meanings, np.float32).reshape(-1, SIGLIP_SIZE)
        return cls(
            ids,
            names,
            np.bincount(tables.around(ids, _MOST_MENTIONS, "in").anchor, minlength=len(ids)),
            rows,
            (names[rows] * photos).sum(1),
            np.array(nouns, np.int64).reshape(-1, _NOUNS_A_PHOTO),
            *_contrasted(unit(photos - mean_photo())),
            *_contrasted(np.array(looks, np.float32).reshape(-1, DINO_SIZE)),
        )

    def save(self, path: Path) -> None:
        with atomic(path) as scratch:
            save_file({field.name: getattr(self, field.name) for field in fields(self)}, scratch)

    @classmethod
    def load(cls, path: Path) -> "Gallery":
        try:
            return cls(**load_file(path))
        except SafetensorError as error:
            raise InputError(f"{path}: the index is damaged; run `kvqa knowledge index` again") from error


def _contrasted(vectors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The vectors whitened, and the matrix that does it.

    It damps what many references share, like a white ground or a brand's colours, so that their differences decide.
    """
    sample = vectors[:: 1 + len(vectors) // _LARGEST_SAMPLE]
    _, spread, directions = np.linalg.svd(sample, full_matrices=False)
    damping = 1 - (1 + spread**2 / (_SHRINKAGE * max(1, len(sample) / _FULL_SAMPLE))) ** -0.5
    contrast = np.eye(vectors.shape[1], dtype=np.float32) - (directions.T * damping) @ directions
    return unit(vectors @ contrast), contrast


def _mean(vectors: Sequence[np.ndarray]) -> np.ndarray:
    return unit(np.sum(vectors, 0))


def _references(portrait: Portrait, embedder: Embedder) -> list[tuple[np.ndarray, np.ndarray]]:
    """One unreadable picture does not stop the answers about a whole table."""
    found = []
    for path in portrait.photos:
        try:
            photo = load_photo(path)
            found.append((embedder.siglip(photo), embedder.dino(photo)))
        except InputError as error:
            tqdm.write(f"Skipping a reference photo of {portrait.name}: {error}", sys.stderr)
    return found
