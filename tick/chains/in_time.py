"""Many reads at once, keeping what came in time."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from typing import TypeVar

from tick.domain.unread import TIMED_OUT, Unread, UnreadableError
from tick.sources import clock

K = TypeVar("K")
T = TypeVar("T")


async def read_in_time(
    read: Callable[[K], Awaitable[T]], keys: Sequence[K], end: float, at_once: int
) -> tuple[list[T], Unread | None]:
    """The results before the first that fails or comes after `end`, on the loop's clock, and
    why the rest is missing."""
    places = asyncio.Semaphore(at_once)

    async def in_turn(key: K) -> T:
        async with places:
            return await read(key)

    tasks = [asyncio.create_task(in_turn(key)) for key in keys]
    results: list[T] = []
    try:
        async with asyncio.timeout(end - clock.now()):
            for task in tasks:
                results.append(await task)
    except TimeoutError:
        return results, TIMED_OUT
    except UnreadableError as error:
        return results, error.unread
    finally:
        for task in tasks:
            if not task.cancel() and not task.cancelled():
                task.exception()
    return results, None


async def read_each(
    read: Callable[[K], Awaitable[T]], keys: Sequence[K], end: float, at_once: int
) -> tuple[dict[K, T], Unread | None]:
    """Every result that came by `end`, in the order of `keys`, and why the first of the others is
    missing. After a failure no further read is started, but those under way are kept."""
    places = asyncio.Semaphore(at_once)
    results: dict[K, T] = {}
    failures: dict[K, Unread] = {}

    async def in_turn(key: K) -> None:
        async with places:
            try:
                if not failures:
                    results[key] = await read(key)
            except UnreadableError as error:
                failures[key] = error.unread

    with suppress(TimeoutError):
        async with asyncio.timeout(end - clock.now()), asyncio.TaskGroup() as group:
            for key in keys:
                group.create_task(in_turn(key))
    causes = (failures[key] for key in keys if key in failures)
    cause = next(causes, TIMED_OUT) if any(key not in results for key in keys) else None
    return {key: results[key] for key in keys if key in results}, cause
