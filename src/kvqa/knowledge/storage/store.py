"""Named stores: a manifest, one segment for each file added, and copies of the reference photos.

A change writes new files first and replaces the manifest last, under a lock. Until then the store is as it was.
"""

import json
import re
import shutil
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from filelock import FileLock
from xxhash import xxh3_128_hexdigest

from kvqa.errors import InputError
from kvqa.home import atomic, home
from kvqa.knowledge.arrays.files import flush
from kvqa.knowledge.arrays.sorted_arrays import locate
from kvqa.knowledge.graph import Graph
from kvqa.knowledge.graph.segment import FORMAT, Segment
from kvqa.knowledge.graph.statements import TEXT

STARTER = "starter"
_MANIFEST = "manifest.json"
_NAME = re.compile(r"\w[\w.\- ]{0,99}")


def sweep(folder: Path, keep: Collection[str]) -> None:
    """Delete everything else in a folder. What cannot go now, such as a file in use, goes the next time."""
    for path in folder.iterdir():
        if path.name not in keep:
            with suppress(OSError):
                shutil.rmtree(path) if path.is_dir() else path.unlink()


def _cited_with_folder(segment: Segment, folder: str) -> Segment:
    """The segment with origins like `north/stock.csv:3`, to tell it from another file of that name."""
    sheets = [sheet | {"origin": f"{folder}/{sheet['origin']}"} for sheet in segment.sheets]
    return replace(
        segment, sheets=sheets, fingerprint=xxh3_128_hexdigest(ascii([segment.fingerprint, folder]).encode())
    )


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
        return sorted(path.parent.name for path in (home() / "knowledge").glob(f"*/{_MANIFEST}"))

    @staticmethod
    def name_for(path: Path) -> str:
        """A store's name from a file's."""
        return re.sub(r"\W+", "-", path.name.split(".")[0]).strip("-")[:100]

    @staticmethod
    def source(path: Path) -> str:
        """What a store knows a file by: its full path, with the name that the user gave it."""
        return str(path.absolute().parent.resolve() / path.name)

    def files(self) -> dict[str, Segment]:
        """The segments by the path that each was added from."""
        return self._snapshot()[0]

    def read(self) -> tuple[list[Segment], dict[str, list[Path]]]:
        """The segments, and the taught photos by entity."""
        segments, manifest = self._snapshot()
        taught = {name: [self.folder / photo for photo in photos] for name, photos in manifest["taught"].items()}
        return list(segments.values()), taught

    def add(self, segments: dict[str, Segment]) -> list[str]:
        """Store segments by their source's path, all or none. Returns the paths whose facts were replaced.

        A file replaces the one added from the same path, or itself from before it was moved.
        """
        with self._change() as manifest:
            files, replaced = manifest["files"], []
            for source, segment in segments.items():
                namesakes = [old for old in files if Path(old).name == Path(source).name]
                moved = (old for old in namesakes if not Path(old).exists() and self._covers(segment, files[old]))
                if old := source if source in files else next(moved, None):
                    replaced.append(source)
                    namesakes.remove(old)
                    del files[old]
                if namesakes:
                    segment = _cited_with_folder(segment, Path(source).parent.name)
                segment, photos = self._with_photos_copied(segment)
                files[source] = {"segment": f"{segment.fingerprint}.arrow", "photos": photos}
                segment.save(self.folder / files[source]["segment"])
        return replaced

    def teach(self, entity: str, photos: Sequence[Path]) -> str:
        """Keep more reference photos of an entity. Returns its name as the tables write it."""
        graph = Graph([segment for segment in self.files().values() if not segment.commonsense])
        ids = graph.find([entity])
        if ids[0] not in graph.entity_ids:
            raise InputError(f"{self.name}: no entity is called {entity!r}{graph.suggestion(entity)}")
        name = graph.labels(ids)[0].as_py()
        with self._change() as manifest:
            copies = [*manifest["taught"].get(name, []), *map(self._copy, photos)]
            manifest["taught"][name] = list(dict.fromkeys(copies))
        return name

    def remove(self, files: Sequence[str] = ()) -> None:
        """Drop these files' facts, each given by its path or its name; with none, the whole store."""
        self._manifest()
        with self._change() as manifest:
            for file in files:
                exact = [source for source in manifest["files"] if source == self.source(Path(file))]
                found = exact or [source for source in manifest["files"] if Path(source).name == Path(file).name]
                if len(found) != 1:
                    cause = f"could be {' or '.join(found)}" if found else f"is not in the store {self.name}"
                    raise InputError(f"{file}: {cause}")
                del manifest["files"][found[0]]
            if not files:
                manifest.update(files={}, taught={})

    def _manifest(self) -> dict[str, Any]:
        path = self.folder / _MANIFEST
        try:
            manifest = json.loads(path.read_bytes())
        except FileNotFoundError:
            raise InputError(f"{self.name}: no such knowledge store; see `kvqa knowledge list`") from None
        except ValueError as error:
            raise InputError(f"{path}: the file is damaged; delete its folder and add the files again") from error
        if manifest.get("format") != FORMAT:
            raise InputError(f"{path}: format {manifest.get('format')} is not the one that this kvqa reads ({FORMAT})")
        return manifest

    def _snapshot(self) -> tuple[dict[str, Segment], dict[str, Any]]:
        """Readers take no lock: if a writer deletes a segment from under them, they start again."""
        while True:
            manifest = self._manifest()
            try:
                files = manifest["files"].items()
                return {source: Segment.load(self.folder / file["segment"]) for source, file in files}, manifest
            except FileNotFoundError as error:
                if manifest == self._manifest():
                    raise InputError(f"{self.folder}: a segment is missing; add the store's files again") from error

    @contextmanager
    def _change(self) -> Iterator[dict[str, Any]]:
        """Yield the manifest to edit, then make it the store's and delete whatever it does not name."""
        path = self.folder / _MANIFEST

        def current() -> dict[str, Any]:
            return self._manifest() if path.exists() else {"format": FORMAT, "files": {}, "taught": {}}

        self.folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(self.folder.with_name(f".{self.name}.lock")):
            manifest = current()
            self.folder.mkdir(exist_ok=True)
            try:
                yield manifest
                if manifest["files"] or manifest["taught"]:
                    with atomic(path) as scratch:
                        scratch.write_text(json.dumps(manifest, indent=1))
                        flush(scratch)
                else:
                    path.unlink(missing_ok=True)
            except OSError as error:
                raise InputError(f"{self.folder}: {error.strerror or error}; the store is unchanged") from error
            finally:
                self._tidy(current())

    def _tidy(self, manifest: dict[str, Any]) -> None:
        keep = {_MANIFEST}
        for file in manifest["files"].values():
            keep.update([file["segment"], *file["photos"]])
        sweep(self.folder, keep.union(*manifest["taught"].values()))
        with suppress(OSError):
            self.folder.rmdir()

    def _covers(self, segment: Segment, file: dict[str, Any]) -> bool:
        """Whether a segment is about the same things as a stored file, as a later version of it would be."""
        stored = Segment.load(self.folder / file["segment"])
        subjects = stored.ids if stored.commonsense else stored.ids[stored.entity]
        shares_a_relation = not set(stored.relations).isdisjoint(segment.relations)
        return shares_a_relation and 2 * len(locate(segment.ids, subjects)[0]) > len(subjects)

    def _copy(self, photo: Path) -> str:
        """Copy a photo in, under the hash of its content."""
        content = photo.read_bytes()
        name = xxh3_128_hexdigest(content) + photo.suffix.lower()
        if not (self.folder / name).exists():
            with atomic(self.folder / name) as scratch:
                scratch.write_bytes(content)
        return name

    def _with_photos_copied(self, segment: Segment) -> tuple[Segment, list[str]]:
        """The segment with its photos' paths pointing at copies in the store, and the copies' names."""
        if not len(segment.photo):
            return segment, []
        paths = segment.texts.take(segment.photo_text).to_pylist()
        copies = {path: self._copy(Path(path)) for path in set(paths) if Path(path).is_file()}
        paths = [copies.get(path, path) for path in paths]
        copied = replace(
            segment,
            fingerprint=xxh3_128_hexdigest(json.dumps([segment.fingerprint, paths]).encode()),
            texts=pa.concat_arrays([segment.texts, pa.array(paths, TEXT)]),
            photo_text=len(segment.texts) + np.arange(len(paths)),
        )
        return copied, sorted(set(copies.values()))
