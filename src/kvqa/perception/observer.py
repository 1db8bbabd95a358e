"""A vision model that does each piece of work on a photo once."""

from collections.abc import Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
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


class Observer:
    """Replies are cached by content, model and prompts. A photo is decoded and encoded only when one is missing."""

    def __init__(self, model: VisionModel) -> None:
        self.model = model
        self._replies, self._stored_views = WorkCache("replies"), WorkCache("views")
        self._views: LRUCache[str, Any] = LRUCache(BATCH)
        self._encoder = ThreadPoolExecutor(1)
        self._foreseen: dict[str, Future[None]] = {}

    def foresee(self, photos: Iterable[Photo]) -> None:
        """Encode photos in the background, on whatever the work at hand leaves of the processor."""
        self._foreseen = {digest: work for digest, work in self._foreseen.items() if not work.done()}
        for photo in photos:
            self._foreseen.setdefault(photo.digest, self._encoder.submit(self._store_view, photo))

    def _store_view(self, photo: Photo) -> None:
        """A photo that fails here fails again when it is asked about, and is reported then."""
        if self._stored_views.get_array(key := (self.model.name, photo.digest)) is None:
            self._stored_views.put_array(key, self.model.encode([photo.image])[0])

    def reply(self, photos: Sequence[Photo | None], prompts: Sequence[Sequence[Prompt]]) -> list[list[list[Reply]]]:
        """As `VisionModel.reply`, for at most `BATCH` different photos."""
        digests = [photo.digest if photo else None for photo in photos]
        keys = [(self.model.name, digest, tuple(own)) for digest, own in zip(digests, prompts, strict=True)]
        replies: dict[object, Any] = {key: self._replies.get(key) if key[2] else [] for key in keys}
        missing = {key: photo for key, photo in zip(keys, photos, strict=True) if replies[key] is None}
        if missing:
            views = self._encode([photo for photo in missing.values() if photo])
            fresh = self.model.reply([views.get(digest) for _, digest, _ in missing], [own for *_, own in missing])
            for key, found in zip(missing, fresh, strict=True):
                self._replies.put(key, found)
                replies[key] = found
        return [[[Reply(*reply) for reply in found] for found in replies[key]] for key in keys]

    def _encode(self, photos: Sequence[Photo]) -> dict[str | None, Any]:
        views: dict[str | None, Any] = {}
        for digest in {photo.digest for photo in photos}:
            wait([self._foreseen[digest]] if digest in self._foreseen else [])
            stored = digest not in self._views
            views[digest] = self._stored_views.get_array((self.model.name, digest)) if stored else self._views[digest]
        unseen = {photo.digest: photo.image for photo in photos if views[photo.digest] is None}
        fresh = self._encoder.submit(self.model.encode, list(unseen.values())).result() if unseen else []
        for digest, view in zip(unseen, fresh, strict=True):
            views[digest] = view
            if isinstance(view, np.ndarray):
                self._stored_views.put_array((self.model.name, digest), view)
        self._views.update({photo.digest: views[photo.digest] for photo in photos})
        return views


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
