"""A token's recent buyers and sellers who have no link to its dev, from a quick read of logs."""

import asyncio
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import groupby

from tick.chains.evm.abi import Function
from tick.chains.evm.balances import read_balances
from tick.chains.evm.burn import is_burn
from tick.chains.evm.history.moves import Move, moves_in, net_amounts, transfers
from tick.chains.evm.identify import is_wallet_code
from tick.chains.evm.look import Look
from tick.chains.evm.pooled import pooled_holders
from tick.chains.shared_reads import once
from tick.chains.spread import spread
from tick.chains.traders import independent_traders
from tick.domain.history import History, Trade, Transfer
from tick.domain.holders import HolderKind
from tick.domain.sale import RecentSales
from tick.domain.unread import Unread, UnreadableError
from tick.sources.evm_logs import LogBudget, is_limit, log_reader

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
class Crowd:
    buyers: Sequence[Buyer]
    """Plain wallets, spread over the time that was read."""
    sales: RecentSales | Unread


@once
async def latest_moves(look: Look) -> tuple[list[Move], Unread | None]:
    """The latest transfers, with none missing between them and the head, and the outage that kept
    earlier ones from being read."""
    snapshot = await look.snapshot()
    blocks, reader = range(snapshot.block + 1), log_reader(look.sources, look.chain)
    query = transfers(look.address)
    older, latest = await asyncio.gather(
        reader.read(query, blocks[:-_LATEST_BLOCKS], _BUDGET),
        reader.read(query, blocks[-_LATEST_BLOCKS:], _BUDGET),
    )
    start = max((gap.stop for gap in (*older.unread, *latest.unread)), default=0)
    logs = [log for log in (*older.logs, *latest.logs) if log.block >= start]
    cause = latest.cause or older.cause
    if cause and not logs:
        raise UnreadableError(cause.cause, cause.remedy)
    moves = await asyncio.to_thread(moves_in, logs[-_MOST_LOGS:])
    if not all(move.time for move in moves):
        now, pace = snapshot.head.block.timestamp, await snapshot.pace_since(moves[0].block)
        moves = [m._replace(time=now - int((snapshot.block - m.block) * pace)) for m in moves]
    return moves, None if is_limit(cause) else cause


@once
async def _owner(look: Look) -> str | None:
    owner: str | None = await (await look.snapshot()).view(look.address, _OWNER)
    return owner


async def prepare_crowd(look: Look) -> None:
    """A failure here is met again, and told, by `find_crowd`."""
    reads = (latest_moves(look), _owner(look), pooled_holders(look))
    await asyncio.gather(*reads, return_exceptions=True)


async def find_crowd(look: Look) -> Crowd:
    pools = {each for each, kind in (await pooled_holders(look)).items() if kind is HolderKind.POOL}
    snapshot, (moves, outage) = await look.snapshot(), await latest_moves(look)
    by_transaction = groupby(moves, lambda move: move.transaction)
    events = [event for _, its in by_transaction for event in _events(list(its), pools)]
    # The deployer is not waited for: it takes more round trips to find than the sale may.
    dev = [look.address, *filter(None, [await _owner(look)])]
    history, due = History(snapshot.source, events), net_amounts(moves)
    traders = independent_traders(history, dev, snapshot.head.block.timestamp)
    holding = [buyer for buyer in reversed(traders.buyers) if due[buyer] > 0 and not is_burn(buyer)]
    sample = spread(holding, _LOOKED_UP)
    balances, codes = await asyncio.gather(
        read_balances(look, sample), asyncio.gather(*map(snapshot.code_start, sample))
    )
    wallets = [buyer for buyer, code in zip(sample, codes, strict=True) if is_wallet_code(code)]
    if outage and not wallets:
        raise UnreadableError(outage.cause, outage.remedy)
    return Crowd([Buyer(each, balances[each], due[each]) for each in wallets], traders.sales)


def _events(transaction: Sequence[Move], pools: Collection[str]) -> list[Trade | Transfer]:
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
