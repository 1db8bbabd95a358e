"""The knowledge that a question is answered from."""

import logging
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from xxhash import xxh3_128_hexdigest

from kvqa.errors import InputError
from kvqa.home import file_digest, home
from kvqa.knowledge.documents import Documents
from kvqa.knowledge.graph import Graph
from kvqa.knowledge.importing import cache
from kvqa.knowledge.records import Catalogue
from kvqa.knowledge.storage.contents import tables_of
from kvqa.knowledge.storage.staleness import notices
from kvqa.knowledge.storage.store import STARTER, Source, Store

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Upload:
    """A file from someone other than the machine's user. It leaves no copy on disk, and no cell is taken for a path."""

    path: Path
    name_column: str | None = None


@dataclass(frozen=True)
class Knowledge:
    """Common sense, and the user's own records and documents. Each may be empty, and is then falsy."""

    commonsense: Graph = field(default_factory=Graph)
    catalogue: Catalogue = field(default_factory=Catalogue)
    sources: tuple[Source, ...] = ()
    """The files that were opened, and those that the stores were made from."""
    taught: Mapping[str, Sequence[Path]] = field(default_factory=dict)
    notices: tuple[str, ...] = ()
    """A sentence for each file that has changed since it was added to its store."""

    @classmethod
    def open(cls, sources: Iterable[str | os.PathLike[str] | Upload]) -> "Knowledge":
        """Each source is `starter`, a store's name, or a file or folder, tried in that order. A path is no store."""
        found: list[Source] = []
        taught: dict[str, list[Path]] = {}
        stale: list[str] = []
        for source in dict.fromkeys(sources):
            if isinstance(source, str) and source in Store.names():
                stored = Store(source).read()
                found += stored.sources
                for name, photos in stored.taught.items():
                    taught.setdefault(name, []).extend(photos)
                stale += notices(source, stored.manifest)
            else:
                found += _read(source)
        cache.trim()
        for notice in stale:
            log.warning("%s", notice)
        return cls.of(found, taught, stale)

    @classmethod
    def of(
        cls, sources: Iterable[Source], taught: Mapping[str, Sequence[Path]], notices: Iterable[str] = ()
    ) -> "Knowledge":
        """The union of files that have been read. One that comes twice counts once."""
        distinct: dict[tuple[Path, str], Source] = {}
        for source in sources:
            distinct.setdefault((source.path, source.digest), source)
        cited = tuple(_told_apart(distinct.values()))
        # An upload is known by its name alone, and the downloaded ConceptNet by a word without an extension.
        has_uploads = any(contents.segments and path.suffix and not path.is_absolute() for path, _, contents in cited)
        return cls(
            Graph([segment for source in cited for segment in source.contents.segments], has_uploads),
            Catalogue(tables_of([source.contents for source in cited]), taught),
            cited,
            taught,
            tuple(notices),
        )

    @cached_property
    def documents(self) -> Documents:
        found = [(document, source.path) for source in self.sources for document in source.contents.documents]
        folders = [path.parent if path.is_absolute() else None for _, path in found]
        return Documents([document for document, _ in found], folders)

    def files(self) -> Iterator[Path]:
        """What no output may replace: the source files and the reference photos."""
        for source in self.sources:
            yield source.path
            yield from source.contents.photos()

    @cached_property
    def fingerprint(self) -> str:
        """Changes with any fact or document, and with the content of any reference photo."""
        listed = [photo for table in self.catalogue.tables for photo in table.photo_paths]
        parts = self.commonsense.fingerprint, self.catalogue.fingerprint, _photo_digests(listed)
        taught = {name: _photo_digests(photos) for name, photos in self.taught.items()}
        read = [(source.contents.name, source.digest) for source in self.sources if source.contents.documents]
        return xxh3_128_hexdigest(ascii([parts, taught, read]).encode())


def _read(source: str | os.PathLike[str] | Upload) -> list[Source]:
    """Any source but a store. The readers are imported only when the cache cannot answer."""
    if isinstance(source, Upload):
        from kvqa.knowledge.importing.files import import_upload

        digest = cache.source_digest(source.path)
        return [Source(Path(source.path.name), digest, import_upload(source.path, source.name_column))]
    if source == STARTER:
        return [cache.starter()]
    path = Path(source).expanduser()
    if os.fspath(source) and path.is_dir():
        from kvqa.knowledge.importing.folders import read_folder

        return read_folder(path, cache.imported)
    if os.fspath(source) and path.exists():
        return [cache.imported(path)]
    if source == "conceptnet":
        raise InputError("conceptnet: not imported yet; run `kvqa knowledge add conceptnet`")
    known = ", ".join([STARTER, *Store.names()])
    raise InputError(f"{source}: no such file or knowledge store (the stores are: {known})")


def _told_apart(sources: Iterable[Source]) -> Iterator[Source]:
    """A file with the name of an earlier one is cited with as many of its folders as make it unique."""
    taken = set()
    for path, digest, contents in sources:
        for folder in reversed(path.parts[1 : -len(Path(contents.name).parts)]):
            if contents.name not in taken:
                break
            contents = contents.cited_in(folder)
        taken.add(contents.name)
        yield Source(path, digest, contents)


def _photo_digests(photos: Iterable[Path]) -> list[str]:
    """A store's copies are named by their hashes, and need not be read."""
    stores = home() / "knowledge"

    def digest(photo: Path) -> str:
        try:
            if not photo.is_file():
                return ""
            return photo.stem if photo.parent.parent == stores else file_digest(photo)
        except OSError:
            return ""

    return list(map(digest, photos))
