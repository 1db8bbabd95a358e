"""Visitors' tables and documents. Each is on disk only while it is being read, and is then held in memory."""

import hmac
import io
import os
import re
import secrets
import tempfile
import threading
import zipfile
from pathlib import Path, PureWindowsPath
from typing import BinaryIO, NamedTuple

from cachetools import LRUCache

from kvqa.errors import InputError
from kvqa.knowledge.base import Knowledge, Upload
from kvqa.knowledge.importing.files import FILE_TYPES
from kvqa.knowledge.storage.store import Source

# Lower than the command line's limits, since other visitors' files wait while one is read.
MAX_FILE_BYTES = 20_000_000
# The same for what a workbook unpacks to.
_MAX_UNPACKED_BYTES = 100_000_000
# The unpacked size of all the uploads that are held. It leaves the models their share of 4.5 GB.
_HELD_BYTES = 300_000_000
# What a small file counts as, so that their number is bounded too.
_LEAST_BYTES = 1_000_000
# No Parquet or gzip: their unpacked size cannot be checked here.
UPLOAD_TYPES = tuple(suffix for suffix in FILE_TYPES if suffix not in (".parquet", ".pq"))


class UploadGone(InputError):
    """The server no longer holds an upload."""


class Held(NamedTuple):
    source: Source
    name_column: str | None
    size: int


def file_name(sent: str | None, otherwise: str) -> str:
    """The last part of the name that a client sent, made fit for any file system."""
    name = PureWindowsPath(re.sub(r'[\x00-\x1f\ud800-\udfff:*?"|]', "_", sent or "")).name.strip(". ")
    return name.encode()[-200:].decode(errors="ignore") or otherwise


class Uploads:
    """Each is found by an id that only someone who has sent that very file can know."""

    def __init__(self) -> None:
        self._key = secrets.token_bytes()
        self._held: LRUCache[str, Held] = LRUCache(_HELD_BYTES, lambda held: held.size)
        self._lock = threading.Lock()

    def add(self, sent_name: str | None, file: BinaryIO, name_column: str | None = None) -> str:
        """Read a file, unless it is held already, and give its id."""
        name, content = file_name(sent_name, "the file"), file.read(MAX_FILE_BYTES + 1)
        size = _checked_size(name, content)
        upload = hmac.new(self._key, ascii([name, name_column]).encode() + content, "sha256").hexdigest()
        try:
            self.get(upload)
        except UploadGone:
            # If another file in use has the same name, this one is cited as uploaded/NAME.
            source = _read(name, content, name_column)._replace(path=Path(upload, "uploaded", name))
            with self._lock:
                self._held[upload] = Held(source, name_column, max(size, _LEAST_BYTES))
        return upload

    def get(self, upload: str) -> Held:
        with self._lock:
            if held := self._held.get(upload):
                return held
        raise UploadGone("the server no longer holds an upload; send its file again")

    def drop(self, upload: str) -> None:
        with self._lock:
            self._held.pop(upload, None)


def _read(name: str, content: bytes, name_column: str | None) -> Source:
    with tempfile.TemporaryDirectory(prefix="kvqa-upload-") as folder:
        path = Path(folder) / name
        path.write_bytes(content)
        try:
            return Knowledge.open([Upload(path, name_column)]).sources[0]
        except InputError as error:
            raise InputError(str(error).replace(folder + os.sep, "")) from error


def _checked_size(name: str, content: bytes) -> int:
    """The file's size, or that of what it holds if it is a zip archive, as most workbooks are."""
    if Path(name).suffix.lower() not in UPLOAD_TYPES:
        raise InputError(f"{name}: an upload's name must end in one of {', '.join(UPLOAD_TYPES)}")
    size = len(content)
    try:
        if size <= MAX_FILE_BYTES and zipfile.is_zipfile(io.BytesIO(content)):
            with zipfile.ZipFile(io.BytesIO(content)) as archive:
                size = sum(member.file_size for member in archive.infolist())
    except (zipfile.BadZipFile, NotImplementedError, ValueError) as error:
        raise InputError(f"{name}: the file is damaged") from error
    if len(content) > MAX_FILE_BYTES or size > _MAX_UNPACKED_BYTES:
        raise InputError(
            f"{name}: past the limit of {MAX_FILE_BYTES // 10**6} MB for an upload "
            f"({_MAX_UNPACKED_BYTES // 10**6} MB unpacked); import it with `kvqa knowledge add`"
        )
    return size
