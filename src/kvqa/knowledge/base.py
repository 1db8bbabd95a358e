"""The knowledge that a question is answered from."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from kvqa.errors import InputError
from kvqa.knowledge.graph import Edges, Entity, Graph
from kvqa.knowledge.graph.segment import Segment
from kvqa.knowledge.importing import cache
from kvqa.knowledge.storage.store import STARTER, Store
from kvqa.text.slurs import is_slur

__all__ = ["Edges", "Entity", "Graph", "Knowledge", "is_slur"]


@dataclass(frozen=True)
class Knowledge:
    """The commonsense graphs and the user's own tables. Either may be empty, and is then falsy."""

    commonsense: Graph = field(default_factory=Graph)
    tables: Graph = field(default_factory=Graph)
    source_files: tuple[Path, ...] = ()
    """The files that were opened, and those that the stores were made from."""

    def files(self) -> Iterator[Path]:
        """What no output may replace: the source files and the reference photos."""
        yield from self.source_files
        for entity in self.tables.entities():
            yield from entity.photos

    @property
    def fingerprint(self) -> str:
        """Changes when any fact or reference photo's path does."""
        return self.commonsense.fingerprint[:16] + self.tables.fingerprint[:16]

    @classmethod
    def open(cls, sources: Sequence[str | os.PathLike[str]], trusted: bool = True) -> "Knowledge":
        """Each source is `starter`, the name of a store, or a file, tried in that order; a path object is a file.

        Unless `trusted`, path objects are uploads: they leave no copy on disk, and the photos they name are ignored.
        """
        segments: list[Segment] = []
        taught: dict[str, list[Path]] = {}
        files: list[Path] = []
        for source in sources:
            if source == STARTER:
                segments.append(cache.starter())
            elif isinstance(source, str) and source in Store.names():
                stored, photos = Store(source).read()
                segments += stored
                files += map(Path, Store(source).files())
                for name, paths in photos.items():
                    taught.setdefault(name, []).extend(paths)
            elif not (trusted or isinstance(source, str)):
                from kvqa.knowledge.importing.files import import_file

                segments.append(import_file(Path(source), trusted=False))
            elif (path := Path(source).expanduser()).exists():
                segments.append(cache.imported(path))
                files.append(path)
            elif source == "conceptnet":
                raise InputError("conceptnet: not imported yet; run `kvqa knowledge add conceptnet`")
            else:
                known = ", ".join([STARTER, *Store.names()])
                raise InputError(f"{source}: no such file or knowledge store (the stores are: {known})")
        return cls(
            Graph([segment for segment in segments if segment.commonsense]),
            Graph([segment for segment in segments if not segment.commonsense], taught),
            tuple(files),
        )
