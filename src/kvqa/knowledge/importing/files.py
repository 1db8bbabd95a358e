"""From a file of any supported type to its contents."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa

from kvqa.errors import InputError
from kvqa.knowledge.documents.reading.files import DOCUMENT_TYPES, PLAIN_TYPE, read_document
from kvqa.knowledge.graph.indexing import index
from kvqa.knowledge.graph.statements import Statements
from kvqa.knowledge.importing.commonsense import cleaned, looks_like_conceptnet
from kvqa.knowledge.importing.conceptnet import is_dump, read_dump
from kvqa.knowledge.importing.exported import is_export, read_export
from kvqa.knowledge.importing.fvqa import read_fvqa
from kvqa.knowledge.importing.layouts import notes_on_triples, triples
from kvqa.knowledge.importing.pictures import extract
from kvqa.knowledge.importing.records import wide_records
from kvqa.knowledge.records import Table
from kvqa.knowledge.records.inference.pivot import pivoted_records, suits_records
from kvqa.knowledge.storage.contents import Contents
from kvqa.knowledge.storage.manifest import Options
from kvqa.knowledge.storage.store import STARTER, full_path
from kvqa.tabular.files import TABLE_TYPES, read_tables
from kvqa.tabular.text import NoTable, file_type

_RDF_TYPES = (".ttl", ".nt")
FILE_TYPES = (*TABLE_TYPES, *_RDF_TYPES, PLAIN_TYPE, *DOCUMENT_TYPES)
"""What is read from a folder."""


class _Triples(NamedTuple):
    statements: Statements
    is_commonsense: bool = False
    """Whether its format shows that it is."""
    is_graph: bool = False
    """Whether it was exported from a graph, and is to be one again as it stands."""
    notes: tuple[str, ...] = ()


def import_file(path: Path, options: Options | None = None) -> Contents:
    """Read and index a file of the machine's user. Its reference photos' paths are relative to its folder."""
    return _import(path, full_path(path).parent, options or Options())


def import_upload(path: Path, name_column: str | None = None) -> Contents:
    """Read and index a file without looking at any other that it names, or writing any."""
    return _import(path, None, Options(name_column=name_column))


def import_starter(path: Path) -> Contents:
    """Index the built-in graph, which was cleaned when it was made."""
    from pyarrow.parquet import ParquetFile

    table = ParquetFile(path).read()
    head, relation, tail, weight = (table[name].combine_chunks() for name in ("head", "relation", "tail", "weight"))
    facts = Statements.from_columns(STARTER, head, relation, tail, weight=weight.to_numpy())
    return Contents(STARTER, segments=(index([facts]),))


def _import(path: Path, folder: Path | None, options: Options) -> Contents:
    if file_type(path) not in DOCUMENT_TYPES:
        try:
            return _import_facts(path, folder, options)
        except NoTable:
            if file_type(path) != PLAIN_TYPE:
                raise
    document, notes = read_document(path, read_scans=folder is not None)
    return Contents(path.name, documents=(document,), notes=tuple(notes))


def _import_facts(path: Path, folder: Path | None, options: Options) -> Contents:
    tables, graphs, notes = [], [], []
    for part in _parts(path, folder, options):
        if isinstance(part, Table) and options.commonsense:
            graphs.append(cleaned(_as_triples(part)))
            notes += part.notes
        elif isinstance(part, Table):
            tables.append(part)
        elif graph := _as_graph(part, options.commonsense):
            graphs.append(graph)
            notes += part.notes
        else:
            tables += pivoted_records(part.statements, folder, part.notes)
        del part  # Its arrays are freed before the indexing, which needs the most memory.
    graphs = [graph for graph in graphs if len(graph.head)]
    if not (tables or graphs):
        raise InputError(f"{path}: no data rows")
    pa.default_memory_pool().release_unused()
    return Contents(path.name, tuple(tables), (index(graphs),) if graphs else (), notes=tuple(notes))


def _parts(path: Path, folder: Path | None, options: Options) -> Iterator[Table | _Triples]:
    if is_dump(path):
        yield _Triples(read_dump(path), is_commonsense=True)
    elif file_type(path) == ".json" and (facts := read_fvqa(path)):
        yield _Triples(facts, is_commonsense=True)
    elif file_type(path) in _RDF_TYPES:
        from kvqa.knowledge.importing.rdf import read_rdf

        yield _Triples(read_rdf(path))
    else:
        for table in read_tables(path):
            if is_export(table):
                records, graph, table = read_export(table, folder, as_records=not options.commonsense)
                yield from records
                if facts := triples(graph):
                    yield _Triples(facts, is_graph=True, notes=tuple(graph.notes))
            if facts := triples(table):
                yield _Triples(facts, notes=tuple(notes_on_triples(table)))
            elif wide := wide_records(table, folder, options.name_column, extract if folder else None):
                yield wide


def _as_graph(part: _Triples, commonsense: bool | None) -> Statements | None:
    """The triples if they are to be a graph, and not records. Only common sense is cleaned."""
    facts = part.statements
    if commonsense is None and part.is_graph:
        return facts
    if commonsense or (commonsense is None and (part.is_commonsense or looks_like_conceptnet(facts))):
        return cleaned(facts)
    return None if len(facts.head) == 0 or suits_records(facts) else facts


def _as_triples(table: Table) -> Statements:
    """A fact for each cell of a wide table."""
    cells = ((row, place) for row in range(len(table)) for place in range(len(table.columns)))
    found = [(fact, row) for row, place in cells if place != table.name_column for fact in table.facts(row, place)]
    facts = [(fact.head, fact.relation, fact.tail) for fact, _ in found]
    return Statements.from_triples(table.source, facts, table.row_numbers[[row for _, row in found]])
