"""Noticing that a store no longer says what its files do."""

import shlex
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from kvqa.home import file_digest
from kvqa.knowledge.storage.manifest import Entry, Manifest


def notices(store: str, manifest: Manifest) -> Iterator[str]:
    """A sentence for each file that has changed since it was added. One that is gone has not: stores outlive files."""
    for source, entry in manifest.files.items():
        if Path(source).is_absolute() and (changed := _changed_file(Path(source), entry)):
            yield (
                f"{changed} has changed since it was added to {store}, which still holds the old version; "
                f"run `{shlex.join(['kvqa', 'knowledge', 'add', source, '--name', store])}`"
            )


def _changed_file(source: Path, entry: Entry) -> Path | None:
    """The source if it differs from what was added, or else the first of its reference photos that does."""
    with suppress(OSError):
        if source.is_file() and (
            file_digest(source) != entry.digest if entry.digest else source.stat().st_mtime > entry.added
        ):
            return source
    for written, copy in entry.photos.items():
        with suppress(OSError):
            photo = Path(written)
            status = photo.stat()
            # Photos are many and large, so only those that were written or moved since are read.
            touched = max(status.st_mtime, status.st_ctime) > entry.added
            if touched and photo.is_absolute() and not copy.startswith(file_digest(photo)):
                return photo
    return None
