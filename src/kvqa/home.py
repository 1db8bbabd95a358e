"""Where kvqa keeps things, and how it writes them without harm to other files."""

import hashlib
import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from itertools import chain
from pathlib import Path

from platformdirs import user_data_path
from xxhash import xxh3_128

from kvqa.errors import InputError

DATA = Path(__file__).parent / "data"
_SCRATCH = ".kvqa-partial-"


def home() -> Path:
    """The folder of everything that kvqa stores; `KVQA_HOME` moves it."""
    return Path(os.environ.get("KVQA_HOME") or user_data_path("kvqa")).expanduser()


def file_digest(path: Path) -> str:
    """A quick hash of a file's content. Timestamps miss edits, and change when a file is copied."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, xxh3_128).hexdigest()  # type: ignore[arg-type]


def check_output(out: Path, *inputs: Iterable[str | os.PathLike[str]]) -> None:
    """Refuse to replace one of the `inputs`, a file in a folder among them, or a file of a store or of kvqa itself.

    Files are compared by identity, so links and other spellings count. `inputs` are read only if `out` exists.
    """
    target = Path(os.path.realpath(out))
    if not target.is_file():
        return
    places = {_identity(folder): "is in" for folder in target.parents} | {_identity(target): "is"}
    for source in chain(*inputs, [home() / "knowledge", home() / "models", DATA]):
        with suppress(OSError, ValueError):  # an input that is missing or misnamed cannot be overwritten
            if place := places.get(_identity(source)):
                raise InputError(f"{out}: {place} {source}, which kvqa reads; write the output somewhere else")


def _identity(path: str | os.PathLike[str]) -> tuple[int, int | str]:
    status = Path(path).stat()
    return status.st_dev, status.st_ino or os.path.realpath(path)  # some network drives number every file 0


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a scratch path for a file or a new folder, which becomes `path` only if the block succeeds.

    A link is followed, and a file that is replaced keeps its mode. A device or a pipe is written directly.
    """
    from filelock import FileLock

    if path.exists() and not (path.is_file() or path.is_dir()):
        yield path
        return
    target = Path(os.path.realpath(path))
    target.parent.mkdir(parents=True, exist_ok=True)
    _clear_abandoned(target.parent)
    scratch = Path(tempfile.mkdtemp(dir=target.parent, prefix=_SCRATCH))
    try:
        with FileLock(scratch / "lock"):
            new = scratch / "new" / path.name
            new.parent.mkdir()
            yield new
            if new.is_file():
                with new.open("rb+") as file:
                    os.fsync(file.fileno())  # so that a full disk shows now, and a power cut leaves no empty file
            with suppress(FileNotFoundError, PermissionError):  # a new file, or a drive without modes
                shutil.copymode(target, new)
            new.replace(target)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


@cache
def _clear_abandoned(folder: Path) -> None:
    """Delete the scratch folders of killed processes. A live writer takes its lock before it makes `new`."""
    from filelock import FileLock

    for new in list(folder.glob(f"{_SCRATCH}*/new")):
        with suppress(OSError):  # still locked, or another user's
            FileLock(new.with_name("lock")).acquire(blocking=False).lock.release()
            shutil.rmtree(new.parent)
