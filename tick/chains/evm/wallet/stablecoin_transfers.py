"""Reads stablecoin payments and transfers on an EVM chain from a plain node's logs."""

import asyncio
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Self

from tick.chains.evm.history.client import HistoryClient, first_block
from tick.chains.evm.history.exchanges import exchange_of
from tick.chains.evm.history.transfer_logs import (
    TransferLog,
    decode_transfers,
    trace_paths,
    transfer_query,
)
from tick.chains.evm.identify import claimed_assets, is_wallet_code
from tick.chains.evm.rpc import erc20
from tick.chains.evm.rpc.calls import ZERO_ADDRESS
from tick.chains.evm.rpc.logs.query import TOO_BUSY, LogBudget, LogQuery, LogScan
from tick.chains.evm.snapshot import Snapshot
from tick.chains.evm.venues.venue import venues_of
from tick.chains.evm.wallet.x402 import TOO_MANY_PAYMENTS, payments_among
from tick.domain.activity import TOO_ACTIVE
from tick.domain.amounts import whole_units
from tick.domain.unread import Unread, UnreadableError
from tick.domain.x402 import (
    TRACE_SECONDS,
    WINDOW_SECONDS,
    SellerPayments,
    StablecoinTransfer,
    TransferHistory,
)
from tick.sources import deadline as clock
from tick.sources.deadline import read_in_time
from tick.sources.jsonrpc import NODE

MOST_PAYMENTS = 20_000
_MOST_TRANSFERS, _SAMPLE = 20_000, 2_000
# A month of Robinhood Chain takes 260 calls for a list of wallets, or three for each.
_REQUESTS, _CALLS = 128, 320
_PROBES = 12
_MOST_LOOKUPS, _AT_ONCE = 500, 100
# The start of the traced period is sought at these multiples of a day's blocks.
_DAYS_BACK = (31, 36, 45, 60, 120)


@dataclass(frozen=True)
class EvmPaymentsReader:
    past: HistoryClient
    snapshot: Snapshot
    window: range
    """The blocks of the last day."""
    traced_from: int
    """A block at or before the start of the traced period."""
    decimals: Mapping[str, int]
    pools: set[str] = field(default_factory=set)
    """The pools met so far. They count as exchanges, since anyone can trade there."""

    @classmethod
    async def open(cls, past: HistoryClient) -> Self:
        snapshot = Snapshot(past.chain, past.state, await past.state.head())
        head, now, coins = snapshot.block, snapshot.head.block.timestamp, past.chain.stablecoins

        async def is_recent(block: int) -> bool:
            return await past.records.time(block) > now - WINDOW_SECONDS

        start, places = await asyncio.gather(
            first_block(is_recent, head, _PROBES),
            asyncio.gather(*(snapshot.view(coin, erc20.DECIMALS) for coin in coins)),
        )
        if start is None:
            raise UnreadableError(f"{NODE} did not give the last day's blocks")
        if None in places:
            raise UnreadableError(
                "a configured stablecoin does not answer as a token",
                "The operator should correct the chain's stablecoins.",
            )
        window = range(start, head + 1)
        older = [block for days in _DAYS_BACK if (block := head - days * len(window)) > 0]
        times, _ = await read_in_time(past.records.time, older, float("inf"), _AT_ONCE)
        before = (b for b, time in zip(older, times, strict=False) if time <= now - TRACE_SECONDS)
        return cls(past, snapshot, window, next(before, 0), dict(zip(coins, places, strict=True)))

    def is_exchange(self, address: str) -> bool:
        return address in self.pools or exchange_of(address) is not None

    async def sales(self, seller: str, end: float) -> SellerPayments:
        budget = LogBudget(_REQUESTS, (end - clock.now()) / 2, MOST_PAYMENTS, _CALLS)
        query = transfer_query(self.decimals, recipients=[seller])
        scan = await self.past.logs.read(query, self.window, budget)
        moves = await asyncio.to_thread(decode_transfers, scan.logs[-MOST_PAYMENTS:])
        payments, unclassified = await payments_among(self.past, moves, end)
        is_cut = scan.cause == TOO_BUSY or len(scan.logs) > MOST_PAYMENTS
        unread = TOO_MANY_PAYMENTS if is_cut else scan.cause or unclassified
        in_dollars = await asyncio.to_thread(self._as_stablecoin_transfers, payments)
        return SellerPayments(self.snapshot.source, in_dollars, unread)

    async def payouts(self, wallet: str, end: float) -> TransferHistory:
        """Return what the wallet sent. If a contract passed a transfer on in the same transaction,
        it counts as sent to whoever ended up with it, even when the contract is a public one."""
        moves, unread = await self._scan_sent(
            [wallet], _MOST_TRANSFERS, (clock.now() + 2 * end) / 3
        )
        payees = list(dict.fromkeys(m.recipient for m in sorted(moves, key=lambda m: -m.amount)))
        codes, no_code = await read_in_time(
            self.snapshot.code_start, payees[:_MOST_LOOKUPS], end, _AT_ONCE
        )
        contracts = {p for p, code in zip(payees, codes, strict=False) if not is_wallet_code(code)}
        via = list(dict.fromkeys(m.transaction for m in moves[::-1] if m.recipient in contracts))
        receipts, no_receipt = await read_in_time(
            self.past.records.receipt, via[:_MOST_LOOKUPS], end, _AT_ONCE
        )
        followed = set(via[: len(receipts)])
        kept = [m for m in moves if m.transaction not in followed or m.recipient == wallet]
        for receipt in receipts:
            kept += self._final_recipients(wallet, decode_transfers(receipt.logs))
        ends = dict.fromkeys(m.recipient for m in kept if m.transaction in followed)
        await read_in_time(self._is_pool, list(ends)[:_AT_ONCE], end, _AT_ONCE)
        too_many = TOO_ACTIVE if len(followed) < len(via) else None
        return TransferHistory(
            self._as_stablecoin_transfers(kept), unread or no_code or no_receipt or too_many
        )

    async def outflows(
        self, quiet: Sequence[str], busy: Sequence[str], end: float
    ) -> dict[str, TransferHistory]:
        """Scan the quiet wallets together, and each busy one alone so that it crowds out no
        other."""
        groups = [list(quiet)] if quiet else []
        reads = [(group, _MOST_TRANSFERS) for group in groups] + [([w], _SAMPLE) for w in busy]
        scans = await asyncio.gather(*(self._scan_sent(group, most, end) for group, most in reads))
        found = {}
        for (group, _), (moves, unread) in zip(reads, scans, strict=True):
            for wallet, sent in _by_wallet(group, moves, lambda move: move.sender).items():
                is_sample = unread == TOO_ACTIVE and 2 * len(sent) >= _SAMPLE
                found[wallet] = TransferHistory(
                    self._as_stablecoin_transfers(sent), unread, is_sample
                )
        return found

    async def inflows(
        self, wallets: Sequence[str], coins: Collection[str], end: float
    ) -> dict[str, TransferHistory]:
        """Scan all the wallets together. If busy ones fill the scan, repeat it without them."""
        moves, unread = await self._scan(
            transfer_query(coins, recipients=wallets), _MOST_TRANSFERS, end
        )
        own = _by_wallet(wallets, moves, lambda move: move.recipient)
        is_cut = unread == TOO_ACTIVE
        found = {
            w: TransferHistory(self._as_stablecoin_transfers(got), unread, is_cut)
            for w, got in own.items()
        }
        quiet = [wallet for wallet in wallets if len(own[wallet]) < _SAMPLE]
        if is_cut and 0 < len(quiet) < len(wallets):
            found |= await self.inflows(quiet, coins, end)
        return found

    async def origin(self, transfer: StablecoinTransfer) -> str | None:
        sender = transfer.sender
        if sender != ZERO_ADDRESS and await self.snapshot.code_start(sender):
            receipt = await self.past.records.receipt(transfer.transaction)
            moves = decode_transfers(log for log in receipt.logs if log.address == transfer.coin)
            routes = trace_paths(moves, {transfer.recipient, ZERO_ADDRESS})
            parts = [
                (each.amount, each.origin)
                for each in routes
                if each.last_log == transfer.position[1]
            ]
            _, sender = max(parts, default=(0, sender))
            if await self._is_pool(sender):
                return None
        return None if sender == ZERO_ADDRESS else sender

    async def _is_pool(self, address: str) -> bool:
        """Return whether a known venue confirms the pool. Any contract can log a swap."""
        snapshot = self.snapshot
        if is_wallet_code(await snapshot.code_start(address)):
            return False
        if assets := await claimed_assets(snapshot.node, address, snapshot.block):
            venues = venues_of(snapshot.chain)
            if any(await asyncio.gather(*(v.has_pool(snapshot, address, assets) for v in venues))):
                self.pools.add(address)
        return address in self.pools

    async def _scan_sent(
        self, wallets: Sequence[str], most: int, end: float
    ) -> tuple[list[TransferLog], Unread | None]:
        return await self._scan(transfer_query(self.decimals, senders=wallets), most, end)

    async def _scan(
        self, query: LogQuery, most: int, end: float
    ) -> tuple[list[TransferLog], Unread | None]:
        """Return the latest transfers, and why they do not cover the traced period if they do
        not."""

        def covers(scan: LogScan) -> bool:
            return not scan.unread or scan.unread[-1].stop <= self.traced_from

        # If the node has no limit on a range of blocks, older transfers cost no further call.
        first = self.traced_from if self.past.logs.span(query) else 0
        scan = await self.past.logs.read(
            query,
            range(first, self.window.stop),
            LogBudget(_REQUESTS, end - clock.now(), most, _CALLS),
            enough=lambda scan: covers(scan) or len(scan.logs) > most,
        )
        moves = decode_transfers(scan.logs[-most:])
        if len(scan.logs) > most and scan.logs[-most - 1].block >= self.traced_from:
            return moves, TOO_ACTIVE
        if covers(scan):
            return moves, None
        return moves, TOO_ACTIVE if scan.cause in (None, TOO_BUSY) else scan.cause

    def _final_recipients(self, wallet: str, moves: Sequence[TransferLog]) -> Iterable[TransferLog]:
        """Yield a transfer from the wallet to each address where its coins ended up."""
        for coin in self.decimals:
            own = [move for move in moves if move.token == coin]
            for route in trace_paths(own, {wallet, ZERO_ADDRESS}):
                if route.origin == wallet != route.recipient:
                    yield own[0]._replace(
                        log_index=route.first_log,
                        sender=wallet,
                        recipient=route.recipient,
                        amount=route.amount,
                    )

    def _as_stablecoin_transfers(self, moves: Iterable[TransferLog]) -> list[StablecoinTransfer]:
        return [
            StablecoinTransfer(
                move.transaction,
                (move.block, move.log_index),
                move.sender,
                move.recipient,
                whole_units(move.amount, self.decimals[move.token]),
                move.block in self.window,
                move.token,
            )
            for move in moves
            if move.recipient != ZERO_ADDRESS and move.token in self.decimals
        ]


def _by_wallet(
    wallets: Iterable[str], moves: Iterable[TransferLog], party: Callable[[TransferLog], str]
) -> dict[str, list[TransferLog]]:
    own: dict[str, list[TransferLog]] = {wallet: [] for wallet in wallets}
    for move in moves:
        own.get(party(move), []).append(move)
    return own
