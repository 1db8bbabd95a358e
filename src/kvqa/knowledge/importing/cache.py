"""Files that are used as knowledge directly: each is imported once, and again when it changes.

Each file has a folder in the cache, with one Arrow file and a workbook's pictures. Any of it may be damaged or
deleted at any time, and a cache that cannot be written costs only the next import.
"""

import logging
import os
import shutil
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from uuid import uuid4

from xxhash import xxh3_64_hexdigest

from kvqa.errors import InputError
from kvqa.home import DATA, file_digest, home
from kvqa.knowledge.importing.pictures import is_extracted
from kvqa.knowledge.storage.contents import Contents
from kvqa.knowledge.storage.photos import keep_photo
from kvqa.knowledge.storage.store import Source, full_path

log = logging.getLogger(__name__)

STARTER_FILE = DATA / "starter.parquet"
_CAPACITY = 4 << 30
"""Bytes. Enough for ConceptNet and several tables of a million rows."""
_READING_PACKAGES = ("text", "tabular", "knowledge")


def imported(path: Path) -> Source:
    """A user's file. What was left out of it or guessed is logged when it is read, and not at every use."""

    def build() -> Contents:
        from kvqa.knowledge.importing.files import import_file

        contents = import_file(path)
        notes = [(table.source, note) for table in contents.tables for note in table.notes]
        for source, note in dict.fromkeys([*notes, *((path.name, note) for note in contents.remarks())]):
            log.warning("%s: %s", source, note)
        return contents

    return cached(path, build)


def starter() -> Source:
    """The built-in graph."""

    def build() -> Contents:
        from kvqa.knowledge.importing.files import import_starter

        return import_starter(STARTER_FILE)

    return cached(STARTER_FILE, build)


def source_digest(path: Path) -> str:
    """The hash of a user's file."""
    try:
        if path.is_file():
            return file_digest(path)
        raise InputError(f"{path}: {'not a regular file' if path.exists() else 'no such file or folder'}")
    except OSError as error:
        raise InputError(f"{path}: {error.strerror or error}") from error


def trim() -> None:
    """Delete what was used longest ago, down to the cache's capacity. The latest entry stays whatever its size."""
    with suppress(OSError):
        size = 0
        for number, entry in enumerate(sorted(_folder().iterdir(), key=lambda entry: -entry.stat().st_mtime)):
            if not entry.is_dir():
                entry.unlink()  # Format 1 kept its files here.
            elif (size := size + sum(path.stat().st_size for path in entry.iterdir())) > _CAPACITY and number:
                shutil.rmtree(entry, ignore_errors=True)


def _folder() -> Path:
    return home().absolute() / "cache" / "knowledge"


def cached(path: Path, build: Callable[[], Contents]) -> Source:
    """What `build` makes of a file, unless that is kept.

    An Arrow file is named by what it was made from and by its own hash, which shows any damage.
    """
    digest = source_digest(path)
    folder = _folder() / xxh3_64_hexdigest(os.fsencode(full_path(path)))
    key = xxh3_64_hexdigest(ascii([digest, _readers(), folder]).encode())
    contents = _found(folder, key)
    if contents is None:
        contents = build()
        if source_digest(path) == digest:
            with suppress(OSError):
                contents = _kept(contents, folder, key)
    return Source(full_path(path), digest, contents)


def _found(folder: Path, key: str) -> Contents | None:
    with suppress(OSError, InputError):
        for entry in folder.glob(f"{key}-*.arrow"):
            if entry.stem == f"{key}-{file_digest(entry)}":
                contents = Contents.load(entry)
                if all(photo.stem == file_digest(photo) for photo in contents.photos() if photo.parent == folder):
                    with suppress(OSError):
                        os.utime(folder)
                    return contents
    return None


def _kept(contents: Contents, folder: Path, key: str) -> Contents:
    """Save the contents in place of the same file's earlier ones, and map them."""
    shutil.rmtree(folder, ignore_errors=True)
    pictures = filter(is_extracted, contents.photos())
    contents = contents.with_photos({path: keep_photo(path.read_bytes(), path.suffix, folder) for path in pictures})
    saved = folder / uuid4().hex
    contents.save(saved)
    return Contents.load(saved.replace(folder / f"{key}-{file_digest(saved)}.arrow"))


@cache
def _readers() -> str:
    """A hash of the code that reads files, since another version of it may read the same bytes differently."""
    modules = (path for package in _READING_PACKAGES for path in sorted((DATA.parent / package).rglob("*.py")))
    return xxh3_64_hexdigest(b"".join(map(Path.read_bytes, [*modules, DATA / "slurs.txt"])))
