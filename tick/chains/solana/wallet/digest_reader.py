"""Reads an address's latest transactions for the stablecoin payments in them."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from tick.chains.solana.history.scanner import OPENING_TRANSACTIONS, TransactionScanner
from tick.chains.solana.rpc.history import (
    RECENT_ONLY,
    TOO_SLOW,
    TransactionCache,
    TransactionClient,
    parse_rows,
    read_latest,
)
from tick.chains.solana.rpc.node import NotOfferedError
from tick.chains.solana.wallet.x402 import Digest, digest_of
from tick.domain.unread import TIMED_OUT, Unread, UnreadableError
from tick.sources import deadline as clock
from tick.sources.base import Sources

# How many transactions from before the period to read. That covers a quiet wallet's whole life, and
# costs a busy one little.
_MAX_OLDER = 20
# Slots come no faster than this, so a count of them gives the least time that they span.
_SLOTS_A_SECOND = 5


@dataclass(frozen=True)
class Latest:
    digests: Sequence[Digest]
    """The transactions, newest first."""
    unread: Unread | None = None
    overflows: bool = False
    """True if the period has more transactions than were asked for."""


class DigestReader:
    def __init__(self, sources: Sources) -> None:
        self._client, self._scanner = (
            sources.client(TransactionClient),
            sources.client(TransactionScanner),
        )
        self._cache = TransactionCache(sources, digest_of)

    async def why_short(self, slot: int, seconds: int) -> Unread | None:
        """Return a reason if a node at this slot may have dropped history of the last `seconds`."""
        if not await self._scanner.drops_old_blocks():
            return None
        kept = slot - await self._client.first_slot()
        return RECENT_ONLY if kept < seconds * _SLOTS_A_SECOND else None

    async def since(self, address: str, time: int, most: int, end: float, *, older: bool) -> Latest:
        """Read the transactions since `time`. With `older`, add a few from before it.

        A failed read is reported in the result, and never raised.
        """
        extra = _MAX_OLDER if older else 0
        try:
            return await self._by_history_call(address, time, most, end, extra)
        except NotOfferedError:
            return await self._by_signatures(address, time, most, end, extra)

    async def first(self, address: str, end: float) -> Latest:
        """Read the address's first few transactions, as far back as the node's listing reaches."""
        try:
            async with asyncio.timeout(end - clock.now()):
                return Latest((await self._first(address))[::-1])
        except TimeoutError:
            return Latest([], TIMED_OUT)
        except UnreadableError as error:
            return Latest([], error.unread)

    async def _first(self, address: str) -> list[Digest]:
        with suppress(NotOfferedError):
            page = await self._client.page(address, "asc", OPENING_TRANSACTIONS, None, {})
            return parse_rows(page.data, digest_of)
        listed = (await self._scanner.listing(address)).successes[::-1][:OPENING_TRANSACTIONS]
        return await asyncio.gather(*(self._cache.get(row.signature) for row in listed))

    async def _by_history_call(
        self, address: str, time: int, most: int, end: float, extra: int
    ) -> Latest:
        filters = {} if extra else {"blockTime": {"gte": time}}
        read, cause = await read_latest(
            self._client, address, filters, digest_of, most, end, lambda last: last.time < time
        )
        return Latest(read, cause, overflows=cause is not None and len(read) >= most)

    async def _by_signatures(
        self, address: str, time: int, most: int, end: float, extra: int
    ) -> Latest:
        try:
            async with asyncio.timeout(end - clock.now()):
                rows, _ = await self._client.list_signatures(
                    address, most + 1, until=lambda page: not page[-1].is_since(time)
                )
        except TimeoutError:
            return Latest([], TIMED_OUT)
        except UnreadableError as error:
            return Latest([], error.unread)
        recent = [row for row in rows if row.is_since(time)]
        wanted = [row.signature for row in recent if row.err is None]
        before = [row.signature for row in rows[len(recent) :] if row.err is None][:extra]
        read, cause = await self._cache.get_many((wanted + before)[:most], end)
        if len(recent) > most:
            return Latest(read, TOO_SLOW, overflows=bool(read))
        if len(read) < len(wanted):
            return Latest(read, TOO_SLOW if cause == TIMED_OUT else cause)
        return Latest(read)
