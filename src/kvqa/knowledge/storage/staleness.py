"""Noticing that a store no longer says what its files do."""

import os
import shlex
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from stat import S_ISREG

from kvqa.home import file_digest
from kvqa.knowledge.storage.manifest import Entry, Manifest

# Seconds. FAT rounds a file's times to this.
_COARSEST_CLOCK = 2


def notices(store: str, manifest: Manifest) -> Iterator[str]:
    """A sentence for each file that has changed since it was added. One that is gone has not: stores outlive files."""
    for source, entry in manifest.files.items():
        if os.path.isabs(source) and (changed := _changed_file(source, entry)):  # noqa: PTH117 (a Path for each is slow)
            yield (
                f"{changed} has changed since it was added to {store}, which still holds the old version; "
                f"run `{shlex.join(['kvqa', 'knowledge', 'add', source, '--name', store])}`"
            )


def _is_touched(path: str, entry: Entry) -> bool:
    """Files are many and may be large, so only those that were written or moved since are read."""
    status = os.stat(path)  # noqa: PTH116
    return S_ISREG(status.st_mode) and max(status.st_mtime, status.st_ctime) > entry.added - _COARSEST_CLOCK


def _changed_file(source: str, entry: Entry) -> str | None:
    """The source if it differs from what was added, or else the first of its reference photos that does."""
    with suppress(OSError):
        if _is_touched(source, entry) and (
            file_digest(Path(source)) != entry.digest if entry.digest else Path(source).stat().st_mtime > entry.added
        ):
            return source
    for photo, copy in entry.photos.items():
        with suppress(OSError):
            if (
                Path(photo).is_absolute()
                and _is_touched(photo, entry)
                and not copy.startswith(file_digest(Path(photo)))
            ):
                return photo
    return None
