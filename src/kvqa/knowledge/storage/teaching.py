"""Taught photos: further reference photos that a store keeps for a thing, whatever happens to its table."""

from collections.abc import Sequence
from pathlib import Path

from kvqa.errors import InputError
from kvqa.home import file_digest
from kvqa.knowledge.records import Catalogue, Record
from kvqa.knowledge.storage.contents import tables_of
from kvqa.knowledge.storage.photos import keep_photo
from kvqa.knowledge.storage.store import Store
from kvqa.text.names import name_key

_SUGGESTIONS = 3
"""How many near names fit in a one-line message."""


def teach(store: Store, thing: str, photos: Sequence[Path]) -> str:
    """Keep more photos of a thing, given by its name, alias or id. Returns its name as the tables write it."""
    catalogue = _catalogue(store)
    if not (records := catalogue.called(thing)):
        raise InputError(f"{store.name}: no entity is called {thing!r}{suggestion(catalogue, thing)}")
    name = records[0].name
    # Among things of one name, only the id that the user gave tells which one the photos show.
    key = name if set(_things(catalogue.called(name))) <= set(records) else thing
    with store.change() as manifest:
        copies = [keep_photo(photo.read_bytes(), photo.suffix, store.folder).name for photo in photos]
        manifest.taught[key] = list(dict.fromkeys([*manifest.taught.get(key, []), *copies]))
    return name


def forget(store: Store, thing: str, photos: Sequence[str] = ()) -> int:
    """Drop these taught photos of a thing, or all of them, and say how many that was.

    A photo is given as the file that was taught, or as the store's copy of it.
    """
    catalogue = _catalogue(store)
    records = set(catalogue.called(thing))
    with store.change() as manifest:
        keys = [k for k in manifest.taught if name_key(k) == name_key(thing) or records & set(catalogue.called(k))]
        if not (copies := {copy for key in keys for copy in manifest.taught[key]}):
            raise InputError(f"{store.name}: no photo of {thing!r} was taught")
        unwanted = set() if photos else copies
        for photo in map(Path, photos):
            digest = file_digest(photo) if photo.is_file() else photo.stem
            if not (found := {copy for copy in copies if Path(copy).stem == digest}):
                raise InputError(f"{photo}: not a taught photo of {thing}; those are {', '.join(sorted(copies))}")
            unwanted |= found
        for key in keys:
            manifest.taught[key] = [copy for copy in manifest.taught[key] if copy not in unwanted]
        manifest.taught = {key: kept for key, kept in manifest.taught.items() if kept}
    return len(unwanted)


def suggestion(catalogue: Catalogue, name: str) -> str:
    """The end of a message about a name that was not found."""
    near = dict.fromkeys(record.name for record in catalogue.search(name.split(), _SUGGESTIONS))
    return f"; nearest: {', '.join(near)}" if near else ""


def _catalogue(store: Store) -> Catalogue:
    return Catalogue(tables_of([source.contents for source in store.read().sources]))


def _things(records: Sequence[Record]) -> list[Record]:
    return [record for record in records if not record.table.is_log]
