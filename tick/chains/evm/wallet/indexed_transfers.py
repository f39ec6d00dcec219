"""Reads a wallet's transfers from Blockscout's index."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import TypeVar

from tick.chains.evm.rpc.blockscout import (
    UNKNOWN_STATUS,
    Blockscout,
    Cursor,
    IndexedTransaction,
    InternalTransfer,
    Page,
    TokenTransfer,
)
from tick.chains.evm.wallet.wallet_transactions import (
    BlockGap,
    FoundTransfers,
    TransferEntry,
    transfer_of,
)
from tick.domain.activity import TOO_ACTIVE, TransferKind
from tick.domain.quote import NATIVE
from tick.domain.unread import TIMED_OUT, UnreadableError
from tick.sources.deadline import now

R = TypeVar("R", IndexedTransaction, InternalTransfer, TokenTransfer)
MAX_PAGES = 20


class IndexedTransfers:
    def __init__(self, index: Blockscout, wallet: str, blocks: range, end: float) -> None:
        self._index, self._wallet, self._blocks, self._end = index, wallet, blocks, end

    async def tokens(self) -> FoundTransfers:
        rows, gaps = await self._rows(
            lambda after: self._index.token_transfers(self._wallet, after=after),
            TransferKind.TOKENS,
        )
        entries = (self._entry(row, row.transaction_hash, 0, row.token) for row in rows[::-1])
        return FoundTransfers(list(filter(None, entries)), gaps)

    async def coin(self, has_code: bool) -> FoundTransfers:
        """Read the coin's transfers. Only a wallet with code can pay by an internal transfer."""
        (outer, outer_gaps), (inner, inner_gaps) = await asyncio.gather(
            self._rows(
                lambda after: self._index.transactions(self._wallet, after=after), TransferKind.COIN
            ),
            self._rows(
                lambda after: self._index.internal_transfers(self._wallet, after=after),
                TransferKind.COIN if has_code else TransferKind.COIN_IN,
            ),
        )
        entries = [
            self._entry(row, row.hash, row.position or 0, NATIVE)
            for row in outer
            if row.status == "ok"
        ]
        outer_gaps += [
            BlockGap(TransferKind.COIN, row.block_number or 0, UNKNOWN_STATUS)
            for row in outer
            if row.may_have_paid
        ][:1]
        # Some instances list a transaction's own call among the internal ones.
        calls = {(row.hash, row.sender.hash, row.to and row.to.hash, row.value) for row in outer}
        entries += (
            self._entry(row, row.transaction_hash, row.transaction_index, NATIVE)
            for row in inner
            if row.success
            and (row.transaction_hash, row.sender.hash, row.to and row.to.hash, row.value)
            not in calls
            and row.value
        )
        # A call without coin is no transfer, unless it is incoming: poisoners send those to be
        # listed.
        kept = [
            each for each in entries if each and (each.transfer.amount or each.transfer.is_inflow)
        ]
        senders = {row.hash: row.sender.hash for row in outer}
        return FoundTransfers(kept[::-1], [*outer_gaps, *inner_gaps], senders)

    def _entry(self, row: R, transaction: str, position: int, asset: str) -> TransferEntry | None:
        if not row.to or row.value is None or row.block_number is None:
            return None
        transfer = transfer_of(self._wallet, asset, row.sender.hash, row.to.hash, row.value)
        return (
            TransferEntry(row.block_number, position, transaction, row.time, transfer)
            if transfer
            else None
        )

    async def _rows(
        self, fetch: Callable[[Cursor | None], Awaitable[Page[R]]], kind: TransferKind
    ) -> tuple[list[R], list[BlockGap]]:
        """Return the rows in the range, newest first, and a gap if paging stopped early."""
        rows: list[R] = []
        after, reached, cause = None, self._blocks[-1], TOO_ACTIVE
        try:
            async with asyncio.timeout(self._end - now()):
                for _ in range(MAX_PAGES):
                    page = await fetch(after)
                    for row in page.items:
                        if (block := row.block_number) is not None:
                            reached = min(reached, block)
                            rows += [row] if block in self._blocks else []
                    if reached < self._blocks.start or not (after := page.next_page_params):
                        return rows, []
        except TimeoutError:
            cause = TOO_ACTIVE if rows else TIMED_OUT
        except UnreadableError as error:
            cause = error.unread
        return rows, [BlockGap(kind, reached, cause)]
