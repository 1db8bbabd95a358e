"""Files that are used as knowledge directly: each is imported once, and again when it changes."""

import hashlib
import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from filelock import FileLock
from xxhash import xxh3_64, xxh3_64_hexdigest

from kvqa.errors import InputError
from kvqa.home import DATA, home
from kvqa.knowledge.graph.segment import FORMAT, Segment
from kvqa.knowledge.storage.store import sweep

STARTER_FILE = DATA / "starter.parquet"
_READERS = 4
"""Raised when a reader comes to read the same bytes differently, so that earlier imports are not used."""
_CAPACITY = 4 << 30


def imported(path: Path) -> Segment:
    """The segment of a user's file."""

    def build() -> Segment:
        from kvqa.knowledge.importing.files import import_file

        return import_file(path)

    if path.is_dir():
        raise InputError(f"{path}: is a folder; name the files in it")
    return _cached(path, build)


def starter() -> Segment:
    """The segment of the built-in graph."""

    def build() -> Segment:
        from kvqa.knowledge.importing.files import import_starter

        return import_starter(STARTER_FILE)

    return _cached(STARTER_FILE, build)


def _cached(path: Path, build: Callable[[], Segment]) -> Segment:
    """An entry is named by the file's place and content. The content is hashed each time: timestamps miss edits."""
    folder = home() / "cache" / "knowledge"
    place = xxh3_64_hexdigest(os.fsencode(path.absolute()))
    content = _content(path)
    entry = folder / f"{place}-{content}-{FORMAT}.{_READERS}.arrow"
    with suppress(FileNotFoundError, InputError):
        return Segment.load(entry)
    segment = build()
    if _content(path) == content:
        with suppress(OSError):  # A full or read-only disk costs only the next import.
            return _keep(segment, entry, place)
    return segment


def _keep(segment: Segment, entry: Path, place: str) -> Segment:
    """Save an entry, in place of the same file's earlier ones and of the oldest beyond the cache's capacity."""
    entry.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(entry.with_name("lock")):
        keep, size = {"lock"}, 0
        for other in sorted(entry.parent.glob("*.arrow"), key=lambda other: -other.stat().st_mtime):
            if not other.name.startswith(place) and (size := size + other.stat().st_size) < _CAPACITY:
                keep.add(other.name)
        sweep(entry.parent, keep)
        segment.save(entry)
        return Segment.load(entry)


def _content(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, xxh3_64).hexdigest()  # type: ignore[arg-type]
