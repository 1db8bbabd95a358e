"""The converted forms of a model: made once, checked at each start, and made again when damaged."""

import atexit
import gc
import json
import logging
import shutil
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from filelock import FileLock

from kvqa.errors import ModelError
from kvqa.home import atomic, file_digest
from kvqa.models.cpu import return_free_memory
from kvqa.models.hub import fetch, model_folder, reason

_MANIFEST = "manifest.json"

_log = logging.getLogger(__name__)


def converted(name: str, form: str, convert: Callable[[Path, Path], None]) -> Path:
    """The folder of one converted form of a model. `convert(source, folder)` fills it."""
    source, folder = fetch(name), model_folder(name) / form

    def fill(target: Path) -> None:
        _log.info("Preparing %s for this processor (once)", name)
        convert(source, target)
        _write_manifest(target)
        gc.collect()
        return_free_memory()

    if _is_intact(folder):
        return folder
    try:
        if _is_writable(folder.parent):
            _rebuild(folder, fill)
            return folder
        _log.warning("%s cannot be written, so %s is prepared at every start; set KVQA_HOME", folder.parent, name)
        temporary = Path(tempfile.mkdtemp(prefix="kvqa-"))
        atexit.register(shutil.rmtree, temporary, ignore_errors=True)
        fill(temporary)
        return temporary
    except (OSError, RuntimeError) as error:  # OpenVINO reports a full disk as a RuntimeError
        raise ModelError(f"{name}: cannot prepare this model in {folder.parent}: {reason(error)}") from error


def is_converted(name: str, form: str) -> bool:
    return (model_folder(name) / form / _MANIFEST).exists()


def _rebuild(folder: Path, fill: Callable[[Path], None]) -> None:
    with FileLock(f"{folder}.lock"):
        if not _is_intact(folder):  # another process may have made it meanwhile
            for stale in (folder, *folder.parent.glob(".partial-*")):  # a killed kvqa 0.1 leaves the latter
                shutil.rmtree(stale, ignore_errors=True)
            with atomic(folder) as scratch:
                scratch.mkdir()
                fill(scratch)


def _is_writable(folder: Path) -> bool:
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryFile(dir=folder):
            return True
    return False


def _stamp(file: Path) -> list[int]:
    return [file.stat().st_size, file.stat().st_mtime_ns]


def _write_manifest(folder: Path) -> None:
    files = [file for file in folder.iterdir() if file.is_file() and file.name != _MANIFEST]
    with atomic(folder / _MANIFEST) as scratch:
        scratch.write_text(json.dumps({file.name: [_stamp(file), file_digest(file)] for file in files}))


def _is_intact(folder: Path) -> bool:
    """A file is hashed only if its size or time has changed, as after a copy."""
    with suppress(OSError, ValueError):
        files = json.loads((folder / _MANIFEST).read_bytes())
        return all(
            _stamp(folder / name) == stamp or file_digest(folder / name) == digest
            for name, (stamp, digest) in files.items()
        )
    return False
