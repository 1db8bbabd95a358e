"""Text files as people save them."""

import gzip
import io
import zlib
from collections import Counter
from pathlib import Path

from kvqa.errors import InputError
from kvqa.tabular import limits

UNICODE = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
_CODE_PAGES = (
    *("cp1252", "cp1250", "cp1251", "cp1253", "cp1254", "cp1255", "cp1256", "cp874", "mac-roman"),
    *("gb18030", "big5hkscs", "cp932", "cp949"),
)
"""What spreadsheets save as plain CSV. Allowing rarer ones misreads more files (benchmarks/decoding.py)."""
_PRIORS: dict[str | None, float] = {"cp1252": 1.3}
"""A lone £ or ² fits many code pages, and most such files are Western. Fitted with benchmarks/decoding.py."""


class NoTable(InputError):
    """The file is something other than a table: a document, a picture or prose."""


def file_type(path: Path) -> str:
    """The extension in lower case, before any `.gz`."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def open_text(path: Path) -> io.TextIOWrapper:
    """A file, gzipped or not, with its line ends untouched. Its `encoding` is the one that was detected."""
    content = _content(path)
    encoding = detect_encoding(content)
    if not encoding:
        raise NoTable(f"{path}: not a text file; save a table as CSV in UTF-8, or as .xlsx")
    if not encoding.startswith(("utf-16", "utf-32")) and (nul := content.find(0)) >= 0:
        line = content.count(b"\n", 0, nul) + 1
        raise NoTable(f"{path}: line {line} holds a NUL character: not a text file; save it as UTF-8 text or .xlsx")
    return io.TextIOWrapper(io.BytesIO(content), encoding=encoding, newline="")


def detect_encoding(content: bytes) -> str | None:
    """The name of a codec that decodes all of it, or None if it is not text."""
    import chardet

    guesses = chardet.detect_all(
        content,
        ignore_threshold=True,
        max_bytes=len(content) + 1,
        include_encodings=UNICODE + _CODE_PAGES,
        no_match_encoding=None,
        compat_names=False,
    )
    return max(guesses, key=lambda guess: guess["confidence"] * _PRIORS.get(guess["encoding"], 1))["encoding"]


def count_marks(file: io.TextIOWrapper, marks: str) -> Counter[str]:
    """How often each character is in the file, which is rewound. That sizes it up far quicker than parsing."""
    counts = Counter[str]()
    file.seek(0)
    while text := file.read(limits.MB):
        counts.update({mark: text.count(mark) for mark in marks})
    file.seek(0)
    return counts


def encoding_notes(file: io.TextIOWrapper) -> list[str]:
    if file.encoding in UNICODE:
        return []
    name = file.encoding.replace("cp125", "Windows-125")
    return [f"the text is not Unicode and was read as {name}; if letters look wrong, save it as UTF-8"]


def _content(path: Path) -> bytes:
    try:
        size = path.stat().st_size
        limits.TEXT_BYTES.check(size, path)
        if path.suffix.lower() != ".gz":
            return path.read_bytes()
        limit = limits.unpacked(size, limits.TEXT_BYTES)
        with gzip.open(path) as file:
            content = file.read(limit.most + 1)
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"{path}: {getattr(error, 'strerror', None) or error}") from error
    limit.check(len(content), path)
    return content
