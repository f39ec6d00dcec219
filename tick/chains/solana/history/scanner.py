"""Bounded reads of an address's transactions: by Helius's history call, or by standard ones."""

import asyncio
import time
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from async_lru import alru_cache

from tick.chains.solana.history.decoder import Decoded, decode
from tick.domain.unread import UnreadableError
from tick.sources.clock import now
from tick.sources.hub import Sources
from tick.sources.jsonrpc import NODE
from tick.sources.solana_history import SIGNATURES_PER_PAGE, Listed, SolanaHistory
from tick.sources.solana_node import NEEDS_HELIUS, NotOfferedError
from tick.sources.solana_plan import HISTORY
from tick.sources.solana_transaction import RawTransaction
from tick.sources.transport import misshapen

# The most that one step of a scan may take, so that the steps after it still fit the deadline.
_STEP_SECONDS = 3
FIRST_LOOK = 10
"""Transactions: the start of an address is nearly always among this many."""
_MOST_LISTED = 5 * SIGNATURES_PER_PAGE
_MOST_AT_ONCE = 32
# An archive starts in the chain's first epoch.
_ARCHIVE_START = 432_000
_TOO_FAR_BACK = "its first transactions are further back than the standard calls reach"


@dataclass(frozen=True)
class Stretch:
    transactions: Sequence[Decoded]
    """Successful ones, oldest first."""
    gap: tuple[int, int] | None = None
    """The times between which some were not read; from zero if the first one was not."""


@dataclass(frozen=True)
class Listing:
    successes: Sequence[Listed]
    """Newest first."""
    whole: bool


def in_order(*stretches: Iterable[Decoded]) -> list[Decoded]:
    unique = {each.transaction: each for stretch in stretches for each in stretch}
    return sorted(unique.values(), key=lambda each: each.position)


class Scanner:
    def __init__(self, sources: Sources) -> None:
        self._calls = sources.client(SolanaHistory)
        self._at_once = asyncio.Semaphore(_MOST_AT_ONCE)
        self._signatures = alru_cache(maxsize=64, ttl=1)(self._calls.signatures)
        self._transaction = alru_cache(maxsize=4096, ttl=3600)(self._read_transaction)
        self._first_slot = alru_cache(ttl=3600)(self._calls.first_slot)

    async def oldest(self, address: str, count: int, *, with_tokens: bool = False) -> Stretch:
        """`with_tokens` adds those that name only a wallet's token accounts, where the node can.
        The standard calls cost a request for each, so they read a tenth as many."""
        with suppress(NotOfferedError):
            filters = {"tokenAccounts": "balanceChanged"} if with_tokens else {}
            read, whole = await self._pages(address, "asc", count, filters)
            return _from_the_start(read, whole)
        listing = await self.listing(address, _MOST_LISTED)
        if not listing.whole:
            raise UnreadableError(_TOO_FAR_BACK, NEEDS_HELIUS)
        read = await self.fetch(listing.successes[::-1][: max(1, count // 10)])
        return _from_the_start(read, len(read) == len(listing.successes))

    async def newest(self, address: str, count: int) -> Stretch:
        try:
            read, whole = await self._pages(address, "desc", count, {})
        except NotOfferedError:
            listing = await self.listing(address)
            read = await self.fetch(listing.successes[: self._affordable(count)])
            whole = listing.whole and len(read) == len(listing.successes)
        return Stretch(read[::-1], None if whole else (0, _last_time(read)))

    async def both_ends(self, address: str, count: int) -> Stretch:
        """Up to `count` from the first transaction forward, and as many from the head backward."""
        try:
            first, whole = await self._pages(address, "asc", count, {})
        except NotOfferedError:
            return await self._both_ends_by_signature(address, count)
        if whole or not first:
            return _from_the_start(first, whole)
        last: list[Decoded] = []
        with suppress(UnreadableError, TimeoutError):
            async with asyncio.timeout(_STEP_SECONDS):
                since = {"slot": {"gte": first[-1].block}}
                last, whole = await self._pages(address, "desc", count, since)
        whole = whole or first[-1].transaction in {each.transaction for each in last}
        gap = (first[-1].time, max(first[-1].time, _last_time(last)))
        return Stretch(in_order(first, last[::-1]), None if whole else gap)

    async def beyond(self, address: str, known: Collection[str], count: int) -> Stretch:
        """Its newest transactions but the known ones: a credit each, and seldom any."""
        listing = await self.listing(address)
        missing = [each for each in listing.successes if each.signature not in known]
        read = await self.fetch(missing[: self._affordable(count)])
        whole = listing.whole and len(read) == len(missing)
        return Stretch(read[::-1], None if whole else (0, _last_time(read)))

    async def drops_old_blocks(self) -> bool:
        """Helius's history call reads an archive."""
        return not self._calls.node.offers(HISTORY) and await self._first_slot() > _ARCHIVE_START

    async def listing(self, address: str, most: int = SIGNATURES_PER_PAGE) -> Listing:
        page = await self._signatures(address)
        rows, stop = list(page), now() + _STEP_SECONDS / 2
        while len(page) >= SIGNATURES_PER_PAGE and len(rows) < most and now() < stop:
            page = await self._signatures(address, page[-1].signature)
            rows += page
        return Listing([row for row in rows if row.err is None], len(page) < SIGNATURES_PER_PAGE)

    async def fetch(self, listed: Sequence[Listed]) -> list[Decoded]:
        """Those before the first that fails or is late. If that is the very first, it raises."""
        tasks = [asyncio.ensure_future(self._transaction(each.signature)) for each in listed]
        read: list[Decoded] = []
        try:
            read += [await task for task in tasks[:1]]
            with suppress(UnreadableError, TimeoutError):
                async with asyncio.timeout(_STEP_SECONDS):
                    for task in tasks[1:]:
                        read.append(await task)
        finally:
            for task in tasks:
                if not task.cancel() and not task.cancelled():
                    task.exception()
        return read

    async def _both_ends_by_signature(self, address: str, count: int) -> Stretch:
        listing = await self.listing(address, _MOST_LISTED)
        listed, budget = listing.successes, self._affordable(2 * count)
        forward = listed[::-1][: budget * 2 // 3] if listing.whole else []
        backward = listed[: min(budget, len(listed)) - len(forward)]
        first, last = await asyncio.gather(self.fetch(forward), self.fetch(backward))
        whole = listing.whole and len(first) + len(last) == len(listed)
        gap = (first[-1].time if first else 0, _last_time(last))
        return Stretch([*first, *last[::-1]], None if whole else (gap[0], max(gap)))

    async def _pages(
        self, address: str, order: str, count: int, filters: dict[str, Any]
    ) -> tuple[list[Decoded], bool]:
        """In the order asked, and whether they are all."""
        read: list[Decoded] = []
        after, stop = None, now() + _STEP_SECONDS / 2
        while True:
            page = await self._calls.page(address, order, count - len(read), after, filters)
            read += await asyncio.to_thread(_decoded, page.data)
            after = page.pagination_token
            whole = not after or not page.data
            # A short page may still carry a token, which a first look does not follow.
            if whole or len(read) >= count or count <= FIRST_LOOK or now() > stop:
                return read, whole

    async def _read_transaction(self, signature: str) -> Decoded:
        async with self._at_once:
            [decoded] = _decoded([await self._calls.transaction(signature)])
        if decoded.transaction != signature:
            raise misshapen(NODE)
        return decoded

    def _affordable(self, count: int) -> int:
        rate = self._calls.node.rate
        return min(count, max(3, int(rate * _STEP_SECONDS / 2))) if rate else count


def _decoded(rows: Iterable[Any]) -> list[Decoded]:
    try:
        return [decode(RawTransaction.model_validate(row)) for row in rows]
    except ValueError:
        raise misshapen(NODE) from None


def _from_the_start(read: list[Decoded], whole: bool) -> Stretch:
    start = read[-1].time if read else 0
    return Stretch(read, None if whole else (start, max(start, int(time.time()))))


def _last_time(read: Sequence[Decoded]) -> int:
    """Where a read from the head backward stopped."""
    return read[-1].time if read else int(time.time())
