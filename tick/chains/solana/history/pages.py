"""An address's transactions by Helius's history call. NotOfferedError means that the node
lacks it."""

import asyncio
from collections.abc import Mapping
from typing import Any, NamedTuple

from async_lru import alru_cache

from tick.chains.solana.history.decoder import Decoded, decode, in_order
from tick.chains.solana.history.parsing import parsed
from tick.chains.solana.rpc.history import SolanaHistory
from tick.chains.solana.rpc.plan import ROWS_PER_CHARGE
from tick.sources.clock import now
from tick.sources.hub import Sources
from tick.sources.limiter import Priority

STEP_SECONDS = 3
"""The most that one step of a scan may take, so that the steps after it still fit the deadline."""
FIRST_LOOK = 10
"""Transactions: the start of an address is nearly always among this many."""


class Run(NamedTuple):
    transactions: list[Decoded]
    """In the order asked."""
    whole: bool


class Pages:
    def __init__(self, sources: Sources) -> None:
        self._calls = sources.client(SolanaHistory)
        # Shared only while it is being read, by the token's launch and its history.
        self._opening = alru_cache(ttl=0)(self._read_opening)
        # A busy token's first transactions cannot change. Each entry takes a few megabytes.
        self._onward = alru_cache(maxsize=8, ttl=600)(self.from_slot)

    async def start_of(self, mint: str, count: int) -> Run:
        """A token's first transactions: at least `count`, if it has that many."""
        first, whole = opening = await self._opening(mint)
        if whole or len(first) >= count or not first:
            return opening
        slot = first[-1].block
        rest = count - sum(each.block < slot for each in first)
        more, whole = await self._onward(mint, slot, rest)
        if whole or len(more) < rest:
            self._onward.cache_invalidate(mint, slot, rest)
        return Run(in_order(first, more), whole)

    async def from_slot(self, address: str, slot: int, count: int, order: str = "asc") -> Run:
        return await self.read(address, order, count, {"slot": {"gte": slot}})

    async def read(
        self,
        address: str,
        order: str,
        count: int,
        filters: Mapping[str, Any],
        priority: Priority = Priority.BULK,
    ) -> Run:
        read: list[Decoded] = []
        after, stop = None, now() + STEP_SECONDS / 2
        while True:
            page = await self._calls.page(
                address, order, count - len(read), after, filters, priority
            )
            read += await asyncio.to_thread(parsed, page.data, decode)
            after = page.pagination_token
            whole = not after or not page.data
            # A short page may still carry a token, which a first look does not follow.
            if whole or len(read) >= count or count <= FIRST_LOOK or now() > stop:
                return Run(read, whole)

    async def _read_opening(self, mint: str) -> Run:
        return await self.read(mint, "asc", ROWS_PER_CHARGE, {}, Priority.OPENING)
