"""Pictures taken out of workbooks. They are temporary files until a store or the cache copies them."""

import mimetypes
from functools import cache
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory

from kvqa.knowledge.storage.photos import keep_photo

_PREFIX = "kvqa-pictures-"


def extract(picture: bytes) -> Path:
    """A file with this content, which lasts as long as the process."""
    from PIL import Image

    try:
        suffix = mimetypes.guess_extension(Image.open(BytesIO(picture)).get_format_mimetype() or "")
    except (OSError, Image.DecompressionBombError):
        suffix = None
    return keep_photo(picture, suffix or "", Path(_folder().name))


def is_extracted(photo: Path) -> bool:
    return photo.parent.name.startswith(_PREFIX)


@cache
def _folder() -> TemporaryDirectory[str]:
    return TemporaryDirectory(prefix=_PREFIX)
