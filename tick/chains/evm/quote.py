"""The best price for a swap, directly or through one of the chain's quote assets."""

import asyncio
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from itertools import pairwise
from math import prod

from tick.chains.evm.market import find_pools
from tick.chains.evm.snapshot import Snapshot
from tick.chains.evm.venues.venue import Fill, Pool, Venue
from tick.domain.quote import NATIVE, Quote
from tick.domain.unread import UnreadableError


@dataclass(frozen=True)
class _Hop:
    pool: Pool
    sell: str
    fill: Fill


async def best_quote(
    snapshot: Snapshot, venues: Sequence[Venue], sell: str, buy: str, amount: int
) -> Quote:
    """From the pools' state alone, so any tax of the tokens is unknown."""
    coin = snapshot.chain.wrapped_native
    first, last = (coin if asset == NATIVE else asset for asset in (sell, buy))
    if first is None or last is None or amount <= 0:
        raise _no_route()
    if first == last:
        return Quote(snapshot.source, amount, amount, (), Decimal(0), Decimal(0))
    hubs = [hub for hub in snapshot.chain.quote_assets if hub not in (first, last)]
    paths = [(first, last), *((first, hub, last) for hub in hubs)]
    pools = await find_pools(snapshot, venues, (leg for path in paths for leg in pairwise(path)))
    routes = await asyncio.gather(*(_route(snapshot, pools, path, amount) for path in paths))
    hops = max(filter(None, routes), key=lambda hops: hops[-1].fill.amount_out, default=None)
    if hops is None:
        raise _no_route()
    return Quote(
        snapshot.source,
        amount,
        hops[-1].fill.amount_out,
        tuple(hop.pool.venue for hop in hops),
        price_impact=_compounded(hop.pool.price_impact(hop.sell, hop.fill) for hop in hops),
        pool_fee=_compounded(hop.pool.fee for hop in hops),
    )


async def _route(
    snapshot: Snapshot, pools: Sequence[Pool], path: Sequence[str], amount: int
) -> list[_Hop] | None:
    hops = []
    for sell, buy in pairwise(path):
        usable = [pool for pool in pools if (pool.token, pool.quote) == (sell, buy) and pool.depth]
        paid = await asyncio.gather(*(pool.amount_out(snapshot, sell, amount) for pool in usable))
        if not any(paid):
            return None
        best = max(paid)
        hops.append(_Hop(usable[paid.index(best)], sell, Fill(amount, best)))
        amount = best
    return hops


def _compounded(percents: Iterable[Decimal]) -> Decimal:
    return 100 - prod((1 - percent / 100 for percent in percents), start=Decimal(100))


def _no_route() -> UnreadableError:
    return UnreadableError(
        "no pool on the venues that Tick reads can fill this swap", "It may trade elsewhere."
    )
