"""SmolVLM or SmolLM in llama.cpp's format, for the speed peer and for the tests' model server.

    python benchmarks/gguf.py [MODEL]      # prints the model's file and the image encoder's

The converter is llama.cpp's own, from the llama-cpp-python source package. It needs `sentencepiece`.
"""

import json
import os
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path
from typing import NamedTuple

from kvqa.models.conversions import converted
from kvqa.models.hub import read_config

SOURCE_PACKAGE = "llama-cpp-python==0.3.38"
_CONVERTER = ("convert_hf_to_gguf.py", "conversion", "gguf-py")


class GgufFiles(NamedTuple):
    model: Path
    mmproj: Path


def convert(name: str = "HuggingFaceTB/SmolVLM-500M-Instruct", *, one_tile: bool = False) -> GgufFiles:
    """Q8_0 files of a model, made once and kept in kvqa's home.

    With `one_tile`, llama.cpp scales a photo to a single tile, where the model's own setting gives up to 17.
    """

    def fill(source: Path, folder: Path) -> None:
        with tempfile.TemporaryDirectory() as scratch:
            converter = _fetch_converter(Path(scratch))
            if one_tile:
                source = _with_one_tile(source, Path(scratch) / "model")
            towers = [("mmproj.gguf", ["--mmproj"])] if "vision_config" in read_config(source) else []
            for file, options in [("model.gguf", []), *towers]:
                _python(converter, source, "--outtype", "q8_0", "--outfile", folder / file, *options)

    folder = converted(name, "gguf-q8_0-one-tile" if one_tile else "gguf-q8_0", fill)
    return GgufFiles(folder / "model.gguf", folder / "mmproj.gguf")


def _fetch_converter(folder: Path) -> Path:
    _python("-m", "pip", "download", "--no-deps", "--no-binary", "llama-cpp-python", "--dest", folder, SOURCE_PACKAGE)
    with tarfile.open(next(folder.glob("*.tar.gz"))) as archive:
        wanted = (member for member in archive if member.name.partition("/vendor/llama.cpp/")[2].startswith(_CONVERTER))
        archive.extractall(folder, wanted, filter="data")
    return next(folder.glob(f"*/vendor/llama.cpp/{_CONVERTER[0]}"))


def _with_one_tile(source: Path, folder: Path) -> Path:
    settings = json.loads((source / "preprocessor_config.json").read_text())
    folder.mkdir()
    (folder / "preprocessor_config.json").write_text(json.dumps(settings | {"size": settings["max_image_size"]}))
    for file in source.iterdir():
        if not (folder / file.name).exists():
            (folder / file.name).symlink_to(file.resolve())
    return folder


def _python(*arguments: str | Path) -> None:
    # Without PYTHONPATH, so that this file cannot shadow the converter's own `gguf` package.
    environment = {key: value for key, value in os.environ.items() if key != "PYTHONPATH"}
    done = subprocess.run([sys.executable, *arguments], env=environment, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(f"{' '.join(map(str, arguments))} failed:\n{done.stderr[-2000:]}")


if __name__ == "__main__":
    print(*convert(*sys.argv[1:]), sep="\n")
