"""Merges concurrent account reads into one getMultipleAccounts call."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from typing import Generic, TypeVar

from tick.sources.errors import UpstreamError
from tick.sources.transient_failures import track_request

T = TypeVar("T")
KEYS_PER_CALL = 100
# Reads that are triggered by the same reply start within this time of each other.
_GATHER_SECONDS = 0.001
Keys = Callable[[], list[str]]
"""Returns a batch's addresses. It is called just before the request is sent."""


@dataclass(eq=False)
class _Batch(Generic[T]):
    reading: asyncio.Future[T] = field(init=False)
    keys: set[str] = field(default_factory=set)
    joined: int = 0
    waiting: int = 0


class AccountBatcher(Generic[T]):
    """Collects addresses into batches.

    A batch takes more addresses only until it is sent, so no reader gets older state by sharing.
    """

    def __init__(self, send: Callable[[Keys], Awaitable[T]]) -> None:
        self._send = send
        self._open: list[_Batch[T]] = []

    async def read(self, keys: Sequence[str]) -> T:
        """Return the reply to a batch that holds all of `keys`, and perhaps other addresses."""
        with_room = (batch for batch in self._open if len(batch.keys.union(keys)) <= KEYS_PER_CALL)
        batch = next(with_room, None) or self._new_batch()
        batch.keys.update(keys)
        batch.joined += 1
        batch.waiting += 1
        try:
            with track_request():
                return await asyncio.shield(batch.reading)
        except UpstreamError:
            if batch.joined == 1:
                raise
        finally:
            batch.waiting -= 1
            if not batch.waiting:
                self._close(batch)
                batch.reading.cancel()
        # A shared batch failed. Retry alone, since another reader's huge account may be the cause.
        return await self._send(lambda: list(keys))

    def _new_batch(self) -> _Batch[T]:
        batch = _Batch[T]()
        batch.reading = asyncio.ensure_future(self._send_after_wait(batch))
        self._open.append(batch)
        return batch

    async def _send_after_wait(self, batch: _Batch[T]) -> T:
        await asyncio.sleep(_GATHER_SECONDS)
        return await self._send(lambda: self._close(batch))

    def _close(self, batch: _Batch[T]) -> list[str]:
        if batch in self._open:
            self._open.remove(batch)
        return sorted(batch.keys)
