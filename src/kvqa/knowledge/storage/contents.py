"""What one source file holds, and the immutable Arrow file in which that is kept."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from kvqa.knowledge.arrays import files
from kvqa.knowledge.documents import Document
from kvqa.knowledge.graph.segment import Segment
from kvqa.knowledge.records import Table

_KINDS: dict[str, Any] = {"tables": Table, "segments": Segment, "documents": Document}
"""The class of the parts in each field of `Contents`. A part has `pack` and `unpack`."""


def is_gone(path: str | Path) -> bool:
    """Whether no file can be reached there, be it for a missing folder, a locked one or an impossible name."""
    try:
        return not Path(path).is_file()
    except OSError:
        return True


@dataclass(frozen=True)
class Contents:
    """The parts of one file."""

    name: str
    """The file's name, as its parts cite it."""
    tables: tuple[Table, ...] = ()
    segments: tuple[Segment, ...] = ()
    """Common sense, and graphs of triples that are too large or too sparse to be tables."""
    documents: tuple[Document, ...] = ()
    notes: tuple[str, ...] = ()
    """What was left out or guessed. A table has notes of its own."""

    def photos(self) -> list[Path]:
        """Every reference photo that the tables name, whether or not it exists."""
        return list(dict.fromkeys(path for table in self.tables for path in table.photo_paths))

    def remarks(self) -> list[str]:
        """The notes, and one more if reference photos are missing now."""
        lost = list(filter(is_gone, self.photos()))
        return [*self.notes, *(f"{len(lost):,} reference photo(s) not found, such as {path}" for path in lost[:1])]

    def with_photos(self, copies: Mapping[Path, Path]) -> "Contents":
        """The same, with these reference photos at other paths."""
        return replace(self, tables=tuple(table.with_photos(copies) for table in self.tables))

    def cited_in(self, folder: str) -> "Contents":
        """The same, with origins like `south/stock.csv:3`, to tell it from another file of that name."""
        return replace(
            self,
            name=f"{folder}/{self.name}",
            tables=tuple(replace(table, source=f"{folder}/{table.source}") for table in self.tables),
            documents=tuple(replace(each, source=f"{folder}/{each.source}") for each in self.documents),
            segments=tuple(
                replace(segment, sheets=[sheet | {"origin": f"{folder}/{sheet['origin']}"} for sheet in segment.sheets])
                for segment in self.segments
            ),
        )

    def save(self, path: Path) -> None:
        parts = [(kind, part.pack()) for kind in _KINDS for part in getattr(self, kind)]
        about = {"name": self.name, "notes": self.notes, "parts": [(kind, packed.about) for kind, packed in parts]}
        arrays = {f"{n}/{name}": array for n, (_, packed) in enumerate(parts) for name, array in packed.arrays.items()}
        files.save(files.Packed(about, arrays), path)

    @classmethod
    def load(cls, path: Path) -> "Contents":
        about, arrays = files.load(path)
        by_part: list[dict[str, Any]] = [{} for _ in about["parts"]]
        for key, array in arrays.items():
            number, _, name = key.partition("/")
            by_part[int(number)][name] = array
        parts: dict[str, Any] = dict.fromkeys(_KINDS, ())
        for (kind, part), own in zip(about["parts"], by_part, strict=True):
            parts[kind] += (_KINDS[kind].unpack(files.Packed(part, own)),)
        return cls(about["name"], notes=tuple(about["notes"]), **parts)


def tables_of(files: Sequence[Contents]) -> list[Table]:
    """The files' tables. Where they have none, the titles of their documents are the things."""
    tables = [table for contents in files for table in contents.tables]
    documents = [document for contents in files for document in contents.documents]
    if tables or not documents:
        return tables
    from kvqa.knowledge.documents.titles import title_tables

    return title_tables(documents)
