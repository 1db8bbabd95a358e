"""Small copies of photos, to put in a page."""

import base64
import io
from functools import lru_cache
from pathlib import Path

from PIL.Image import Image

from kvqa.errors import InputError
from kvqa.knowledge.records import Catalogue, Record
from kvqa.perception.photos import WORKING_SIDE, load_photo, shrunk

# Twice the size at which a reference photo is shown, for dense screens.
_THUMBNAIL_SIDE = 192


def jpeg(photo: Image, side: int = WORKING_SIDE) -> bytes:
    shrunk(photo.convert("RGB"), side).save(file := io.BytesIO(), "JPEG", quality=85)
    return file.getvalue()


def data_url(photo: Image, side: int = WORKING_SIDE) -> str:
    return "data:image/jpeg;base64," + base64.b64encode(jpeg(photo, side)).decode()


def thumbnail(path: Path) -> str | None:
    """A `data:` URL, or None if the file is missing or damaged."""
    try:
        return _thumbnail(path, path.stat().st_mtime_ns) if path.is_file() else None
    except (OSError, InputError):
        return None


def reference_photo(catalogue: Catalogue, record: Record) -> str | None:
    return next(filter(None, map(thumbnail, catalogue.photos(record))), None)


@lru_cache(maxsize=256)
def _thumbnail(path: Path, version: int) -> str:
    return data_url(load_photo(path).decode(_THUMBNAIL_SIDE), _THUMBNAIL_SIDE)
