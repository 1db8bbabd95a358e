"""Changing stores on a visitor's behalf. A file that was added from the command line is never replaced or removed."""

import re
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

from kvqa.errors import InputError
from kvqa.home import file_digest
from kvqa.knowledge.importing import adding
from kvqa.knowledge.storage import teaching
from kvqa.knowledge.storage.manifest import Options
from kvqa.knowledge.storage.store import Store
from kvqa.perception.photos import load_photo
from kvqa.server.library import Library, is_saved_upload


def save(library: Library, name: str, uploads: Sequence[str]) -> None:
    """Add uploads to a store, all or none. Each replaces the store's file of the same name."""
    held = [library.uploads.get(upload) for upload in uploads]
    with library.changing(name) as store:
        additions = []
        for (path, digest, contents), name_column, _ in held:
            listed = _listed_as(store, path.name) or library.saved_as(store, path.name)
            additions.append(adding.Addition(listed, digest, time.time(), Options(name_column=name_column), contents))
        adding.add(store, additions)


def remove(library: Library, name: str, file: str) -> None:
    """Drop a file from a store, and with the last one the store itself."""
    with library.changing(name) as store:
        if not (listed := _listed_as(store, file)):
            raise InputError(f"{file}: is not in the store {name}")
        with store.change() as manifest:
            manifest.files.pop(listed, None)
            if not manifest.files:
                manifest.taught.clear()


def teach(library: Library, name: str, thing: str, photo: bytes, photo_name: str) -> str:
    """Keep a photo of a thing, and give the id by which `forget` knows it."""
    _ = load_photo(photo, photo_name).image  # A damaged photo shows only when it is decoded.
    suffix = re.search(r"\.[a-z0-9]{1,5}$", photo_name.lower())
    with library.changing(name) as store, tempfile.TemporaryDirectory(prefix="kvqa-upload-") as folder:
        path = Path(folder) / f"photo{suffix[0] if suffix else ''}"
        path.write_bytes(photo)
        teaching.teach(store, thing, [path])
        return file_digest(path)


def forget(library: Library, name: str, thing: str, photo: str) -> None:
    with library.changing(name) as store:
        copies = [copy for copies in store.manifest().taught.values() for copy in copies if Path(copy).stem == photo]
        if not copies:
            raise InputError(f"{name}: holds no such taught photo")
        teaching.forget(store, thing, [str(store.folder / copies[0])])


def _listed_as(store: Store, name: str) -> str | None:
    """What the store lists its saved upload of this name under, if it has one."""
    alike = [file for file in (store.manifest().files if store.exists() else ()) if Path(file).name == name]
    if not all(is_saved_upload(Path(file)) for file in alike):
        raise InputError(f"{name}: {store.name} has it from the command line; change it with `kvqa knowledge`")
    return next(iter(alike), None)
