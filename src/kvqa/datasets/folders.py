"""Finding a benchmark's files and photos in the folders that its authors publish."""

import os
from pathlib import Path

from kvqa.errors import InputError
from kvqa.perception.recorded import image_key


def find_file(data: Path | None, *names: str) -> Path | None:
    """The first of `names` in the folder, or one or two folders down, where archives unpack."""
    if data is None:
        return None
    patterns = (depth + name for name in names for depth in ("", "*/", "*/*/"))
    return next((path for pattern in patterns for path in sorted(data.glob(pattern))), None)


def require_file(data: Path | None, name: str) -> Path:
    if data is None:
        raise InputError(f"name the folder that holds {name} with --data")
    if path := find_file(data, name):
        return path
    raise InputError(f"{data}: holds no {name}")


def index_photos(images: Path | None) -> dict[str, Path]:
    """Every file under the folder, by the `image_key` of its name."""
    if images is None:
        return {}
    if not images.is_dir():
        raise InputError(f"{images}: not a folder")
    walk = sorted(os.walk(images, followlinks=True))
    return {image_key(name): Path(folder, name) for folder, _, names in walk for name in names}
