"""Records as embeddings: of their names, and of their reference photos."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, fields
from pathlib import Path

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load_file, save_file

from kvqa.errors import InputError
from kvqa.home import atomic
from kvqa.models.images import DINO_SIZE, SIGLIP_SIZE, unit
from kvqa.perception.embeddings import Embedder
from kvqa.perception.photos import Photo
from kvqa.perception.visible import vocabulary
from kvqa.progress import progress
from kvqa.recognition.descriptions import Description

FORMAT = 2

_SHRINKAGE = 0.5  # directions in which the references vary less than this are not damped
_FULL_SAMPLE = 80  # the number of references at which that was chosen; it grows with them from there
_LARGEST_SAMPLE = 2000  # more would slow the decomposition and not change it

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Gallery:
    """N records, of which P have reference photos."""

    names: np.ndarray  # [N, SIGLIP_SIZE] the mean of its prompts, or 0
    kinds: np.ndarray  # [K, SIGLIP_SIZE] the first is 0
    kind_of: np.ndarray  # [N] index into `kinds`
    pictured: np.ndarray  # [P] which records have photos
    siglip: np.ndarray  # [P, SIGLIP_SIZE] the mean of its photos
    whitened_siglip: np.ndarray  # [P, SIGLIP_SIZE] less the mean of all photos, times `siglip_whitening`
    siglip_whitening: np.ndarray  # [SIGLIP_SIZE, SIGLIP_SIZE]
    whitened_dino: np.ndarray  # [P, DINO_SIZE]
    dino_whitening: np.ndarray  # [DINO_SIZE, DINO_SIZE]

    @classmethod
    def embed(cls, descriptions: Sequence[Description], embedder: Embedder) -> "Gallery":
        names = np.zeros((len(descriptions), SIGLIP_SIZE), np.float32)
        pictured, siglip, dino = [], [], []
        for place, description in enumerate(progress(descriptions, "Learning the listed things (once)", delay=2)):
            if description.prompts:
                names[place] = _mean([embedder.text(prompt) for prompt in description.prompts])
            if photos := references(description, embedder, warn=True):
                pictured.append(place)
                siglip.append(_mean([embedder.siglip(photo) for photo in photos]))
                dino.append(_mean([embedder.dino(photo) for photo in photos]))
        kinds, kind_of = np.unique(["", *(each.kind for each in descriptions)], return_inverse=True)
        siglips = np.array(siglip, np.float32).reshape(-1, SIGLIP_SIZE)
        dinos = np.array(dino, np.float32).reshape(-1, DINO_SIZE)
        return cls(
            names,
            np.array([np.zeros(SIGLIP_SIZE), *map(embedder.text, kinds[1:].tolist())], np.float32),
            kind_of[1:],
            np.array(pictured, np.int64),
            siglips,
            *_whitened(unit(siglips - vocabulary().photo)),
            *_whitened(dinos),
        )

    def per_record(self, values: np.ndarray) -> np.ndarray:
        """[N] from [P], with 0 for the records without photos."""
        spread = np.zeros(len(self.names))
        spread[self.pictured] = values
        return spread

    def save(self, path: Path) -> None:
        with atomic(path) as scratch:
            save_file({field.name: getattr(self, field.name) for field in fields(self)}, scratch)

    @classmethod
    def load(cls, path: Path) -> "Gallery":
        try:
            return cls(**load_file(path))
        except SafetensorError as error:
            raise InputError(f"{path}: the index is damaged; run `kvqa knowledge index` again") from error


def references(description: Description, embedder: Embedder, warn: bool = False) -> list[Photo]:
    """The readable reference photos. One damaged picture does not stop the answers about a whole table."""
    found = []
    for path in description.photos:
        try:
            found.append(embedder.reference(path))
        except InputError as error:
            if warn:
                _log.warning("Skipping a reference photo of %s: %s", description.names[0], error)
    return found


def _whitened(vectors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The vectors whitened, and the matrix that does it.

    It damps what many references share, like a white ground or a brand's colours, so that their differences decide.
    """
    sample = vectors[:: 1 + len(vectors) // _LARGEST_SAMPLE]
    _, spread, directions = np.linalg.svd(sample, full_matrices=False)
    damping = 1 - (1 + spread**2 / (_SHRINKAGE * max(1, len(sample) / _FULL_SAMPLE))) ** -0.5
    whitening = np.eye(vectors.shape[1], dtype=np.float32) - (directions.T * damping) @ directions
    return unit(vectors @ whitening), whitening


def _mean(vectors: Sequence[np.ndarray]) -> np.ndarray:
    return unit(np.sum(vectors, 0))
