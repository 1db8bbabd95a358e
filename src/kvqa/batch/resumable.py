"""A run whose results file is also the only record of its progress. Batches and evaluations are such runs.

Each result is appended as one line of JSON as soon as it exists, in any order. A line says what was asked, so the next
run can tell what is left. A finished file is put in the questions' order.
"""

import json
import logging
import os
import time
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from xxhash import xxh3_64_hexdigest

from kvqa.errors import InputError
from kvqa.home import atomic, file_digest, home
from kvqa.perception.photos import MAX_BYTES
from kvqa.progress import progress

log = logging.getLogger(__name__)

# The most work that a power cut can lose. Waiting for the disk after each line would slow a cluster's driver.
_SECONDS_BETWEEN_SYNCS = 5
_LINE_START = b'{"id": '


def photo_digest(photo: Path) -> str | None:
    """What a result keeps of its photo's content. None if that cannot be read."""
    with suppress(OSError, ValueError):
        if photo.is_file() and photo.stat().st_size <= MAX_BYTES:
            return file_digest(photo)
    return None


def read_results(path: Path) -> Iterator[tuple[int, int, Any]]:
    """Each line's number, offset and value (None unless it is JSON). A line that a kill cut short is skipped."""
    offset = 0
    with path.open("rb") as file:
        for number, line in enumerate(file, 1):
            try:
                yield number, offset, json.loads(line)
            except (ValueError, RecursionError):
                start = line.rstrip(b"\0")[: len(_LINE_START)]  # after a power cut, a file may end in zeros
                if line.strip() and (line.endswith(b"\n") or not _LINE_START.startswith(start)):
                    yield number, offset, None
            offset += len(line)


@contextmanager
def exclusive(path: Path) -> Iterator[None]:
    """Refuse a second run on the same results file while the first lasts."""
    lock = home() / "locks" / xxh3_64_hexdigest(os.fsencode(path.resolve()))
    lock.parent.mkdir(parents=True, exist_ok=True)
    try:
        held = FileLock(lock).acquire(blocking=False)
    except Timeout:
        raise InputError(f"{path}: another run is writing this file") from None
    with held:
        yield


class ResumableRun:
    """The results in `path`. `order` holds a key for each question; questions with equal keys are asked once."""

    def __init__(self, path: Path, order: Sequence[int]) -> None:
        self._path = path
        self._order = order
        self._offsets: dict[int, int] = {}
        self.waiting = Counter(order)
        """How many questions of each key have no result yet."""

    def resume(self, identify: Callable[[Any, int], tuple[int, Path | None] | None]) -> None:
        """Keep an earlier run's results, but for those whose photo has been replaced.

        `identify(result, line)` gives a result's key and photo, or None to drop it. If it raises, nothing is changed.
        """
        if not self._path.exists():
            return
        stale, digest_of = 0, lru_cache(photo_digest)  # questions on one photo tend to lie together
        for number, offset, result in read_results(self._path):
            if found := identify(result, number):
                key, photo = found
                # The answers about a photo that has only gone are still true, and could not be made again.
                if photo and digest_of(photo) not in (None, result.get("photo_digest")):
                    stale += 1
                elif self.waiting.pop(key, 0):
                    self._offsets[key] = offset
        if stale:
            log.warning(f"{self._path}: asking {stale:,} question(s) again, as the photo has changed")
        self._put_in_order()

    @contextmanager
    def recording(self) -> Iterator[Callable[[int, Mapping[str, Any] | None], int]]:
        """Yield a function that takes a key and its result, if it has one, and returns how many questions waited."""
        self._path.parent.mkdir(parents=True, exist_ok=True)
        total, synced = len(self._order), time.monotonic()
        bar = progress(total=total, initial=total - self.waiting.total(), unit="question")
        with bar, self._path.open("ab") as file:

            def record(key: int, result: Mapping[str, Any] | None) -> int:
                nonlocal synced
                bar.update(copies := self.waiting.pop(key, 0))
                if copies and result:
                    self._offsets[key] = file.tell()
                    # A lone surrogate has no UTF-8 form; backslashreplace gives the very escape that JSON has for it.
                    line = json.dumps(result, ensure_ascii=False, default=float).encode(errors="backslashreplace")
                    file.write(line + b"\n")
                    file.flush()
                if time.monotonic() - synced > _SECONDS_BETWEEN_SYNCS:
                    os.fsync(file.fileno())
                    synced = time.monotonic()
                return copies

            yield record
            os.fsync(file.fileno())
        self._put_in_order()

    def _put_in_order(self) -> None:
        """Leave one line for each question that has one, in their order. A file that is so already is not touched."""
        if self._is_in_order():
            return
        with atomic(self._path) as scratch, scratch.open("wb") as target:
            offsets = {}
            for key, _, line in self._lines():
                offsets[key] = target.tell()
                target.write(line.rstrip(b"\r\n") + b"\n")
        self._offsets = offsets

    def _is_in_order(self) -> bool:
        end = 0
        for _, offset, line in self._lines():
            if offset != end or not line.endswith(b"\n"):
                return False
            end += len(line)
        return end == self._path.stat().st_size

    def _lines(self) -> Iterator[tuple[int, int, bytes]]:
        with self._path.open("rb") as file:
            for key in self._order:
                if (offset := self._offsets.get(key)) is not None:
                    file.seek(offset)
                    yield key, offset, file.readline()
