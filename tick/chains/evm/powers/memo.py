"""Reads that several parts of one inquiry need, made once for each key."""

import asyncio
from collections.abc import Callable, Coroutine
from typing import Any, TypeVar

from tick.chains.shared_reads import SharedReads

T = TypeVar("T")


class Memo(SharedReads):
    async def shared(self, key: object, read: Callable[[], Coroutine[Any, Any, T]]) -> T:
        if key not in self.reads:
            self.reads[key] = asyncio.create_task(read())
        result: T = await asyncio.shield(self.reads[key])
        return result
