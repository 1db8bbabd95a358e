"""Named stores: a manifest, an Arrow file for each file added, and copies of the reference photos.

A change writes new files first and replaces the manifest last, under a lock. Until then the store is as it was.
An Arrow file always gets a new name, because Windows cannot replace one that a reader has mapped.
"""

import logging
import os
import re
import shutil
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple
from uuid import uuid4

from filelock import FileLock

from kvqa.errors import InputError
from kvqa.home import file_digest, home
from kvqa.knowledge.storage.bundle import WORTH_BUNDLING, is_one_document, load_bundle, save_bundle
from kvqa.knowledge.storage.contents import Contents
from kvqa.knowledge.storage.manifest import FORMAT, MANIFEST, Entry, Manifest

log = logging.getLogger(__name__)

STARTER = "starter"
_LONGEST_NAME = 100
"""A store's name is a folder's, and Windows allows 260 characters for a whole path."""
_NAME = re.compile(rf"\w[\w.\- ]{{0,{_LONGEST_NAME - 1}}}")


class Source(NamedTuple):
    """A file that knowledge came from."""

    path: Path
    digest: str
    """The hash of the file as it was read, if that is known."""
    contents: Contents


class Snapshot(NamedTuple):
    """A store at one moment. Its photos are the store's copies."""

    sources: list[Source]
    taught: dict[str, list[Path]]
    manifest: Manifest


def full_path(path: Path) -> Path:
    """What a file is known by: its real folder, and the name that the user gave it, even if that is a link's."""
    return path.absolute().parent.resolve() / path.name


class Store:
    """The store of this name, which need not exist yet."""

    def __init__(self, name: str) -> None:
        if name == STARTER:
            raise InputError(f"{STARTER} is built in and cannot be changed; choose another name")
        if not _NAME.fullmatch(name):
            raise InputError(f"{name!r} cannot name a store: use letters, digits, spaces, dots and dashes")
        self.name = name
        self.folder = home() / "knowledge" / name

    @staticmethod
    def names() -> list[str]:
        return sorted(path.parent.name for path in (home() / "knowledge").glob(f"*/{MANIFEST}"))

    @staticmethod
    def name_for(path: Path) -> str:
        """A store's name from a file's or a folder's."""
        name = path.resolve().name if path.is_dir() else path.name.split(".")[0]
        return re.sub(r"\W+", "-", name).strip("-")[:_LONGEST_NAME]

    def exists(self) -> bool:
        return (self.folder / MANIFEST).exists()

    def manifest(self) -> Manifest:
        try:
            return Manifest.load(self.folder)
        except FileNotFoundError:
            raise InputError(f"{self.name}: no such knowledge store; see `kvqa knowledge list`") from None

    def read(self) -> Snapshot:
        """Readers take no lock: if a writer deletes a file from under them, they start again."""
        self._migrate()
        while True:
            manifest = self.manifest()
            try:
                bundled = self._bundled(manifest)
                sources = [self._source(path, entry, bundled) for path, entry in manifest.files.items()]
            except InputError:
                if manifest == self.manifest():
                    raise
            else:
                taught = {name: [self.folder / copy for copy in copies] for name, copies in manifest.taught.items()}
                return Snapshot(sources, taught, manifest)

    def load(self, path: str, entry: Entry) -> Contents:
        """What was read from the file at `path`, with its photos where its tables said that they were."""
        try:
            if entry.format == 1:
                from kvqa.knowledge.storage.migration import read_format_1

                return read_format_1(self.folder / entry.contents, Path(path).name)
            return Contents.load(self.folder / entry.contents)
        except (FileNotFoundError, InputError) as error:
            raise InputError(f"{self.name}: its copy of {path} is missing or damaged; add it again") from error

    def save(self, contents: Contents) -> str:
        """Write an Arrow file during a `change`, and give its name."""
        return self._write(contents.save)

    def _write(self, save: Callable[[Path], None]) -> str:
        name = f"{uuid4().hex}.arrow"
        save(self.folder / name)
        with (self.folder / name).open("rb+") as file:
            os.fsync(file.fileno())  # It must be on the disk before a manifest names it.
        return name

    @contextmanager
    def change(self) -> Iterator[Manifest]:
        """Yield the manifest to edit, then make it the store's and delete whatever it does not name."""

        def current() -> Manifest:
            return self.manifest() if self.exists() else Manifest()

        try:
            self.folder.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(self.folder.with_name(f".{self.name}.lock")):
                manifest = current()
                self.folder.mkdir(exist_ok=True)
                try:
                    yield manifest
                    if manifest.files or manifest.taught:
                        self._bundle(manifest)
                        manifest.save(self.folder)
                    else:
                        (self.folder / MANIFEST).unlink(missing_ok=True)
                finally:
                    with suppress(OSError):
                        self._sweep(current().stored_files())
        except OSError as error:
            raise InputError(f"{self.folder}: {error.strerror or error}; the store is unchanged") from error

    def _sweep(self, keep: Collection[str]) -> None:
        """Delete all else, and the folder if that empties it. A file that is in use goes the next time."""
        for path in self.folder.iterdir():
            if path.name not in keep:
                with suppress(OSError):
                    shutil.rmtree(path) if path.is_dir() else path.unlink()
        self.folder.rmdir()

    def _source(self, path: str, entry: Entry, bundled: Mapping[str, Contents]) -> Source:
        copies = {Path(photo): self.folder / copy for photo, copy in entry.photos.items()}
        return Source(
            Path(path), entry.digest, bundled.get(entry.contents) or self.load(path, entry).with_photos(copies)
        )

    def _bundled(self, manifest: Manifest) -> dict[str, Contents]:
        """A bundle that is lost or damaged costs only time."""
        with suppress(OSError, InputError):
            return load_bundle(self.folder / manifest.bundle) if manifest.bundle else {}
        return {}

    def _bundle(self, manifest: Manifest) -> None:
        """Bundle the documents anew, unless they are the same."""
        earlier, documents = self._bundled(manifest), {}
        for path, entry in manifest.files.items() if len(manifest.files) >= WORTH_BUNDLING else ():
            with suppress(InputError):
                if is_one_document(contents := earlier.get(entry.contents) or self.load(path, entry)):
                    documents[entry.contents] = contents
        if len(documents) < WORTH_BUNDLING:
            manifest.bundle = ""
        elif documents.keys() != earlier.keys():
            manifest.bundle = self._write(partial(save_bundle, documents))

    def _migrate(self) -> None:
        """Rewrite the files of an older format. If that fails, as on a read-only disk, `load` converts them."""
        if all(entry.format == FORMAT for entry in self.manifest().files.values()):
            return
        try:
            with self.change() as manifest:
                for path, entry in manifest.files.items():
                    if entry.format != FORMAT:
                        saved, digest = self.save(self.load(path, entry)), _digest_then(Path(path), entry.added)
                        manifest.files[path] = replace(entry, contents=saved, digest=digest, format=FORMAT)
        except InputError as error:
            log.info("%s stays in its older format: %s", self.name, error)


def _digest_then(path: Path, time: float) -> str:
    """The hash that a file had at a time, if it has not been written since."""
    try:
        return file_digest(path) if path.is_file() and path.stat().st_mtime <= time else ""
    except OSError:
        return ""
