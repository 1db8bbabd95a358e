"""The image models behind the disk cache."""

from collections.abc import Callable
from functools import cached_property
from pathlib import Path

import numpy as np

from kvqa.models import images
from kvqa.models.cache import WorkCache
from kvqa.perception.photos import Photo, load_photo


def stamp(path: Path) -> tuple[object, ...]:
    """Changes when the file does."""
    return (str(path.absolute()), *((path.stat().st_size, path.stat().st_mtime_ns) if path.is_file() else ()))


class Embedder:
    """Embeddings of photos and texts, by content. A model is loaded only for what the cache lacks."""

    @cached_property
    def cache(self) -> WorkCache:
        return WorkCache("recognition")

    def text(self, text: str) -> np.ndarray:
        """SigLIP's embedding of a photo of `text`."""
        return self._cached((images.SIGLIP, "text", text), lambda: images.siglip_text(text))

    def siglip(self, photo: Photo) -> np.ndarray:
        return self._cached((images.SIGLIP, "photo", photo.digest), lambda: images.siglip_image(photo.image))

    def dino(self, photo: Photo) -> np.ndarray:
        return self._cached((images.DINO, "photo", photo.digest), lambda: images.dino_image(photo.image))

    def reference(self, path: Path) -> Photo:
        """The photo in a file, which is checked once and not read again while its size and time stay the same."""
        if (digest := self.cache.get(key := stamp(path))) is None:
            photo = load_photo(path)
            photo.image  # noqa: B018 (decoding finds a file that is cut short)
            self.cache.put(key, photo.digest)
            return photo
        return Photo(str(path), digest, lambda side: load_photo(path).decode(side))

    def _cached(self, key: object, compute: Callable[[], np.ndarray]) -> np.ndarray:
        if (found := self.cache.get_array(key)) is None:
            self.cache.put_array(key, found := compute())
        return found
