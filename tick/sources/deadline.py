"""Reads that must end by a deadline. One that fails or comes late becomes an `Unread`."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import Self, TypeVar

from tick.domain.unread import TIMED_OUT, Unread, or_unread

K = TypeVar("K")
T = TypeVar("T")
_log = logging.getLogger(__name__)


def now() -> float:
    """Return the event loop's time, on which every deadline and timeout is measured."""
    return asyncio.get_running_loop().time()


@dataclass(frozen=True)
class Deadline:
    at: float

    @classmethod
    def after(cls, seconds: float) -> Self:
        return cls(now() + seconds)

    @property
    def seconds_left(self) -> float:
        return max(0, self.at - now())

    def part(self, fraction: float) -> Self:
        """Return an earlier deadline, which allows this fraction of the time that is left."""
        return self.after(self.seconds_left * fraction)

    async def read(self, reading: Awaitable[T]) -> T | Unread:
        """Await a read until the deadline. Even a bug in the reader becomes an `Unread`."""
        try:
            return await read_by(self.at, reading)
        except Exception:
            # A token written to break one reader must not take the other findings with it.
            _log.exception("A read failed unexpectedly")
            return Unread("Tick could not make sense of what it read", "Treat it as unchecked.")


async def read_by(end: float | None, reading: Awaitable[T]) -> T | Unread:
    """Await a read until the time `end`, and return its failure or lateness as a value."""

    async def limited() -> T:
        async with asyncio.timeout_at(end):
            return await reading

    return await or_unread(limited())


async def read_in_time(
    read: Callable[[K], Awaitable[T]], keys: Sequence[K], end: float, at_once: int
) -> tuple[list[T], Unread | None]:
    """Read the keys concurrently, and keep the results up to the first that fails or is late.

    Also return why the rest are missing, if any are."""
    slots = asyncio.Semaphore(at_once)
    results: list[T] = []

    async def read_one(key: K) -> T:
        async with slots:
            return await read(key)

    async def collect() -> None:
        for task in tasks:
            results.append(await task)

    tasks = [asyncio.create_task(read_one(key)) for key in keys]
    try:
        return results, await read_by(end, collect())
    finally:
        for task in tasks:
            if not task.cancel() and not task.cancelled():
                # Otherwise asyncio logs a failure that nobody awaited.
                task.exception()


async def read_each(
    read: Callable[[K], Awaitable[T]], keys: Sequence[K], end: float, at_once: int
) -> tuple[dict[K, T], Unread | None]:
    """Read the keys concurrently, and keep every result that comes by `end`, in their order.

    After a failure no further read is started, but those under way may finish. Also return why
    the first missing result is missing."""
    slots = asyncio.Semaphore(at_once)
    results: dict[K, T] = {}
    failures: dict[K, Unread] = {}

    async def keep(key: K) -> None:
        results[key] = await read(key)

    async def read_one(key: K) -> None:
        async with slots:
            if not failures and (failure := await or_unread(keep(key))):
                failures[key] = failure

    async def read_all() -> None:
        async with asyncio.TaskGroup() as group:
            for key in keys:
                group.create_task(read_one(key))

    await read_by(end, read_all())
    causes = (failures[key] for key in keys if key in failures)
    cause = next(causes, TIMED_OUT) if any(key not in results for key in keys) else None
    return {key: results[key] for key in keys if key in results}, cause
