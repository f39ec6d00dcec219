"""Bounded reads of an address's transactions: by Helius's history call, or by standard ones."""

import asyncio
import time
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import accumulate
from math import inf
from typing import Any, NamedTuple

from async_lru import alru_cache

from tick.chains.solana.history.decoder import DecodedTransaction, decode, merge_in_order
from tick.chains.solana.rpc.history import (
    SIGNATURES_PER_PAGE,
    SignatureInfo,
    TransactionClient,
    parsed,
    read_one,
)
from tick.chains.solana.rpc.node import NEEDS_HELIUS, NotOfferedError
from tick.chains.solana.rpc.plan import HISTORY, ROWS_PER_CHARGE
from tick.config.chain import SOLANA
from tick.domain.unread import UnreadableError
from tick.sources.base import Sources
from tick.sources.deadline import now, read_in_time
from tick.sources.limiter import Priority

STEP_SECONDS = 3
"""The most that one step of a scan may take, so that the steps after it still fit the deadline."""
OPENING_TRANSACTIONS = 10
"""Transactions: the start of an address is nearly always among this many."""


class Run(NamedTuple):
    transactions: list[DecodedTransaction]
    """In the order asked."""
    whole: bool


class Pages:
    def __init__(self, sources: Sources) -> None:
        self._calls = sources.client(TransactionClient)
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
        return Run(merge_in_order(first, more), whole)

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
        read: list[DecodedTransaction] = []
        after, stop = None, now() + STEP_SECONDS / 2
        while True:
            page = await self._calls.page(
                address, order, count - len(read), after, filters, priority
            )
            read += await asyncio.to_thread(parsed, page.data, decode)
            after = page.pagination_token
            whole = not after or not page.data
            # A short page may still carry a token, which a first look does not follow.
            if whole or len(read) >= count or count <= OPENING_TRANSACTIONS or now() > stop:
                return Run(read, whole)

    async def _read_opening(self, mint: str) -> Run:
        return await self.read(mint, "asc", ROWS_PER_CHARGE, {}, Priority.OPENING)


_MOST_LISTED = 5 * SIGNATURES_PER_PAGE
_MOST_AT_ONCE = 32
_FEWEST, _SMALL_BUDGET = 3, 12
_YOUNG_SECONDS = 30 * 24 * 3600
# An archive starts in the chain's first epoch.
_ARCHIVE_START = 432_000
_WITH_TOKENS = {"tokenAccounts": "balanceChanged"}
_TOO_FAR_BACK = "its first transactions are further back than the standard calls reach"


@dataclass(frozen=True)
class TransactionRange:
    transactions: Sequence[DecodedTransaction]
    """Successful ones, oldest first."""
    gap: tuple[int, int] | None = None
    """The times between which some were not read; from zero if the first one was not."""


@dataclass(frozen=True)
class SignatureList:
    successes: Sequence[SignatureInfo]
    """Newest first."""
    whole: bool


class TransactionScanner:
    def __init__(self, sources: Sources) -> None:
        self._calls = sources.client(TransactionClient)
        self._pages = sources.client(Pages)
        self._chain = sources.settings.chains[SOLANA]
        self._at_once = asyncio.Semaphore(_MOST_AT_ONCE)
        self._signatures = alru_cache(maxsize=64, ttl=1)(self._calls.signatures)
        self._transaction = alru_cache(maxsize=4096, ttl=3600)(self._read_transaction)
        self._first_slot = alru_cache(ttl=3600)(self._calls.first_slot)

    async def oldest(
        self, address: str, count: int, *, is_wallet: bool = False
    ) -> TransactionRange:
        """A wallet's include those that name only its token accounts, where the node can. The
        standard calls cost a request for each, so they read a tenth as many."""
        with suppress(NotOfferedError):
            if is_wallet:
                return _from_the_start(*await self._pages.read(address, "asc", count, _WITH_TOKENS))
            return _from_the_start(*await self._pages.start_of(address, count))
        listing = await self.listing(address, _MOST_LISTED)
        if not listing.whole:
            raise UnreadableError(_TOO_FAR_BACK, NEEDS_HELIUS)
        read = await self.fetch(listing.successes[::-1][: max(1, count // 10)])
        return _from_the_start(read, len(read) == len(listing.successes))

    async def newest(self, address: str, count: int) -> TransactionRange:
        """Fewer under a rate. A sample that a failure cut short would pass for a quiet address,
        so that raises."""
        try:
            read, whole = await self._pages.read(address, "desc", count, {})
        except NotOfferedError:
            listing = await self.listing(address)
            budget = max(_FEWEST, self._budget())
            wanted = _signatures(self._affordable(listing.successes[:count], budget))
            read, cause = await read_in_time(self._transaction, wanted, inf, _MOST_AT_ONCE)
            if cause:
                raise UnreadableError.of(cause) from None
            whole = listing.whole and len(read) == len(listing.successes)
        return TransactionRange(read[::-1], None if whole else (0, _last_time(read)))

    async def both_ends(
        self, address: str, count: int, *, is_mint: bool = False
    ) -> TransactionRange:
        """Up to `count` from the first transaction forward, and as many from the head backward."""
        pages = self._pages
        try:
            first, whole = await (
                pages.start_of(address, count) if is_mint else pages.read(address, "asc", count, {})
            )
        except NotOfferedError:
            return await self._both_ends_by_signature(address, count)
        if whole or not first:
            return _from_the_start(first, whole)
        last: list[DecodedTransaction] = []
        with suppress(UnreadableError, TimeoutError):
            async with asyncio.timeout(STEP_SECONDS):
                last, whole = await pages.from_slot(address, first[-1].block, count, "desc")
        whole = whole or first[-1].transaction in {each.transaction for each in last}
        gap = (first[-1].time, max(first[-1].time, _last_time(last)))
        return TransactionRange(merge_in_order(first, last[::-1]), None if whole else gap)

    async def beyond(self, address: str, known: Collection[str], count: int) -> TransactionRange:
        """Its newest transactions but the known ones: a credit each, and seldom any."""
        listing = await self.listing(address)
        missing = [each for each in listing.successes if each.signature not in known]
        read = await self.fetch(self._affordable(missing[:count], self._budget()))
        whole = listing.whole and len(read) == len(missing)
        return TransactionRange(read[::-1], None if whole else (0, _last_time(read)))

    async def drops_old_blocks(self) -> bool:
        """Helius's history call reads an archive."""
        return not self._calls.node.offers(HISTORY) and await self._first_slot() > _ARCHIVE_START

    async def listing(self, address: str, most: int = SIGNATURES_PER_PAGE) -> SignatureList:
        page = await self._signatures(address)
        rows, stop = list(page), now() + STEP_SECONDS / 2
        if self._chain.pinned_asset(address):
            # No number of pages reaches its start.
            most = SIGNATURES_PER_PAGE
        while len(page) >= SIGNATURES_PER_PAGE and len(rows) < most and now() < stop:
            page = await self._signatures(address, page[-1].signature)
            rows += page
        return SignatureList(
            [row for row in rows if row.err is None], len(page) < SIGNATURES_PER_PAGE
        )

    async def fetch(self, listed: Sequence[SignatureInfo]) -> list[DecodedTransaction]:
        """Those before the first that fails or is late. If that is the very first, it raises."""
        if not (signatures := _signatures(listed)):
            return []
        end = now() + STEP_SECONDS
        first, (rest, _) = await asyncio.gather(
            self._transaction(signatures[0]),
            read_in_time(self._transaction, signatures[1:], end, _MOST_AT_ONCE),
        )
        return [first, *rest]

    async def _both_ends_by_signature(self, address: str, count: int) -> TransactionRange:
        listing = await self.listing(address, _MOST_LISTED)
        listed, budget = listing.successes, self._budget()
        if len(self._affordable(listed, budget)) < len(listed):
            # One is left for the launch or the dev, which may lie between the ends.
            budget = max(0, budget - 1)
        oldest_first = listed[::-1][: count * 4 // 3] if listing.whole else []
        # A young token is judged by its opening, which needs nearly all of a small budget.
        times = [each.block_time or 0 for each in (*listed[:1], *listed[-1:])] or [0]
        is_tight = budget < _SMALL_BUDGET and times[0] - times[-1] < _YOUNG_SECONDS
        forward = self._affordable(oldest_first, budget - 1 if is_tight else budget * 2 / 3)
        rest = listed[: min(2 * count, len(listed)) - len(forward)]
        backward = self._affordable(rest, budget - self._cost(forward))
        first, last = await asyncio.gather(self.fetch(forward), self.fetch(backward))
        if listing.whole and len(first) + len(last) == len(listed):
            return TransactionRange([*first, *last[::-1]])
        # Nothing happened between the last that was read and the next that is listed.
        start = max(first[-1].time, (listed[-len(first) - 1].block_time or 0) - 1) if first else 0
        return TransactionRange([*first, *last[::-1]], (start, max(start, _last_time(last))))

    async def _read_transaction(self, signature: str) -> DecodedTransaction:
        async with self._at_once:
            return await read_one(self._calls, signature, decode)

    def _budget(self) -> float:
        """How many transactions one step may ask for."""
        rate = self._calls.node.rate
        share = max(_FEWEST, int(rate * STEP_SECONDS / 2)) if rate else inf
        return min(share, self._calls.node.allowance("getTransaction", STEP_SECONDS))

    def _affordable(
        self, listed: Sequence[SignatureInfo], budget: float
    ) -> Sequence[SignatureInfo]:
        """The first ones. Those that were read before are free, so asking again gets further."""
        costs = accumulate(self._cost([each]) for each in listed)
        return listed[: sum(cost <= budget for cost in costs)]

    def _cost(self, listed: Sequence[SignatureInfo]) -> int:
        return sum(not self._transaction.cache_contains(each.signature) for each in listed)


def _signatures(listed: Sequence[SignatureInfo]) -> list[str]:
    return [each.signature for each in listed]


def _from_the_start(read: list[DecodedTransaction], whole: bool) -> TransactionRange:
    start = read[-1].time if read else 0
    return TransactionRange(read, None if whole else (start, max(start, int(time.time()))))


def _last_time(read: Sequence[DecodedTransaction]) -> int:
    """Where a read from the head backward stopped."""
    return read[-1].time if read else int(time.time())
