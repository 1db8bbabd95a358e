"""Changing a store by adding and removing files."""

import logging
import shlex
import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from kvqa.errors import InputError
from kvqa.knowledge.base import Knowledge
from kvqa.knowledge.documents.headings import Headings
from kvqa.knowledge.documents.reading.files import DOCUMENT_TYPES
from kvqa.knowledge.documents.topics import Topics
from kvqa.knowledge.importing.cache import cached, source_digest
from kvqa.knowledge.importing.files import import_file
from kvqa.knowledge.importing.folders import read_folder
from kvqa.knowledge.importing.pictures import is_extracted
from kvqa.knowledge.storage.contents import Contents, is_gone
from kvqa.knowledge.storage.manifest import Entry, Manifest, Options
from kvqa.knowledge.storage.photos import copy_photos, stranded_photos
from kvqa.knowledge.storage.store import Store, full_path
from kvqa.tabular.text import file_type
from kvqa.text.names import name_key

log = logging.getLogger(__name__)


class Addition(NamedTuple):
    """A file that has been read, and is ready to be stored."""

    source: str
    digest: str
    read_at: float
    options: Options
    contents: Contents


def read_files(store: Store, paths: Iterable[Path], asked: Options) -> list[Addition]:
    """Read files and folders for a store. An option that is not `asked` is as it was when the file was last added."""
    manifest = store.manifest() if store.exists() else Manifest()

    def read(path: Path) -> Addition:
        source, read_at, digest = str(full_path(path)), time.time(), source_digest(path)
        if file_type(path) in DOCUMENT_TYPES:
            # Through the cache, so that an import which was stopped need not read them again.
            return Addition(source, digest, read_at, Options(), cached(path, lambda: import_file(path)).contents)
        earlier = _earlier_version(manifest, source, digest)
        last = manifest.files[earlier].options if earlier else Options()
        options = Options(
            last.commonsense if asked.commonsense is None else asked.commonsense,
            last.name_column if asked.name_column is None else asked.name_column or None,
        )
        contents = import_file(path, options)
        if options.name_column and not _is_named_by(contents, options.name_column):
            if options.name_column != last.name_column:
                options = replace(options, name_column=last.name_column)
                contents = import_file(path, options) if last.name_column else contents
            else:
                log.warning("%s no longer has the column %r that named its rows", path, last.name_column)
        return Addition(source, digest, read_at, options, contents)

    additions: dict[str, Addition] = {}
    for path in paths:
        found = read_folder(path, read) if path.is_dir() else [read(path)]
        additions |= {addition.source: addition for addition in found}
    if asked.name_column and not any(_is_named_by(each.contents, asked.name_column) for each in additions.values()):
        headers = (column.header for each in additions.values() for t in each.contents.tables for column in t.columns)
        names = ", ".join(each.contents.name for each in additions.values())
        raise InputError(
            f"{names}: no column is called {asked.name_column!r}; there is {', '.join(dict.fromkeys(headers))}"
        )
    return list(additions.values())


def add(store: Store, additions: Sequence[Addition], folders: Sequence[Path] = ()) -> list[str]:
    """Store the files, all or none. Returns those that replaced an earlier version of themselves.

    `folders` are those that were read whole, so that a file which has left one can be pointed out.
    """
    replaced: list[str] = []
    remarks: list[str] = []
    with store.change() as manifest:
        for addition in additions:
            source, digest, read_at, options, contents = addition
            copies, earlier = _take_over_photos(store, manifest, addition, remarks)
            if earlier:
                replaced.append(source)
            if earlier and earlier != source:
                manifest.files = {source if path == earlier else path: entry for path, entry in manifest.files.items()}
            manifest.files[source] = Entry(store.save(contents), read_at, digest, copies, options)
        remarks += _about_lost_files(store, manifest, additions, folders)
    for remark in remarks:
        log.warning("%s", remark)
    if manifest.bundle:
        _understand_headings(store)
    return replaced


def _understand_headings(store: Store) -> None:
    """Thousands take seconds, once. That is better spent now than at the first question."""
    with suppress(InputError):
        snapshot = store.read()
        knowledge = Knowledge.of(snapshot.sources, snapshot.taught)
        Headings(knowledge.documents, knowledge.catalogue, Topics(knowledge.catalogue)).topics  # noqa: B018


def remove(store: Store, files: Sequence[str] = ()) -> None:
    """Drop the facts of these files, each given by its path, its name or its folder; with none, the whole store."""
    store.manifest()
    with store.change() as manifest:
        for source in {source for file in files for source in _sources_meant(store, manifest, file)}:
            del manifest.files[source]
        if not files:
            manifest.files.clear()
            manifest.taught.clear()


def _earlier_version(manifest: Manifest, source: str, digest: str) -> str | None:
    """The same path; or a file that is gone and had the very same content, which shows that it was only moved."""
    if source in manifest.files:
        return source
    return next((old for old, entry in manifest.files.items() if entry.digest == digest and is_gone(old)), None)


def _is_named_by(contents: Contents, header: str) -> bool:
    return any(name_key(table.columns[table.name_column].header) == name_key(header) for table in contents.tables)


def _take_over_photos(
    store: Store, manifest: Manifest, addition: Addition, remarks: list[str]
) -> tuple[dict[str, str], str | None]:
    """Copy a file's photos in, and keep the copies of those that are gone. Gives them, and the file to replace."""
    contents, earlier = addition.contents, _earlier_version(manifest, addition.source, addition.digest)
    old = manifest.files[earlier].photos if earlier else {}
    old = {path: copy for path, copy in old.items() if not is_extracted(Path(path))}
    copies, stranded = copy_photos(contents, store.folder, old), []
    if earlier and old:
        with suppress(InputError):  # Adding a file again is the remedy for a damaged copy of it.
            stranded = list(stranded_photos(store.load(earlier, manifest.files[earlier]), old, contents, copies))
    rescued = {copy for _, copy in stranded}
    if earlier != addition.source and set(old.values()) - set(copies.values()) - rescued:
        return copies, None  # The same cells beside other photos may be another shop's table.
    for record, copy in stranded:
        manifest.taught[record.name] = list(dict.fromkeys([*manifest.taught.get(record.name, []), copy]))
    if kept := rescued | {copy for path, copy in copies.items() if is_gone(path)}:
        remarks.append(f"{contents.name}: kept the store's copies of {len(kept)} reference photo(s) that are gone")
    return copies, earlier


def _about_lost_files(
    store: Store, manifest: Manifest, additions: Sequence[Addition], folders: Sequence[Path]
) -> list[str]:
    """A file that is gone may be an older version of one with its name, or may have been deleted from a folder."""
    names, whole = {Path(each.source).name for each in additions}, {folder.resolve() for folder in folders}
    return [
        f"Kept the facts of {path}, which is no longer there. If they are out of date, "
        f"run `{shlex.join(['kvqa', 'knowledge', 'remove', store.name, str(path)])}`"
        for path in map(Path, manifest.files)
        if path.is_absolute() and (path.name in names or whole.intersection(path.parents)) and is_gone(path)
    ]


def _sources_meant(store: Store, manifest: Manifest, file: str) -> list[str]:
    path = Path(file).expanduser()
    if (exact := str(full_path(path))) in manifest.files:
        return [exact]
    alike = [source for source in manifest.files if Path(source).parts[-len(path.parts) :] == path.parts]
    if len(alike) > 1:
        raise InputError(f"{file}: could be {' or '.join(alike)}")
    if found := alike or [source for source in manifest.files if file and path.resolve() in Path(source).parents]:
        return found
    raise InputError(f"{file}: is not in the store {store.name}")
