"""Reads that several parts of one probe need, made once."""

import asyncio
from collections.abc import Callable, Coroutine
from functools import wraps
from typing import Any, TypeVar

T = TypeVar("T")
P = TypeVar("P", bound="SharedReads")


class SharedReads:
    """Unlike a cache, it keeps failures too: all checks of one look see the same facts."""

    def __init__(self) -> None:
        self.reads: dict[object, asyncio.Task[Any]] = {}

    def close(self) -> None:
        """What was read is kept, and what was cut short is read again if it is asked for."""
        for read, task in list(self.reads.items()):
            if task.cancel() or task.cancelled():
                del self.reads[read]
            else:
                task.exception()


def once(read: Callable[[P], Coroutine[Any, Any, T]]) -> Callable[[P], Coroutine[Any, Any, T]]:
    """For a probe's methods, and for functions that take only the probe."""

    @wraps(read)
    async def shared(probe: P) -> T:
        if read not in probe.reads:
            probe.reads[read] = asyncio.create_task(read(probe))
        result: T = await asyncio.shield(probe.reads[read])
        return result

    return shared
