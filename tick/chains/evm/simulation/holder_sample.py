"""A token's recent buyers and sellers who have no link to its dev, from a quick read of logs."""

import asyncio
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import groupby

from tick.chains.evm.balances import read_balances
from tick.chains.evm.burn import is_burn
from tick.chains.evm.history.client import history_client
from tick.chains.evm.history.transfer_logs import (
    TransferLog,
    decode_transfers,
    net_amounts,
    transfer_query,
)
from tick.chains.evm.history.transfer_scan import logs_unless_busy, scanned_so_far
from tick.chains.evm.identify import is_wallet_code
from tick.chains.evm.pooled import pooled_holders
from tick.chains.evm.rpc.abi import Function
from tick.chains.evm.rpc.logs.query import TOO_BUSY, LogBudget
from tick.chains.evm.rpc.logs.reader import log_reader
from tick.chains.evm.token_context import TokenContext
from tick.chains.shared_reads import once
from tick.chains.spread import spread
from tick.chains.traders import Traders, independent_traders
from tick.domain.history import History, Trade, Transfer
from tick.domain.holders import HolderKind
from tick.domain.sale import RecentSales
from tick.domain.unread import TIMED_OUT, Unread, UnreadableError

_OWNER = Function("owner()", "address")
# Read apart from the rest, so that a token too busy for a long range still shows some buyers.
_LATEST_BLOCKS = 500
_BUDGET = LogBudget(requests=6, seconds=1.5, logs=1_000)
_MOST_LOGS = 3_000
_LOOKED_UP = 16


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


async def prepare_crowd(context: TokenContext) -> None:
    """A failure here is met again, and told, by `find_crowd`."""
    reads = (latest_moves(context), _owner(context), pooled_holders(context))
    await asyncio.gather(*reads, return_exceptions=True)


async def find_crowd(context: TokenContext, *, patiently: bool = False) -> HolderSample:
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
    sample = spread(holding, _LOOKED_UP)
    balances, codes, sales = await asyncio.gather(
        read_balances(context, sample),
        asyncio.gather(*map(snapshot.code_start, sample)),
        recent_sales(),
    )
    wallets = [buyer for buyer, code in zip(sample, codes, strict=True) if is_wallet_code(code)]
    if outage and not wallets:
        raise UnreadableError.of(outage)
    return HolderSample([Buyer(each, balances[each], due[each]) for each in wallets], sales)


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
