"""The files that a folder of knowledge stands for."""

import logging
import os
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from kvqa.errors import InputError
from kvqa.home import home
from kvqa.knowledge.importing.files import FILE_TYPES
from kvqa.progress import progress
from kvqa.tabular.text import file_type

log = logging.getLogger(__name__)

_PHOTO_TYPES = (".jpg", ".jpeg", ".png", ".webp", ".heic", ".heif", ".avif", ".tif", ".tiff", ".bmp", ".gif")
_SYSTEM_FILES = ("thumbs.db", "desktop.ini", "__macosx")
_MOST_NAMED = 10
"""How many files of other types one warning names before it only counts them."""

Read = TypeVar("Read")


def read_folder(folder: Path, read: Callable[[Path], Read]) -> list[Read]:
    """`read` each table and document in a folder and below it. One that cannot be read is named and skipped."""
    results = []
    for path in progress(_files(folder), desc=f"Reading {folder}", unit=" files", delay=2):
        try:
            results.append(read(path))
        except (InputError, OSError) as error:
            log.warning("Skipped %s", error if path.name in str(error) else f"{path}: {error}")
    if not results:
        raise InputError(f"{folder}: the folder holds no table or document that can be read")
    return results


def _files(folder: Path) -> list[Path]:
    """In order of name, a folder's own before its subfolders'. Photos are for the tables to refer to."""
    files, others, visited = [], [], {os.path.realpath(home())}
    for parent, folders, names in os.walk(folder, onerror=_warn, followlinks=True):
        if (real := os.path.realpath(parent)) in visited:
            folders.clear()
            continue
        visited.add(real)
        folders[:] = sorted(filter(_is_shown, folders))
        for path in (Path(parent, name) for name in sorted(filter(_is_shown, names))):
            if file_type(path) in FILE_TYPES:
                files.append(path)
            elif file_type(path) not in _PHOTO_TYPES:
                others.append(str(path.relative_to(folder)))
    if others:
        more = f" and {len(others) - _MOST_NAMED:,} more" if len(others) > _MOST_NAMED else ""
        log.warning("Skipped in %s, as no table or document: %s%s", folder, ", ".join(others[:_MOST_NAMED]), more)
    return files


def _is_shown(name: str) -> bool:
    """Not a hidden file, one that Office keeps beside an open document, or one that the system made."""
    return not name.startswith((".", "~$")) and name.lower() not in _SYSTEM_FILES


def _warn(error: OSError) -> None:
    log.warning("Skipped %s: %s", error.filename, error.strerror)
