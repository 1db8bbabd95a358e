"""Fetching a model's files, whole and at a fixed revision."""

import json
import logging
import shutil
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from hashlib import sha256
from pathlib import Path
from typing import Any
from urllib.parse import quote

from safetensors import SafetensorError, safe_open

from kvqa.errors import ModelError
from kvqa.home import atomic, home
from kvqa.models import downloads
from kvqa.models.cache import clear_caches
from kvqa.models.chatter import quiet_hub

REVISIONS = {
    "HuggingFaceTB/SmolLM2-1.7B": "effd688a12921b4cc83e3312b6feb579f70f9c71",
    "HuggingFaceTB/SmolVLM-256M-Instruct": "d039ab0d4b9311b617e8ffec1d06c8464364aeb3",
    "HuggingFaceTB/SmolVLM-500M-Instruct": "753c1752602b5e739af7a7fa6947a635051897a3",
    "deepset/roberta-base-squad2": "adc3b06f79f797d1c575d5479d6f5efe54a9e3b4",
    "facebook/dinov2-small": "ed25f3a31f01632728cabb09d1542f84ab7b0056",
    "google/siglip-base-patch16-224": "7fd15f0689c79d79e38b1c2e2e2370a7bf2761ed",
    "sentence-transformers/all-MiniLM-L6-v2": "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    "sentence-transformers/all-mpnet-base-v2": "e8c3b32edf5434bc2275fc9bab85f82640a19130",
}
"""The shipped weights and vectors were fitted to these. Any other model stays at the revision first downloaded."""

_WITHOUT_TOKENIZER = {"deepset/roberta-base-squad2", "facebook/dinov2-small"}
_SETTINGS = ["*.json", "*.txt", "*.model", "*.jinja"]
_WEIGHTS = ["model*.safetensors"]

_log = logging.getLogger(__name__)


def fetch(name: str) -> Path:
    """The folder of a local or Hugging Face model. The network is used only while a file is missing or cut short."""
    if folder := _on_disk(name):
        return folder
    with _announced([name]), _fetching(name):
        folder, listed = _download(name, _SETTINGS + _WEIGHTS)
        if damaged := [file for file in _faults(name, folder) if (folder / file).exists()]:
            _download(name, damaged, again=True)
    if faults := _faults(name, folder):
        cause = "the model has no usable" if listed else "the hub is out of reach, and an earlier download lacks"
        raise ModelError(f"{name}: cannot fetch this model: {cause} {faults[0]}")
    if listed or name in REVISIONS:  # of any other model, only the hub knows all the files
        _remember(name, folder)
    return folder


def fetch_all(names: Iterable[str]) -> None:
    """Fetch together what the next step needs, so that the user is told the whole size and sees one bar."""
    if missing := [name for name in names if not _on_disk(name)]:
        with _announced(missing):
            for name in missing:
                fetch(name)


def _announced(names: Iterable[str]) -> AbstractContextManager[None]:
    is_wanted = _log.isEnabledFor(logging.INFO) and not downloads.is_shown()
    return downloads.shown({name: _bytes_to_come(name) for name in names} if is_wanted else {})


def _bytes_to_come(name: str) -> int:
    """0 if the hub does not tell, and the download will then give the cause."""
    from huggingface_hub import snapshot_download

    with suppress(Exception), quiet_hub():
        files = snapshot_download(name, revision=_revision(name), dry_run=True, **_files(_SETTINGS + _WEIGHTS))
        return sum(file.file_size for file in files if file.will_download)
    return 0


def _revision(name: str) -> str | None:
    return REVISIONS.get(name) or getattr(_remembered(name), "name", None)


def _files(patterns: list[str]) -> dict[str, Any]:
    return {"allow_patterns": patterns, "ignore_patterns": ["onnx/*", "openvino/*"]}


def fetch_settings(name: str) -> Path:
    """A folder with all but the weights, to find out whether they are worth downloading."""
    with _fetching(name):
        return _on_disk(name) or _download(name, _SETTINGS)[0]


def read_config(folder: Path) -> dict[str, Any]:
    return json.loads((folder / "config.json").read_text(encoding="utf-8"))


def model_folder(name: str) -> Path:
    """Where the converted forms of a model are kept. A local model is converted again when its files change."""
    if Path(name).is_dir():
        files = sorted((str(file.resolve()), file.stat().st_mtime_ns) for file in Path(name).iterdir())
        return home() / "models" / f"local-{sha256(repr(files).encode()).hexdigest()[:16]}"
    return home() / "models" / quote(name, safe="")


def reason(error: BaseException) -> str:
    """The first line that says something; transformers starts some messages with an empty one."""
    return next(iter(str(error).strip().splitlines()), type(error).__name__)


def _on_disk(name: str) -> Path | None:
    if Path(name).is_dir():
        return Path(name)
    folder = _remembered(name)
    return folder if folder and folder.name == REVISIONS.get(name, folder.name) and not _faults(name, folder) else None


def _remembered(name: str) -> Path | None:
    """The folder of the last whole download. It is named after its revision, a hash of 40 digits."""
    with suppress(OSError, ValueError):
        folder = Path((model_folder(name) / "snapshot").read_text(encoding="utf-8"))
        return folder if len(folder.name) == 40 else None
    return None


def _remember(name: str, folder: Path) -> None:
    if (earlier := _remembered(name)) and earlier.name != folder.name:
        # What was converted and computed came from other weights.
        shutil.rmtree(model_folder(name), ignore_errors=True)
        clear_caches()
    with suppress(OSError), atomic(model_folder(name) / "snapshot") as scratch:  # the home may be read-only
        scratch.write_text(str(folder), encoding="utf-8")


def _download(name: str, patterns: list[str], again: bool = False) -> tuple[Path, bool]:
    """The folder, and whether the hub was reached. Without the hub, it is whatever its cache holds."""
    from huggingface_hub import model_info, snapshot_download

    revision, files = _revision(name), _files(patterns)
    try:
        revision = model_info(name, revision=revision).sha
    except Exception as unreachable:
        try:
            return Path(snapshot_download(name, revision=revision, local_files_only=True, **files)), False
        except OSError:
            raise unreachable from None
    return Path(snapshot_download(name, revision=revision, force_download=again, **files)), True


@contextmanager
def _fetching(name: str) -> Iterator[None]:
    try:
        with quiet_hub():
            yield
    except Exception as error:
        raise ModelError(f"{name}: cannot fetch this model: {reason(error)}") from error


def _faults(name: str, folder: Path) -> list[str]:
    """The files that are missing or cut short."""
    needed = {"config.json", *(file.name for file in folder.glob("*.json"))}
    if name in REVISIONS and name not in _WITHOUT_TOKENIZER:
        needed.add("tokenizer.json")
    try:
        needed.update(json.loads((folder / "model.safetensors.index.json").read_bytes())["weight_map"].values())
    except (OSError, ValueError):
        needed.add("model.safetensors")
    return sorted(file for file in needed if not _is_whole(folder / file))


def _is_whole(file: Path) -> bool:
    with suppress(OSError, SafetensorError):
        if file.suffix == ".json":  # parsing a tokenizer would slow every start
            return file.read_bytes().rstrip().endswith((b"}", b"]"))
        with safe_open(file, "numpy"):  # checks the header against the file's length
            return True
    return False
