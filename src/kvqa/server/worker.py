"""A thread that does one job at a time, and the bounded queue in front of it."""

import asyncio
import math
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any, TypeVar

from starlette.requests import ClientDisconnect, Request

# About this many recent jobs make the mean time that `retry_after` rests on.
_JOBS_AVERAGED = 5
# Clients give up on a longer wait, and the estimate is rough.
_LONGEST_RETRY_SECONDS = 60

Result = TypeVar("Result")


class Worker:
    """A request takes a place before its body is read, and its job then waits its turn."""

    def __init__(self, name: str, capacity: int) -> None:
        self.capacity = capacity
        self.queued = 0
        self._thread = ThreadPoolExecutor(1, thread_name_prefix=f"kvqa-{name}")
        self._tickets: dict[Future[Any], str] = {}
        self._seconds_each = 1.0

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

    def ahead_of(self, ticket: str) -> int | None:
        """How many jobs come before the one with this ticket, counting the one in hand. None if there is none."""
        return next((place for place, each in enumerate(self._tickets.values()) if each == ticket), None)

    def prepare(self, work: Callable[[], Result]) -> Result:
        """Do `work` on the thread, before any request is served."""
        return self._thread.submit(work).result()

    async def run(self, work: Callable[[], Result], request: Request, ticket: str = "") -> Result:
        """Do `work` on the thread. If the client leaves before it has begun, it is dropped at once."""
        job = self._thread.submit(self._timed, work)
        self._tickets[job] = ticket
        result, left = asyncio.wrap_future(job), asyncio.create_task(_until_gone(request))
        either: list[asyncio.Future[Any]] = [result, left]
        try:
            await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
            if job.cancel():
                raise ClientDisconnect
            return await result
        finally:
            left.cancel()
            del self._tickets[job]

    def _timed(self, work: Callable[[], Result]) -> Result:
        start = time.monotonic()
        result = work()
        self._seconds_each += (time.monotonic() - start - self._seconds_each) / _JOBS_AVERAGED
        return result


async def _until_gone(request: Request) -> None:
    while (await request.receive())["type"] != "http.disconnect":
        pass
