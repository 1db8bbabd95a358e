"""From a file of any supported type to a segment."""

from pathlib import Path

import pyarrow as pa

from kvqa.errors import InputError
from kvqa.knowledge.graph.indexing import index
from kvqa.knowledge.graph.segment import Segment
from kvqa.knowledge.graph.statements import Statements
from kvqa.knowledge.importing.annotations import with_annotations
from kvqa.knowledge.importing.commonsense import cleaned, looks_like_conceptnet
from kvqa.knowledge.importing.conceptnet import is_dump, read_dump
from kvqa.knowledge.importing.fvqa import read_fvqa
from kvqa.knowledge.importing.layouts import statements
from kvqa.knowledge.storage.store import STARTER
from kvqa.tabular.files import read_tables
from kvqa.tabular.text import file_type


def import_file(path: Path, commonsense: bool | None = None, trusted: bool = True) -> Segment:
    """Read and index a file. Unless `commonsense` says, its content decides whether it is the user's own.

    Unless `trusted`, no file that it names is looked at.
    """
    if not path.is_file():
        raise InputError(f"{path}: {'is a folder; name the files in it' if path.is_dir() else 'no such file'}")
    sheets, public = _read(path)
    if commonsense is None:
        commonsense = public or all(map(looks_like_conceptnet, sheets))
    folder = path.absolute().parent if trusted else None
    sheets = [cleaned(sheet) if commonsense else with_annotations(sheet, folder) for sheet in sheets]
    if not any(len(sheet.head) or len(sheet.names) or sheet.aliases.size or sheet.photos.size for sheet in sheets):
        raise InputError(f"{path}: no data rows")
    pa.default_memory_pool().release_unused()
    return index(sheets, commonsense)


def import_starter(path: Path) -> Segment:
    """Index the built-in graph, which was cleaned when it was made."""
    from pyarrow.parquet import ParquetFile

    table = ParquetFile(path).read()
    head, relation, tail, weight = (table[name].combine_chunks() for name in ("head", "relation", "tail", "weight"))
    return index([Statements.from_columns(STARTER, head, relation, tail, weight=weight.to_numpy())], commonsense=True)


def _read(path: Path) -> tuple[list[Statements], bool]:
    """The file's statements, and whether it is in the format of a public commonsense graph."""
    if is_dump(path):
        return [read_dump(path)], True
    if file_type(path) == ".json" and (facts := read_fvqa(path)):
        return [facts], True
    if file_type(path) in (".ttl", ".nt"):
        from kvqa.knowledge.importing.rdf import read_rdf

        return [read_rdf(path)], False
    return [sheet for sheet in map(statements, read_tables(path)) if sheet], False
