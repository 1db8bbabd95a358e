"""The disk cache of work done on photos."""

import io
import json
import os
from hashlib import sha256
from typing import Any

import numpy as np
from diskcache import Cache

from kvqa.home import home


class WorkCache:
    """JSON values and arrays by key. It may be deleted at any time; past its cap the oldest entries go."""

    def __init__(self, name: str) -> None:
        megabytes = int(os.environ.get("KVQA_CACHE_MB", 1000))
        self._cache = Cache(home() / "cache" / name, size_limit=megabytes * 10**6)

    def _read(self, key: object) -> bytes | None:
        return self._cache.get(sha256(repr(key).encode()).hexdigest())

    def _write(self, key: object, value: bytes) -> None:
        self._cache.set(sha256(repr(key).encode()).hexdigest(), value)

    def get(self, key: object) -> Any:
        return json.loads(self._read(key) or "null")

    def put(self, key: object, value: object) -> None:
        self._write(key, json.dumps(value).encode())

    def get_array(self, key: object) -> np.ndarray | None:
        stored = self._read(key)
        return None if stored is None else np.load(io.BytesIO(stored))

    def put_array(self, key: object, value: np.ndarray) -> None:
        np.save(stored := io.BytesIO(), value)
        self._write(key, stored.getvalue())
