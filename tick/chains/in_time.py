"""Many reads at once, of which an unbroken run from the first is kept."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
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
