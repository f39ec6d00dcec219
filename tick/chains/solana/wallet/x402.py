"""Reads an address's transactions as digests: their token transfers, with x402 payments marked."""

import asyncio
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

from tick.chains.solana.addresses import TOKEN_PROGRAMS
from tick.chains.solana.history.scanner import OPENING_TRANSACTIONS, TransactionScanner
from tick.chains.solana.history.transaction import ParsedTransaction
from tick.chains.solana.history.transfers import TokenMove, token_moves
from tick.chains.solana.rpc.history import (
    RECENT_ONLY,
    TOO_SLOW,
    TransactionCache,
    TransactionClient,
    parse_rows,
    read_latest,
)
from tick.chains.solana.rpc.node import NotOfferedError
from tick.chains.solana.rpc.transaction import RawTransaction
from tick.domain.unread import TIMED_OUT, Unread, UnreadableError
from tick.sources import deadline as clock
from tick.sources.base import Sources

_TRANSFER_CHECKED = b"\x0c"
_APPROVALS = (b"\x04", b"\x0d")
# How many transactions from before the period to read. That covers a quiet wallet's whole life, and
# costs a busy one little.
_MAX_OLDER = 20
# Slots come no faster than this, so a count of them gives the least time that they span.
_SLOTS_A_SECOND = 5


class DigestTransfer(NamedTuple):
    mint: str
    sender: str
    recipient: str
    amount: int
    is_payment: bool


@dataclass(frozen=True, slots=True)
class Digest:
    """The little that the seller screen keeps of a transaction, so that thousands can be cached."""

    signature: str
    place: tuple[int, int]
    """The slot, and the transaction's index in it."""
    time: int
    moves: tuple[DigestTransfer, ...]
    delegated: tuple[str, ...]
    """The token accounts on which the transaction approved a delegate."""


def digest_of(raw: RawTransaction) -> Digest:
    transaction = ParsedTransaction(raw)
    signature, slot, time = transaction.stamp
    # In an x402 payment the facilitator signs first and pays the fee. The buyer signs the transfer.
    buyers = transaction.signers[1:]
    moves = tuple(
        DigestTransfer(
            m.mint, m.sender, m.recipient, m.received, m.sender in buyers and _is_top_level(m)
        )
        for m in (*token_moves(transaction), *_to_oneself(transaction))
        if m.sender and m.recipient and m.received
    )
    delegated = tuple(
        call.accounts[0]
        for call in transaction.calls
        if call.program in TOKEN_PROGRAMS and call.data[:1] in _APPROVALS and call.accounts
    )
    return Digest(signature, (slot, raw.transaction_index or 0), time, moves, delegated)


def _is_top_level(move: TokenMove) -> bool:
    return move.call is not None and move.call.parent is None


def _to_oneself(transaction: ParsedTransaction) -> Iterator[TokenMove]:
    """Yield transfers between one owner's accounts. They change no owner's balance, but a seller
    who tests its own service makes them."""
    for call in transaction.instructions:
        if call.program in TOKEN_PROGRAMS and call.data[:1] == _TRANSFER_CHECKED:
            source, target = (transaction.holdings.get(call.account(at) or "") for at in (0, 2))
            if source and target and source.owner == target.owner:
                amount = call.number(1)
                yield TokenMove(source.mint, source.owner, source.owner, amount, amount, call)


@dataclass(frozen=True)
class RecentDigests:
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

    async def since(
        self, address: str, time: int, most: int, end: float, *, older: bool
    ) -> RecentDigests:
        """Read the transactions since `time`. With `older`, add a few from before it.

        A failed read is reported in the result, and never raised.
        """
        extra = _MAX_OLDER if older else 0
        try:
            return await self._by_history_call(address, time, most, end, extra)
        except NotOfferedError:
            return await self._by_signatures(address, time, most, end, extra)

    async def first(self, address: str, end: float) -> RecentDigests:
        """Read the address's first few transactions, as far back as the node's listing reaches."""
        try:
            async with asyncio.timeout(end - clock.now()):
                return RecentDigests((await self._first(address))[::-1])
        except TimeoutError:
            return RecentDigests([], TIMED_OUT)
        except UnreadableError as error:
            return RecentDigests([], error.unread)

    async def _first(self, address: str) -> list[Digest]:
        with suppress(NotOfferedError):
            page = await self._client.page(address, "asc", OPENING_TRANSACTIONS, None, {})
            return parse_rows(page.data, digest_of)
        listed = (await self._scanner.listing(address)).successes[::-1][:OPENING_TRANSACTIONS]
        return await asyncio.gather(*(self._cache.get(row.signature) for row in listed))

    async def _by_history_call(
        self, address: str, time: int, most: int, end: float, extra: int
    ) -> RecentDigests:
        filters = {} if extra else {"blockTime": {"gte": time}}
        read, cause = await read_latest(
            self._client, address, filters, digest_of, most, end, lambda last: last.time < time
        )
        return RecentDigests(read, cause, overflows=cause is not None and len(read) >= most)

    async def _by_signatures(
        self, address: str, time: int, most: int, end: float, extra: int
    ) -> RecentDigests:
        try:
            async with asyncio.timeout(end - clock.now()):
                rows, _ = await self._client.list_signatures(
                    address, most + 1, until=lambda page: not page[-1].is_since(time)
                )
        except TimeoutError:
            return RecentDigests([], TIMED_OUT)
        except UnreadableError as error:
            return RecentDigests([], error.unread)
        recent = [row for row in rows if row.is_since(time)]
        wanted = [row.signature for row in recent if row.err is None]
        before = [row.signature for row in rows[len(recent) :] if row.err is None][:extra]
        read, cause = await self._cache.get_many((wanted + before)[:most], end)
        if len(recent) > most:
            return RecentDigests(read, TOO_SLOW, overflows=bool(read))
        if len(read) < len(wanted):
            return RecentDigests(read, TOO_SLOW if cause == TIMED_OUT else cause)
        return RecentDigests(read)
