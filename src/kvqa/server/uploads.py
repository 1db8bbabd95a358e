"""A visitor's table, which comes with each question and is on disk only while it is being read."""

import hashlib
import io
import os
import re
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath

from kvqa.errors import InputError
from kvqa.knowledge.importing.files import FILE_TYPES

# Lower than the command line's limits, since other visitors wait while a table is read.
MAX_TABLE_BYTES = 20_000_000
# The same for what a workbook unpacks to.
_MAX_UNPACKED_BYTES = 100_000_000
# No Parquet or gzip: their unpacked size cannot be checked here.
TABLE_TYPES = tuple(suffix for suffix in FILE_TYPES if suffix not in (".parquet", ".pq"))


def file_name(sent: str | None, otherwise: str) -> str:
    """The last part of the name that a client sent, made fit for any file system."""
    name = PureWindowsPath(re.sub(r'[\x00-\x1f\ud800-\udfff:*?"|]', "_", sent or "")).name.strip(". ")
    return name.encode()[-200:].decode(errors="ignore") or otherwise


@dataclass(frozen=True)
class UploadedTable:
    name: str
    content: bytes

    @property
    def digest(self) -> str:
        """Covers the name too, since evidence cites it."""
        return hashlib.sha256(self.name.encode() + b"\0" + self.content).hexdigest()

    @contextmanager
    def on_disk(self) -> Iterator[Path]:
        """The table in a private folder. Errors from the block lose that folder's path."""
        self._check()
        with tempfile.TemporaryDirectory(prefix="kvqa-upload-") as folder:
            path = Path(folder) / self.name
            path.write_bytes(self.content)
            try:
                yield path
            except InputError as error:
                raise InputError(str(error).replace(folder + os.sep, "")) from error

    def _check(self) -> None:
        suffix = Path(self.name).suffix.lower()
        if suffix not in TABLE_TYPES:
            raise InputError(f"{self.name}: an uploaded table's name must end in one of {', '.join(TABLE_TYPES)}")
        if len(self.content) > MAX_TABLE_BYTES or self._unpacked() > _MAX_UNPACKED_BYTES:
            raise InputError(
                f"{self.name}: past the limit of {MAX_TABLE_BYTES // 10**6} MB for an uploaded table "
                f"({_MAX_UNPACKED_BYTES // 10**6} MB unpacked); import it with `kvqa knowledge add`"
            )

    def _unpacked(self) -> int:
        """The size of what a zip archive holds, as most workbooks are; 0 for another file."""
        try:
            if not zipfile.is_zipfile(io.BytesIO(self.content)):
                return 0
            with zipfile.ZipFile(io.BytesIO(self.content)) as archive:
                return sum(member.file_size for member in archive.infolist())
        except (zipfile.BadZipFile, NotImplementedError, ValueError) as error:
            raise InputError(f"{self.name}: a damaged workbook") from error
