"""Text files as people save them."""

import gzip
import io
import zlib
from pathlib import Path

from bs4.dammit import UnicodeDammit

from kvqa.errors import InputError


def file_type(path: Path) -> str:
    """The extension in lower case, before any `.gz`."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def open_text(path: Path) -> io.TextIOWrapper:
    """A file, gzipped or not, in UTF-8, UTF-16 or Windows-1252, with its line ends untouched."""
    try:
        content = gzip.decompress(path.read_bytes()) if path.suffix.lower() == ".gz" else path.read_bytes()
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"{path}: {getattr(error, 'strerror', None) or error}") from error
    text = UnicodeDammit(content, user_encodings=["utf-8", "windows-1252"]).unicode_markup if content else ""
    content = (text or "").encode()
    if (nul := content.find(0)) >= 0:
        line = content.count(b"\n", 0, nul) + 1
        raise InputError(f"{path}: line {line} holds a NUL character: not a text file; save it as UTF-8 text or .xlsx")
    return io.TextIOWrapper(io.BytesIO(content), encoding="utf-8", newline="")
