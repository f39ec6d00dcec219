"""Keeps calls within a plan's rates, and lets a verdict's reads go ahead of bulk ones."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, nullcontext
from enum import Enum, auto

from aiolimiter import AsyncLimiter

from tick.sources.clock import now
from tick.sources.solana_plan import DAS_METHODS, PUBLIC_METHOD_RATE, SCAN, lower_rates

# How much later than usual a request may arrive, as the first on a connection does.
_LEAST_MARGIN, _MOST_MARGIN = 0.01, 0.3


class Lane(Enum):
    VERDICT = auto()
    BULK = auto()
    """One of many reads that a first verdict does not wait for."""
    OPENING = auto()
    """The first read of a token's past, which leads to bulk ones."""


class _Window:
    """At most `rate` a second over any such span. A bucket would let twice that through."""

    def __init__(self, rate: float, seconds: int = 1) -> None:
        size = max(1, int(rate * seconds))
        self._free = asyncio.Semaphore(size)
        self._seconds = size / rate
        self._fastest = float("inf")

    @asynccontextmanager
    async def place(self) -> AsyncIterator[None]:
        """A reply slower than the fastest may mean that its request arrived late by as much."""
        await self._free.acquire()
        loop, sent = asyncio.get_running_loop(), now()
        latest = loop.call_later(self._seconds + _MOST_MARGIN, self._free.release)
        yield
        took = now() - sent
        margin = _LEAST_MARGIN + took - self._fastest
        if margin < _MOST_MARGIN and took < self._seconds and self._fastest <= self._seconds:
            latest.cancel()
            loop.call_later(self._seconds + max(margin, _LEAST_MARGIN) - took, self._free.release)
        self._fastest = min(self._fastest, took)


class Pace:
    def __init__(self, rate: float) -> None:
        self._all = _Window(rate)
        das, scans = map(_Window, lower_rates(rate))
        self._lower = {SCAN: scans, **dict.fromkeys(DAS_METHODS, das)}
        self._next_in_bulk, self._next_opening = asyncio.Lock(), asyncio.Lock()
        burst = max(1, rate / 3)
        self._evenly = AsyncLimiter(burst, burst / rate)

    def limit_like_the_public_endpoint(self) -> None:
        """It has a rate for each method, which only those that read history can reach."""
        for method in ("getTransaction", "getSignaturesForAddress"):
            self._lower.setdefault(method, _Window(*PUBLIC_METHOD_RATE))

    @asynccontextmanager
    async def turn(self, method: str, lane: Lane) -> AsyncIterator[None]:
        """Bulk reads are spread evenly and queue one at a time, so that another read waits for
        at most one of them. Openings join that queue one at a time, so that under load some
        tokens are finished, rather than all begun."""
        async with AsyncExitStack() as places:
            if lower := self._lower.get(method):
                await places.enter_async_context(lower.place())
            if lane is Lane.VERDICT:
                await places.enter_async_context(self._all.place())
            else:
                admitted = self._next_opening if lane is Lane.OPENING else nullcontext()
                async with admitted, self._next_in_bulk:
                    await self._evenly.acquire()
                    await places.enter_async_context(self._all.place())
            yield
