"""Telling the user what is downloaded, with one bar for all of it."""

import logging
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from kvqa.progress import progress

# Seconds between looks at the disk.
_INTERVAL = 0.2

_log = logging.getLogger(__name__)
_showing = threading.Lock()


def _on_disk(name: str) -> int:
    """The bytes of a model in the hub's cache, unfinished files included."""
    from huggingface_hub.constants import HF_HUB_CACHE

    size = 0
    for file in Path(HF_HUB_CACHE, f"models--{name.replace('/', '--')}").rglob("*"):
        with suppress(OSError):  # a finished file is renamed
            size += file.lstat().st_size * file.is_file()
    return size


def is_shown() -> bool:
    return _showing.locked()


@contextmanager
def shown(sizes: Mapping[str, int]) -> Iterator[None]:
    """`sizes` has the bytes to come of each model. The bar follows the size of their folders."""
    sizes = {name: size for name, size in sizes.items() if size}
    if not sizes or is_shown():
        yield
        return
    listed = ", ".join(f"{name} ({size / 1e9:.2f} GB)" for name, size in sizes.items())
    _log.info("Downloading %.1f GB from Hugging Face, once: %s", sum(sizes.values()) / 1e9, listed)
    before, done = sum(map(_on_disk, sizes)), threading.Event()
    with _showing, progress(desc="Downloading", total=sum(sizes.values()), unit="B", unit_scale=True) as bar:

        def follow() -> None:
            while not done.wait(_INTERVAL):
                bar.update(max(min(sum(map(_on_disk, sizes)) - before, bar.total or 0) - bar.n, 0))

        follower = threading.Thread(target=follow, daemon=True)
        follower.start()
        try:
            yield
        finally:
            done.set()
            follower.join()
