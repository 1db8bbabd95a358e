"""The image models behind the disk cache."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from kvqa.models import images
from kvqa.models.cache import WorkCache
from kvqa.perception.photos import Photo


class Embedder:
    """Embeddings of photos and texts, by content. A model is loaded only for what the cache lacks."""

    @cached_property
    def cache(self) -> WorkCache:
        return WorkCache("recognition")

    def text(self, text: str) -> np.ndarray:
        """SigLIP's embedding of a photo of `text`."""
        return self.array((images.SIGLIP, "text", text), lambda: images.siglip_text(text))

    def siglip(self, photo: Photo) -> np.ndarray:
        return self.array((images.SIGLIP, "photo", photo.digest), lambda: images.siglip_image(photo.image))

    def dino(self, photo: Photo) -> np.ndarray:
        return self.array((images.DINO, "photo", photo.digest), lambda: images.dino_image(photo.image))

    def array(self, key: object, compute: Callable[[], np.ndarray]) -> np.ndarray:
        if (found := self.cache.get_array(key)) is None:
            self.cache.put_array(key, found := compute())
        return found
