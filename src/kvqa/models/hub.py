"""Fetching a model's files."""

import json
import sys
from collections.abc import Callable
from hashlib import sha256
from pathlib import Path
from typing import Any
from urllib.parse import quote

from filelock import FileLock

from kvqa.errors import ModelError
from kvqa.home import atomic, home

_FILES = ["*.json", "model*.safetensors", "*.txt", "*.model", "*.jinja"]


def fetch(name: str) -> Path:
    """The folder of a local or Hugging Face model. It is downloaded once, and the network is not touched again."""
    if Path(name).is_dir():
        return Path(name)
    done = model_folder(name) / "snapshot"
    if done.exists() and (Path(done.read_text()) / "config.json").exists():
        return Path(done.read_text())
    from huggingface_hub import constants, snapshot_download

    constants.HF_HUB_DISABLE_TELEMETRY = True
    try:
        folder = snapshot_download(name, allow_patterns=_FILES, ignore_patterns=["onnx/*", "openvino/*"])
    except Exception as error:
        raise ModelError(f"{name}: cannot fetch this model: {str(error).strip().splitlines()[0]}") from error
    with atomic(done) as scratch:
        scratch.write_text(folder)
    return Path(folder)


def read_config(folder: Path) -> dict[str, Any]:
    return json.loads((folder / "config.json").read_text(encoding="utf-8"))


def model_folder(name: str) -> Path:
    """Where the converted forms of a model are kept. A local model is converted again when its files change."""
    if Path(name).is_dir():
        files = sorted((str(file.resolve()), file.stat().st_mtime_ns) for file in Path(name).iterdir())
        return home() / "models" / f"local-{sha256(repr(files).encode()).hexdigest()[:16]}"
    return home() / "models" / quote(name, safe="")


def converted(name: str, form: str, convert: Callable[[Path, Path], None]) -> Path:
    """The folder of one converted form of a model. `convert(source, folder)` fills it, once."""
    folder = model_folder(name) / form
    if not folder.exists():
        source = fetch(name)
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{folder}.lock"):
            if not folder.exists():
                print(f"Preparing {name} for this processor (once)", file=sys.stderr)
                with atomic(folder) as scratch:
                    scratch.mkdir()
                    convert(source, scratch)
    return folder
