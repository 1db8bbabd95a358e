"""The disk cache of work done on photos and texts."""

import io
import json
import logging
import os
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any

import numpy as np
from diskcache import Cache

from kvqa.home import home

_DEFAULT_MEGABYTES = 1000  # about 4,000 photos as SmolVLM encodes them
_PATIENCE = 5  # seconds to wait for another process's write; most work is done again in less

_log = logging.getLogger(__name__)
_open: dict[tuple[Path, int], Cache] = {}
_warned: set[Path] = set()


class WorkCache:
    """JSON values and arrays by key. Past its cap the oldest entries go.

    It never fails: a damaged entry is a miss, a damaged cache starts afresh, and one that cannot be written is skipped.
    Making one is cheap, since a process opens each folder once, on first use.
    """

    def __init__(self, name: str) -> None:
        self._folder = home() / "cache" / name
        self._cap = _cap(os.environ.get("KVQA_CACHE_MB") or str(_DEFAULT_MEGABYTES))

    def get(self, key: object) -> Any:
        with suppress(ValueError):
            return json.loads(self._read(key))
        return None

    def put(self, key: object, value: object) -> None:
        self._write(key, json.dumps(value).encode())

    def get_array(self, key: object) -> np.ndarray | None:
        stored = self._read(key)
        with suppress(Exception):  # a damaged header fails in many ways
            return np.load(io.BytesIO(stored))
        return None

    def put_array(self, key: object, value: np.ndarray) -> None:
        np.save(stored := io.BytesIO(), value)
        self._write(key, stored.getvalue())

    def _read(self, key: object) -> bytes:
        with self._recovering():
            return bytes(self._store().get(_hashed(key), b""))
        return b""

    def _write(self, key: object, value: bytes) -> None:
        with self._recovering():
            self._store().set(_hashed(key), value)

    def _store(self) -> Cache:
        if (store := _open.get((self._folder, self._cap))) is None:
            # A mapped database that is cut short kills the process.
            store = Cache(self._folder, timeout=_PATIENCE, size_limit=self._cap, sqlite_mmap_size=0)
            _open[self._folder, self._cap] = store
        return store

    @contextmanager
    def _recovering(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            if (store := _open.pop((self._folder, self._cap), None)) is not None:
                store.close()
            # SQLite's subclasses of this error are about the disk or a lock, and leave the entries good.
            if type(error) is sqlite3.DatabaseError:
                shutil.rmtree(self._folder, ignore_errors=True)
            elif self._folder.parent not in _warned:
                _warned.add(self._folder.parent)
                _log.warning("%s: cannot use this cache (%s); going on without it", self._folder, error)


def clear_caches() -> None:
    """Forget all cached work."""
    _open.clear()
    shutil.rmtree(home() / "cache", ignore_errors=True)


def _hashed(key: object) -> str:
    return sha256(repr(key).encode()).hexdigest()


@cache
def _cap(setting: str) -> int:
    """Bytes, from a number of megabytes or a size with its unit."""
    if setting.isdecimal():
        return int(setting) * 10**6
    from pydantic import ByteSize, TypeAdapter

    with suppress(ValueError):
        size = setting if setting.strip()[-1:].isalpha() else f"{setting}MB"
        return int(TypeAdapter(ByteSize).validate_python(size + "B" * size.upper().endswith(("K", "M", "G"))))
    _log.warning("KVQA_CACHE_MB=%s is not a size such as 500 or 2GB; using %d", setting, _DEFAULT_MEGABYTES)
    return _DEFAULT_MEGABYTES * 10**6
