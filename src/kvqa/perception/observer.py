"""A vision model that does each piece of work on a photo once."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from cachetools import LRUCache

from kvqa.models.addresses import is_server
from kvqa.models.cache import WorkCache
from kvqa.models.hub import REVISIONS, model_folder
from kvqa.models.protocols import BATCH, Prompt, Reply, VisionModel
from kvqa.models.vision import load_vision_model
from kvqa.perception.photos import Photo

_TILED = "closely"  # marks the cache's entries for tiled views


class Observer:
    """Replies are cached by content, model and prompts. A photo is decoded and encoded only when one is missing."""

    def __init__(self, model: VisionModel) -> None:
        self.model = model
        self._replies, self._stored_views = WorkCache("replies"), WorkCache("views")
        self._views: LRUCache[str, Any] = LRUCache(BATCH)

    def reply(
        self, photos: Sequence[Photo | None], prompts: Sequence[Sequence[Prompt]], tiled: bool = False
    ) -> list[list[list[Reply]]]:
        """As `VisionModel.reply`, for at most `BATCH` different photos. With `tiled`, each is seen in tiles."""
        digests = [photo.digest if photo else None for photo in photos]
        name = f"{self.model.name} {_TILED}" if tiled else self.model.name
        keys = [(name, digest, tuple(own)) for digest, own in zip(digests, prompts, strict=True)]
        replies: dict[object, Any] = {key: self._replies.get(key) if key[2] else [] for key in keys}
        missing = {key: photo for key, photo in zip(keys, photos, strict=True) if replies[key] is None}
        if missing:
            views = self._encode([photo for photo in missing.values() if photo])
            if tiled:
                views = {
                    photo.digest: self._encode_tiles(photo, views[photo.digest]) for photo in missing.values() if photo
                }
            fresh = self.model.reply([views.get(digest) for _, digest, _ in missing], [own for *_, own in missing])
            for key, found in zip(missing, fresh, strict=True):
                self._replies.put(key, found)
                replies[key] = found
        return [[[Reply(*reply) for reply in found] for found in replies[key]] for key in keys]

    def _encode(self, photos: Sequence[Photo]) -> dict[str | None, Any]:
        views: dict[str | None, Any] = {}
        for digest in {photo.digest for photo in photos}:
            stored = digest not in self._views
            views[digest] = self._stored_views.get_array((self.model.name, digest)) if stored else self._views[digest]
        unseen = {photo.digest: photo.image for photo in photos if views[photo.digest] is None}
        for digest, view in zip(unseen, self.model.encode(list(unseen.values())) if unseen else [], strict=True):
            views[digest] = view
            if isinstance(view, np.ndarray):
                self._stored_views.put_array((self.model.name, digest), view)
        self._views.update({photo.digest: views[photo.digest] for photo in photos})
        return views

    def _encode_tiles(self, photo: Photo, view: Any) -> Any:
        if (tiles := self._stored_views.get_array(key := (self.model.name, photo.digest, _TILED))) is None:
            tiles = self.model.encode_tiles(photo.image, view)
            if isinstance(tiles, np.ndarray):
                self._stored_views.put_array(key, tiles)
        return tiles


class LazyObserver:
    """An observer whose vision model is loaded on first use. Answerers share one."""

    def __init__(self, model: str, text_model: str | None = None) -> None:
        self.model, self.text_model = model, text_model

    @cached_property
    def observer(self) -> Observer:
        return Observer(load_vision_model(self.model, self.text_model))

    @property
    def fingerprint(self) -> str:
        """Changes with the model's weights. A server is asked what it runs; no other model is loaded for this."""
        if is_server(self.model):
            return self.observer.model.name
        return f"{model_folder(self.model).name} {REVISIONS.get(self.model)}"
