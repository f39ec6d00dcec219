"""A token's recent buyers and sellers who have no link to its dev, from a quick read of logs."""

import asyncio
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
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
from tick.domain.holders import HolderKind
from tick.domain.unread import Unread, UnreadableError
from tick.sources.evm_logs import NARROW_NODE, NO_OLD_LOGS, TOO_BUSY, LogBudget, log_reader

_OWNER = Function("owner()", "address")
# Read apart from the rest, so that a token too busy for a long range still shows some buyers.
_LATEST_BLOCKS = 500
_BUDGET = LogBudget(requests=6, seconds=1.5, logs=1_000)
_MOST_LOGS = 3_000
_LOOKED_UP = 16
_LIMITS = (NARROW_NODE, NO_OLD_LOGS, TOO_BUSY)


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
    sellers: int


@once
async def _latest_moves(look: Look) -> tuple[list[Move], Unread | None]:
    """The latest transfers, with none missing between them and the head, and the outage that kept
    earlier ones from being read."""
    blocks = range((await look.snapshot()).block + 1)
    reader = log_reader(look.sources, look.chain)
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
    return moves_in(logs[-_MOST_LOGS:]), None if cause in _LIMITS else cause


@once
async def _owner(look: Look) -> str | None:
    owner: str | None = await (await look.snapshot()).view(look.address, _OWNER)
    return owner


async def prepare_crowd(look: Look) -> None:
    """A failure here is met again, and told, by `find_crowd`."""
    reads = (_latest_moves(look), _owner(look), pooled_holders(look))
    await asyncio.gather(*reads, return_exceptions=True)


async def find_crowd(look: Look) -> Crowd:
    pools = {each for each, kind in (await pooled_holders(look)).items() if kind is HolderKind.POOL}
    ledger, insiders = _Ledger(), (look.address, await _owner(look))
    moves, outage = await _latest_moves(look)
    for _, together in groupby(moves, lambda move: move.transaction):
        ledger.enter(together, pools)
    # Whoever was minted or handed most of its tokens may be the dev's. A witness paid for them.
    buyers = [
        buyer
        for buyer, bought in ledger.bought.items()
        if bought > ledger.given[buyer] and buyer not in insiders and not is_burn(buyer)
    ]
    sample = spread([buyer for buyer in buyers if ledger.net[buyer] > 0], _LOOKED_UP)
    snapshot = await look.snapshot()
    balances, codes = await asyncio.gather(
        read_balances(look, sample), asyncio.gather(*map(snapshot.code, sample))
    )
    wallets = [buyer for buyer, code in zip(sample, codes, strict=True) if is_wallet_code(code)]
    if outage and not wallets:
        raise UnreadableError(outage.cause, outage.remedy)
    return Crowd(
        [Buyer(wallet, balances[wallet], ledger.net[wallet]) for wallet in wallets],
        len(ledger.sellers.intersection(buyers)),
    )


class _Ledger:
    def __init__(self) -> None:
        self.bought: Counter[str] = Counter()
        self.given: Counter[str] = Counter()
        self.net: Counter[str] = Counter()
        self.sellers: set[str] = set()

    def enter(self, transaction: Iterable[Move], pools: Collection[str]) -> None:
        """Net changes see through routers, which keep nothing of what passes through them."""
        change = net_amounts(transaction)
        self.net.update(change)
        pooled = sum(change.pop(pool, 0) for pool in pools)
        gains = +change
        if pooled < 0:
            self.bought.update(dict(gains.most_common(1)))
        else:
            self.given.update(gains)
        if pooled > 0:
            self.sellers.update(-change)
