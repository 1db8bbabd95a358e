"""The one thread that owns the models, and the bounded queue in front of it."""

import asyncio
import math
import time
from collections import OrderedDict
from collections.abc import Awaitable, Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

from kvqa.answerer import Answerer
from kvqa.server.uploads import Table

_ANSWERERS_KEPT = 8

Result = TypeVar("Result")


class Desk:
    """Questions take a place, wait their turn, and are answered one at a time. The models load on construction."""

    def __init__(self, make_answerer: Callable[[], Answerer], places: int) -> None:
        def load() -> Answerer:
            answerer = make_answerer()
            answerer.warm_up()
            return answerer

        self._thread = ThreadPoolExecutor(1, thread_name_prefix="kvqa-answerer")
        self.default = self._thread.submit(load).result()
        self.places = places
        self.taken = 0
        self._turn = asyncio.Lock()
        self._seconds_each = 1.0
        self._answerers: OrderedDict[object, Answerer] = OrderedDict()

    @property
    def retry_after(self) -> int:
        """Seconds until about half the queue will have cleared."""
        return min(60, max(1, math.ceil(self._seconds_each * self.taken / 2)))

    @contextmanager
    def place(self) -> Iterator[None]:
        self.taken += 1
        try:
            yield
        finally:
            self.taken -= 1

    async def run(self, work: Callable[[], Result], abandoned: Callable[[], Awaitable[bool]]) -> Result | None:
        """Do `work` on the models' thread, unless its client has left by the time its turn comes."""
        async with self._turn:
            if await abandoned():
                return None
            start = time.monotonic()
            result = await asyncio.wrap_future(self._thread.submit(work))
            self._seconds_each += (time.monotonic() - start - self._seconds_each) / 5
            return result

    def answerer(self, knowledge: tuple[str, ...], reasoner: str, table: Table | None) -> Answerer:
        """For use within `run`. One that holds a table is found again only by a request that brings the same table."""
        key = (knowledge, reasoner, table and table.digest)
        if key not in self._answerers:
            if table:
                with table.on_disk() as path:
                    answerer = self.default.using(knowledge=[*knowledge, path], reasoner=reasoner, trusted=False)
            else:
                answerer = self.default.using(knowledge=list(knowledge), reasoner=reasoner)
            self._answerers[key] = answerer
            if len(self._answerers) > _ANSWERERS_KEPT:
                self._answerers.popitem(last=False)
        self._answerers.move_to_end(key)
        return self._answerers[key]
