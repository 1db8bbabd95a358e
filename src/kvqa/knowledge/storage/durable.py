"""Getting a file onto the disk before anything refers to it."""

import os
from pathlib import Path


def flush(path: Path) -> None:
    """Wait for the file's bytes to be written, so that a full disk shows now and a power cut leaves no empty file."""
    with path.open("rb+") as file:
        os.fsync(file.fileno())
