"""Sales as the token's real holders, since a trap may bar each buyer only afterwards."""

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
# Read apart from the rest, so that a token too busy for a long range still shows some buyers.
_LATEST_BLOCKS = 500
_BUDGET = LogBudget(requests=6, seconds=1.5, logs=1_000)
_MOST_LOGS = 3_000
_LOOKED_UP = 16
_SAMPLE = 8
# A holder with less than this part of the trial's tokens may fail for rounding alone.
_DUST_DIVISOR = 1_000
# No honest rebase takes nine tenths of a recent buyer's balance.
_VANISHED = 10
# Percentage points, beyond the usual test's, that a holder fails to sell or pays in tax.
_MUCH_WORSE = 50


@dataclass(frozen=True)
class Buyer:
    address: str
    balance: int
    due: int
    """What its logged transfers leave it with, at least."""


@dataclass(frozen=True)
class HolderSample:
    buyers: Sequence[Buyer]
    """Plain wallets, spread over the time that was read."""
    sales: RecentSales | Unread


@dataclass(frozen=True)
class HolderSales:
    exits: dict[str, SellResult]
    emptied: Sequence[str]

    def tried(self, source: Source, usual: SellResult | None) -> HoldersTried:
        blocked = [holder for holder, sold in self.exits.items() if _blocked(sold, usual)]
        failed = [*self.emptied, *blocked]
        return HoldersTried(
            source,
            tried=len(self.exits) + len(self.emptied),
            failed=len(failed),
            emptied=len(self.emptied),
            example=next(iter(failed), None),
        )

    @property
    def tax(self) -> Decimal | None:
        """Of the typical holder, and of none where too few sold to tell a bot's from the rest."""
        rates = [sold.tax for sold in self.exits.values() if sold.tax is not None]
        return median_high(rates) if len(rates) > 2 else min(rates, default=None)


async def prefetch_holder_sample(context: TokenContext) -> None:
    """A failure here is met again, and told, by `sample_holders`."""
    reads = (latest_moves(context), _owner(context), pooled_holders(context))
    await asyncio.gather(*reads, return_exceptions=True)


async def sample_holders(context: TokenContext, *, patiently: bool = False) -> HolderSample:
    """`patiently` waits for the end of a slow scan of the token's transfers."""
    pools = {
        each for each, kind in (await pooled_holders(context)).items() if kind is HolderKind.POOL
    }
    snapshot = await context.snapshot()
    moves, outage = await (_latest_moves(context, None) if patiently else latest_moves(context))
    # The deployer is not waited for: it takes more round trips to find than the sale may.
    dev = [context.address, *filter(None, [await _owner(context)])]

    def traders_in(moves: Sequence[TransferLog]) -> Traders:
        by_transaction = groupby(moves, lambda move: move.transaction)
        events = [event for _, its in by_transaction for event in _events(list(its), pools)]
        history = History(snapshot.source, events)
        return independent_traders(history, dev, snapshot.head.block.timestamp)

    async def recent_sales() -> RecentSales | Unread:
        is_timed = all(move.time for move in moves)
        return (traders if is_timed else traders_in(await _timed(context, moves))).sales

    traders, due = traders_in(moves), net_amounts(moves)
    holding = [buyer for buyer in reversed(traders.buyers) if due[buyer] > 0 and not is_burn(buyer)]
    sample = even_sample(holding, _LOOKED_UP)
    balances, codes, sales = await asyncio.gather(
        read_balances(context, sample),
        asyncio.gather(*map(snapshot.code_start, sample)),
        recent_sales(),
    )
    wallets = [buyer for buyer, code in zip(sample, codes, strict=True) if is_wallet_code(code)]
    if outage and not wallets:
        raise UnreadableError.of(outage)
    return HolderSample([Buyer(each, balances[each], due[each]) for each in wallets], sales)


async def sell_as_holders(
    bench: SimulationBackend,
    pool: Pool,
    buyers: Sequence[Buyer],
    tokens: int,
    seconds: int = trade.HOLD_SECONDS,
) -> HolderSales:
    """Each sells at most `tokens`, and no more than the pool can pay for, so that neither a limit
    on size nor an unfunded pool blocks anyone."""
    tokens = min(tokens * 3 // 4, int(pool.backing / pool.price / 2))
    sample = sellers_among(buyers, tokens) if tokens else ()
    holders = [buyer for buyer in sample if not _emptied(buyer)]
    positions = (
        WalletPosition(bench, pool, each.address, min(each.balance, tokens)) for each in holders
    )
    exits = await asyncio.gather(*(trade.sell(position, seconds) for position in positions))
    return HolderSales(
        {holder.address: sold for holder, sold in zip(holders, exits, strict=True)},
        [buyer.address for buyer in sample if _emptied(buyer)],
    )


def sellers_among(buyers: Sequence[Buyer], tokens: int) -> Sequence[Buyer]:
    return even_sample([each for each in buyers if _stake(each) * _DUST_DIVISOR >= tokens], _SAMPLE)


@once
async def latest_moves(context: TokenContext) -> tuple[Sequence[TransferLog], Unread | None]:
    """The latest transfers, with none missing between them and the head, and why earlier ones
    were not read, unless there are simply too many."""
    return await _latest_moves(context, _BUDGET.seconds)


async def _latest_moves(
    context: TokenContext, patience: float | None
) -> tuple[Sequence[TransferLog], Unread | None]:
    snapshot = await context.snapshot()
    blocks, reader = range(snapshot.block + 1), log_reader(context.sources, context.chain)
    (scanned, cause), latest = await asyncio.gather(
        _scanned(context, patience),
        reader.read(transfer_query(context.address), blocks[-_LATEST_BLOCKS:], _BUDGET),
    )
    start = max((gap.stop for gap in latest.unread), default=0)
    newest = [log for log in latest.logs[-_MOST_LOGS:] if log.block >= start]
    moves = max(scanned, await asyncio.to_thread(decode_transfers, newest), key=len)
    if cause and not moves:
        raise UnreadableError.of(cause)
    return moves, None if cause == TOO_BUSY else cause


async def _scanned(
    context: TokenContext, patience: float | None
) -> tuple[Sequence[TransferLog], Unread | None]:
    """From the shared scan, for which it waits that many seconds."""
    cause = TOO_BUSY
    try:
        async with asyncio.timeout(patience):
            scan = await logs_unless_busy(context)
    except TimeoutError:
        scan, cause = None, TIMED_OUT
    if scan is None:
        return await asyncio.to_thread(
            decode_transfers, (await scanned_so_far(context))[-_MOST_LOGS:]
        ), cause
    start = max((gap.stop for gap in scan.unread), default=0)
    return [move for move in scan.moves[-_MOST_LOGS:] if move.block >= start], scan.cause


@once
async def _owner(context: TokenContext) -> str | None:
    owner: str | None = await (await context.snapshot()).view(context.address, _OWNER)
    return owner


async def _timed(context: TokenContext, moves: Sequence[TransferLog]) -> list[TransferLog]:
    """For logs without a time: on the line from the first one's block to the head."""
    head, first = (await context.snapshot()).head.block, moves[0].block
    seconds = head.timestamp - await history_client(context.sources, context.chain).time(first)
    pace = Fraction(seconds, max(1, head.number - first))
    return [m._replace(time=head.timestamp - int((head.number - m.block) * pace)) for m in moves]


def _events(transaction: Sequence[TransferLog], pools: Collection[str]) -> list[Trade | Transfer]:
    """Net changes see through routers, which keep nothing of what passes through them."""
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
    return buyer.balance * _VANISHED < buyer.due


def _stake(buyer: Buyer) -> int:
    return max(buyer.balance, buyer.due)


def _blocked(sold: SellResult, usual: SellResult | None) -> bool:
    if not sold.parted_with or usual is None:
        return not sold.parted_with
    dust_only = sold.sold_share * 10 < usual.sold_share
    return dust_only or (sold.tax or 0) - (usual.tax or 0) >= _MUCH_WORSE
