"""The one thread that owns the models, and the bounded queue in front of it."""

import asyncio
import math
import time
from collections.abc import Awaitable, Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

from cachetools import LRUCache

from kvqa.answerer import Answerer
from kvqa.knowledge.base import Upload
from kvqa.server.uploads import UploadedTable

# They share the models, but each may hold an uploaded table in memory.
_ANSWERERS_KEPT = 8
# About this many recent questions make the mean time that `retry_after` rests on.
_QUESTIONS_AVERAGED = 5
# Clients give up on a longer wait, and the estimate is rough.
_LONGEST_RETRY_SECONDS = 60

Result = TypeVar("Result")


class Worker:
    """Questions take a place, wait their turn, and are answered one at a time. The models load on construction."""

    def __init__(self, make_answerer: Callable[[], Answerer], capacity: int) -> None:
        def load() -> Answerer:
            answerer = make_answerer()
            answerer.warm_up()
            return answerer

        self._thread = ThreadPoolExecutor(1, thread_name_prefix="kvqa-answerer")
        self.default = self._thread.submit(load).result()
        self.capacity = capacity
        self.queued = 0
        self._turn = asyncio.Lock()
        self._seconds_each = 1.0
        self._answerers: LRUCache[object, Answerer] = LRUCache(_ANSWERERS_KEPT)

    @property
    def retry_after(self) -> int:
        """Seconds until about half the queue will have cleared."""
        return min(_LONGEST_RETRY_SECONDS, max(1, math.ceil(self._seconds_each * self.queued / 2)))

    @contextmanager
    def place(self) -> Iterator[None]:
        self.queued += 1
        try:
            yield
        finally:
            self.queued -= 1

    async def run(self, work: Callable[[], Result], abandoned: Callable[[], Awaitable[bool]]) -> Result | None:
        """Do `work` on the models' thread, unless its client has left by the time its turn comes."""
        async with self._turn:
            if await abandoned():
                return None
            start = time.monotonic()
            result = await asyncio.wrap_future(self._thread.submit(work))
            self._seconds_each += (time.monotonic() - start - self._seconds_each) / _QUESTIONS_AVERAGED
            return result

    def answerer(self, knowledge: tuple[str, ...], reasoner: str, table: UploadedTable | None) -> Answerer:
        """For use within `run`. One that holds a table is found again only by a request that brings the same table."""
        key = (knowledge, reasoner, table and table.digest)
        if key not in self._answerers:
            if table:
                with table.on_disk() as path:
                    answerer = self.default.using(knowledge=[*knowledge, Upload(path)], reasoner=reasoner)
            else:
                answerer = self.default.using(knowledge=list(knowledge), reasoner=reasoner)
            self._answerers[key] = answerer
        return self._answerers[key]
