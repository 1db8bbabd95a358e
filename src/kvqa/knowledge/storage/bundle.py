"""A second copy of a store's documents in one file, since opening thousands takes seconds."""

from collections.abc import Mapping
from itertools import accumulate
from pathlib import Path

import numpy as np
import pyarrow as pa

from kvqa.knowledge.arrays import files
from kvqa.knowledge.documents import Document
from kvqa.knowledge.storage.contents import Contents

WORTH_BUNDLING = 100
"""Files. Fewer open in a few hundredths of a second."""


def is_one_document(contents: Contents) -> bool:
    return len(contents.documents) == 1 and not (contents.tables or contents.segments)


def save_bundle(documents: Mapping[str, Contents], path: Path) -> None:
    """`documents` are by the names of their own Arrow files. Their arrays are laid end to end."""
    parts = [contents.documents[0].pack() for contents in documents.values()]
    columns = {name: [part.arrays[name] for part in parts] for name in parts[0].arrays}
    about = {
        "files": [
            (file, own.name, own.notes, part.about) for (file, own), part in zip(documents.items(), parts, strict=True)
        ],
        "starts": {name: [0, *accumulate(map(len, column))] for name, column in columns.items()},
    }
    arrays = {
        name: np.concatenate(column) if isinstance(column[0], np.ndarray) else pa.concat_arrays(column)
        for name, column in columns.items()
    }
    files.save(files.Packed(about, arrays), path)


def load_bundle(path: Path) -> dict[str, Contents]:
    about, arrays = files.load(path)
    documents = {}
    for number, (file, name, notes, part) in enumerate(about["files"]):
        own = {key: arrays[key][starts[number] : starts[number + 1]] for key, starts in about["starts"].items()}
        documents[file] = Contents(name, documents=(Document.unpack(files.Packed(part, own)),), notes=tuple(notes))
    return documents
