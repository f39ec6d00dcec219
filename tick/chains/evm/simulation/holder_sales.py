"""Simulates sales as a token's real holders, since a honeypot may block each buyer afterwards.

The holders are recent buyers with no visible tie to the dev, found by a quick read of the logs.
"""

import asyncio
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from itertools import groupby
from statistics import median_high

from tick.chains.evm.history.client import history_client
from tick.chains.evm.history.transfer_logs import (
    TransferLog,
    decode_transfers,
    net_amounts,
    transfer_query,
)
from tick.chains.evm.history.transfer_scan import logs_unless_busy, scanned_so_far
from tick.chains.evm.identify import is_burn, is_wallet_code
from tick.chains.evm.pool_addresses import pooled_holders
from tick.chains.evm.rpc.abi import Function
from tick.chains.evm.rpc.logs.query import TOO_BUSY, LogBudget
from tick.chains.evm.rpc.logs.reader import log_reader
from tick.chains.evm.simulation import trade
from tick.chains.evm.simulation.backend import SimulationBackend
from tick.chains.evm.simulation.trade import SellResult, WalletPosition
from tick.chains.evm.token_context import TokenContext, read_balances
from tick.chains.evm.venues.venue import Pool
from tick.chains.shared_reads import once
from tick.chains.traders import Traders, even_sample, independent_traders
from tick.domain.figure import Source
from tick.domain.history import History, Trade, Transfer
from tick.domain.holders import HolderKind
from tick.domain.sale import HoldersTried, RecentSales
from tick.domain.unread import TIMED_OUT, Unread, UnreadableError

_OWNER = Function("owner()", "address")
# The latest blocks are read separately, so that a token too busy for a long scan still shows
# buyers.
_LATEST_BLOCKS = 500
_BUDGET = LogBudget(requests=6, seconds=1.5, logs=1_000)
_MOST_LOGS = 3_000
_MOST_BUYERS = 16
_MOST_SELLERS = 8
# A holder with less than this fraction of the test's tokens may fail through rounding alone.
_DUST_DIVISOR = 1_000
# No honest rebase takes nine tenths of a recent buyer's balance.
_VANISHED_DIVISOR = 10
# A holder who pays this many percentage points more tax than the test wallet counts as blocked.
_EXTRA_TAX_PERCENT = 50


@dataclass(frozen=True)
class Buyer:
    address: str
    balance: int
    expected: int
    """The least that its logged transfers should have left it with."""


@dataclass(frozen=True)
class HolderSample:
    buyers: Sequence[Buyer]
    """Plain wallets, spread evenly over the period that was read."""
    sales: RecentSales | Unread


@dataclass(frozen=True)
class HolderSales:
    results: dict[str, SellResult]
    emptied: Sequence[str]
    """Buyers whose tokens have vanished from their wallets."""

    def tried(self, source: Source, usual: SellResult | None) -> HoldersTried:
        blocked = [holder for holder, sold in self.results.items() if _blocked(sold, usual)]
        failed = [*self.emptied, *blocked]
        return HoldersTried(
            source,
            tried=len(self.results) + len(self.emptied),
            failed=len(failed),
            emptied=len(self.emptied),
            example=next(iter(failed), None),
        )

    @property
    def tax(self) -> Decimal | None:
        """The median holder's tax. With fewer than three sales it is the lowest, since a higher one
        may be a penalty for bots."""
        rates = [sold.tax for sold in self.results.values() if sold.tax is not None]
        return median_high(rates) if len(rates) > 2 else min(rates, default=None)


async def prefetch_holder_sample(context: TokenContext) -> None:
    """Start the reads that `sample_holders` needs. It will meet and report any failure itself."""
    reads = (latest_transfers(context), _owner(context), pooled_holders(context))
    await asyncio.gather(*reads, return_exceptions=True)


async def sample_holders(context: TokenContext, *, wait_for_scan: bool = False) -> HolderSample:
    """Pick real holders to test with. `wait_for_scan` waits for a slow scan of transfers to end."""
    pools = {
        each for each, kind in (await pooled_holders(context)).items() if kind is HolderKind.POOL
    }
    snapshot = await context.snapshot()
    transfers, outage = await (
        _latest_transfers(context, None) if wait_for_scan else latest_transfers(context)
    )
    # The deployer is left out, because finding it takes more round trips than the sale can wait.
    dev = [context.address, *filter(None, [await _owner(context)])]

    def traders_in(transfers: Sequence[TransferLog]) -> Traders:
        by_transaction = groupby(transfers, lambda transfer: transfer.transaction)
        events = [event for _, its in by_transaction for event in _events(list(its), pools)]
        history = History(snapshot.source, events)
        return independent_traders(history, dev, snapshot.head.block.timestamp)

    async def recent_sales() -> RecentSales | Unread:
        is_timed = all(transfer.time for transfer in transfers)
        return (traders if is_timed else traders_in(await _with_times(context, transfers))).sales

    traders, expected = traders_in(transfers), net_amounts(transfers)
    holding = [
        buyer for buyer in reversed(traders.buyers) if expected[buyer] > 0 and not is_burn(buyer)
    ]
    sample = even_sample(holding, _MOST_BUYERS)
    balances, codes, sales = await asyncio.gather(
        read_balances(context, sample),
        asyncio.gather(*map(snapshot.code_start, sample)),
        recent_sales(),
    )
    wallets = [buyer for buyer, code in zip(sample, codes, strict=True) if is_wallet_code(code)]
    if outage and not wallets:
        raise UnreadableError.of(outage)
    return HolderSample([Buyer(each, balances[each], expected[each]) for each in wallets], sales)


async def sell_as_holders(
    backend: SimulationBackend,
    pool: Pool,
    buyers: Sequence[Buyer],
    tokens: int,
    seconds: int = trade.HOLD_SECONDS,
) -> HolderSales:
    """Sell as each holder. Each sells less than `tokens` and than the pool can pay for, so that a
    size limit or an unfunded pool is not mistaken for a block."""
    tokens = min(tokens * 3 // 4, int(pool.backing / pool.price / 2))
    sample = sellers_among(buyers, tokens) if tokens else ()
    holders = [buyer for buyer in sample if not _emptied(buyer)]
    positions = (
        WalletPosition(backend, pool, each.address, min(each.balance, tokens)) for each in holders
    )
    results = await asyncio.gather(*(trade.sell(position, seconds) for position in positions))
    return HolderSales(
        {holder.address: sold for holder, sold in zip(holders, results, strict=True)},
        [buyer.address for buyer in sample if _emptied(buyer)],
    )


def sellers_among(buyers: Sequence[Buyer], tokens: int) -> Sequence[Buyer]:
    """Return a sample of the buyers who hold more than dust."""
    return even_sample(
        [each for each in buyers if _size(each) * _DUST_DIVISOR >= tokens], _MOST_SELLERS
    )


@once
async def latest_transfers(context: TokenContext) -> tuple[Sequence[TransferLog], Unread | None]:
    """Return an unbroken run of transfers up to the head, and why earlier ones were not read. No
    reason is given if there were simply too many."""
    return await _latest_transfers(context, _BUDGET.seconds)


async def _latest_transfers(
    context: TokenContext, wait_seconds: float | None
) -> tuple[Sequence[TransferLog], Unread | None]:
    snapshot = await context.snapshot()
    blocks, reader = range(snapshot.block + 1), log_reader(context.sources, context.chain)
    (scanned, cause), latest = await asyncio.gather(
        _scanned(context, wait_seconds),
        reader.read(transfer_query(context.address), blocks[-_LATEST_BLOCKS:], _BUDGET),
    )
    start = max((gap.stop for gap in latest.unread), default=0)
    newest = [log for log in latest.logs[-_MOST_LOGS:] if log.block >= start]
    transfers = max(scanned, await asyncio.to_thread(decode_transfers, newest), key=len)
    if cause and not transfers:
        raise UnreadableError.of(cause)
    return transfers, None if cause == TOO_BUSY else cause


async def _scanned(
    context: TokenContext, wait_seconds: float | None
) -> tuple[Sequence[TransferLog], Unread | None]:
    """Return transfers from the token's shared scan, waiting at most `wait_seconds` for it."""
    cause = TOO_BUSY
    try:
        async with asyncio.timeout(wait_seconds):
            scan = await logs_unless_busy(context)
    except TimeoutError:
        scan, cause = None, TIMED_OUT
    if scan is None:
        return await asyncio.to_thread(
            decode_transfers, (await scanned_so_far(context))[-_MOST_LOGS:]
        ), cause
    start = max((gap.stop for gap in scan.unread), default=0)
    return [
        transfer for transfer in scan.transfers[-_MOST_LOGS:] if transfer.block >= start
    ], scan.cause


@once
async def _owner(context: TokenContext) -> str | None:
    owner: str | None = await (await context.snapshot()).view(context.address, _OWNER)
    return owner


async def _with_times(context: TokenContext, transfers: Sequence[TransferLog]) -> list[TransferLog]:
    """Estimate the times of logs that have none, by interpolating from the first one to the
    head."""
    head, first = (await context.snapshot()).head.block, transfers[0].block
    seconds = head.timestamp - await history_client(context.sources, context.chain).time(first)
    pace = Fraction(seconds, max(1, head.number - first))
    return [
        m._replace(time=head.timestamp - int((head.number - m.block) * pace)) for m in transfers
    ]


def _events(transaction: Sequence[TransferLog], pools: Collection[str]) -> list[Trade | Transfer]:
    """Decode a transaction into trades and transfers. Net balance changes are used, so that a
    router that only passes tokens on is not taken for the trader."""
    first, change = transaction[0], net_amounts(transaction)
    stamp = (first.transaction, first.block, first.time or 0)
    pooled = Counter({pool: change.pop(pool) for pool in change.keys() & pools})
    pool, gains, losses = next(iter(pooled), ""), +change, -change
    if pooled.total() < 0:
        bought = gains.most_common(1)
        return [Trade(*stamp, buyer, pool, True, got, None, None) for buyer, got in bought]
    sold = losses.items() if pooled.total() else ()
    return [
        *(Trade(*stamp, seller, pool, False, paid, None, None) for seller, paid in sold),
        *(Transfer(*stamp, first.token, first.sender, to, got) for to, got in gains.items()),
    ]


def _emptied(buyer: Buyer) -> bool:
    return buyer.balance * _VANISHED_DIVISOR < buyer.expected


def _size(buyer: Buyer) -> int:
    return max(buyer.balance, buyer.expected)


def _blocked(sold: SellResult, usual: SellResult | None) -> bool:
    if not sold.tokens_sold or usual is None:
        return not sold.tokens_sold
    dust_only = sold.sold_share * 10 < usual.sold_share
    return dust_only or (sold.tax or 0) - (usual.tax or 0) >= _EXTRA_TAX_PERCENT
