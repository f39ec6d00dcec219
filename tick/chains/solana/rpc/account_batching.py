"""Lets reads of accounts that wait for the same rate limit travel as one request."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from typing import Generic, TypeVar

from tick.sources.errors import UpstreamError
from tick.sources.transient_failures import track_request

T = TypeVar("T")
KEYS_PER_CALL = 100
# Reads that one reply sets off begin within this time of each other.
_GATHER_SECONDS = 0.001
Keys = Callable[[], list[str]]
"""Asked for when the request is about to be sent."""


@dataclass(eq=False)
class _Page(Generic[T]):
    reading: asyncio.Future[T] = field(init=False)
    keys: set[str] = field(default_factory=set)
    joined: int = 0
    waiting: int = 0


class AccountBatcher(Generic[T]):
    """A page takes more keys only until it is sent, so nobody gets an older state by sharing."""

    def __init__(self, read: Callable[[Keys], Awaitable[T]]) -> None:
        self._read = read
        self._open: list[_Page[T]] = []

    async def with_keys(self, keys: Sequence[str]) -> T:
        """A page that holds all of these, and perhaps others."""
        roomy = (page for page in self._open if len(page.keys.union(keys)) <= KEYS_PER_CALL)
        page = next(roomy, None) or self._new_page()
        page.keys.update(keys)
        page.joined += 1
        page.waiting += 1
        try:
            with track_request():
                return await asyncio.shield(page.reading)
        except UpstreamError:
            if page.joined == 1:
                raise
        finally:
            page.waiting -= 1
            if not page.waiting:
                self._close(page)
                page.reading.cancel()
        # Another reader's huge account must not cost this one its answer.
        return await self._read(lambda: list(keys))

    def _new_page(self) -> _Page[T]:
        page = _Page[T]()
        page.reading = asyncio.ensure_future(self._gathered(page))
        self._open.append(page)
        return page

    async def _gathered(self, page: _Page[T]) -> T:
        await asyncio.sleep(_GATHER_SECONDS)
        return await self._read(lambda: self._close(page))

    def _close(self, page: _Page[T]) -> list[str]:
        if page in self._open:
            self._open.remove(page)
        return sorted(page.keys)
