"""Copies of reference photos, each named by the hash of its content."""

from collections.abc import Iterator, Mapping
from pathlib import Path

from xxhash import xxh3_128_hexdigest

from kvqa.home import atomic
from kvqa.knowledge.records import Catalogue, Record
from kvqa.knowledge.storage.contents import Contents


def keep_photo(content: bytes, suffix: str, folder: Path) -> Path:
    """Write a photo into a folder, unless it is there already."""
    path = folder / (xxh3_128_hexdigest(content) + suffix.lower())
    if not (path.is_file() and path.stat().st_size == len(content)):
        with atomic(path) as scratch:
            scratch.write_bytes(content)
    return path


def copy_photos(contents: Contents, folder: Path, earlier: Mapping[str, str]) -> dict[str, str]:
    """The name of a copy in `folder` for each photo's path. One that cannot be read keeps its `earlier` copy."""
    copies = {}
    for path in contents.photos():
        try:
            content = path.read_bytes() if path.is_file() else b""
        except OSError:
            content = b""
        if content:
            copies[str(path)] = keep_photo(content, path.suffix, folder).name
        elif str(path) in earlier:
            copies[str(path)] = earlier[str(path)]
    return copies


def stranded_photos(
    old: Contents, old_copies: Mapping[str, str], new: Contents, new_copies: Mapping[str, str]
) -> Iterator[tuple[Record, str]]:
    """The copies that a new version of a table still asks for, though not by the same path, each with its thing.

    That happens when the table has moved without its photos, when all of a column's photos are gone so that it reads
    as text, and with a store of format 1, which kept only the extension of a photo's path.
    """
    kept = set(new_copies.values())
    unused = {path for path, copy in old_copies.items() if copy not in kept}
    if not unused:
        return
    catalogue = Catalogue(new.tables)
    for table in old.tables:
        for row in range(len(table)):
            for path in (path for path in table.photos(row) if str(path) in unused):
                copy = old_copies[str(path)]
                ending = path.suffix if str(path) == copy else path.name
                for record in catalogue.called(table.name(row)):
                    if _names_a_lost_photo(record, ending, new_copies):
                        yield record, copy


def _names_a_lost_photo(record: Record, ending: str, copies: Mapping[str, str]) -> bool:
    table, row = record
    if photos := table.photos(row):
        texts = [path.name for path in photos if str(path) not in copies]
    else:
        texts = [column.text(row) for column in table.columns]
    return any(ending.lower() in text.lower() for text in texts)
