"""Finds the best route for a swap, directly or through the assets that either side trades
against."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from itertools import pairwise, permutations

from tick.chains.evm.market import read_market
from tick.chains.evm.simulation.sale import read_sale
from tick.chains.evm.snapshot import Snapshot
from tick.chains.evm.token_context import TokenContext
from tick.chains.evm.venues.venue import Fill, Pool
from tick.domain.quote import Quote, compounded, kept
from tick.domain.sale import Tax
from tick.domain.unread import UnreadableError


@dataclass(frozen=True)
class _Hop:
    pool: Pool
    sell: str
    fill: Fill
    tax: Decimal | None
    """The percentage that the token and its launchpad keep."""
    arrives: int


@dataclass(frozen=True)
class _Side:
    """One end of the swap."""

    token: str
    pools: Sequence[Pool]
    tax: Tax | None
    """The tax measured in the token's best pool. None for a quote asset, which has no tax."""

    def rate(self, pool: Pool, *, selling: bool) -> Decimal | None:
        """Return the tax in this pool, or None if it is unknown. The measured tax is assumed in
        every pool, so that an untested pool cannot win by seeming to have none."""
        if self.tax is None:
            return Decimal(0)
        # An unknown hook's fee is already in the pool's amounts, and cannot be told from a tax.
        if pool.hook and pool.hook.can_alter_amounts and not pool.hook.known:
            return None
        rate = self.tax.sell if selling else self.tax.buy
        return None if rate is None else max(rate, pool.levy)


async def best_quote(contexts: Sequence[TokenContext], amount: int) -> Quote:
    """Quote a swap. `contexts` are those of the asset sold and the asset bought."""
    if len(contexts) != 2 or amount <= 0:
        raise _no_route()
    snapshot = await contexts[0].snapshot()
    if contexts[0].address == contexts[1].address:
        return Quote(snapshot.source, amount, amount, (), Decimal(0), Decimal(0))
    sides = await asyncio.gather(*map(_side, contexts))
    pools = {pool.id: pool for side in sides for pool in side.pools if pool.depth}
    first, last = (side.token for side in sides)
    hubs = sorted({pool.quote for pool in pools.values()} - {first, last})
    paths = ((first, *between, last) for count in range(3) for between in permutations(hubs, count))
    routes = await asyncio.gather(
        *(_route(snapshot, list(pools.values()), sides, path, amount) for path in paths)
    )
    hops = max(filter(None, routes), key=lambda hops: hops[-1].arrives, default=None)
    if hops is None:
        raise _no_route()
    taxes = [hop.tax for hop in hops]
    return Quote(
        snapshot.source,
        amount,
        hops[-1].arrives,
        tuple(hop.pool.venue for hop in hops),
        price_impact=compounded(*(hop.pool.price_impact(hop.sell, hop.fill) for hop in hops)),
        pool_fee=compounded(*(hop.pool.fee for hop in hops)),
        tax=None if None in taxes else compounded(*taxes),
        is_own=True,
    )


async def _side(context: TokenContext) -> _Side:
    market = await read_market(context)
    pools = [*market.live, *market.coin_pools]
    if context.address in context.chain.quote_assets:
        return _Side(context.address, pools, None)
    try:
        tax = (await read_sale(context)).tax
    except UnreadableError:
        tax = Tax((await context.snapshot()).source, None, None, None)
    return _Side(context.address, pools, tax)


async def _route(
    snapshot: Snapshot,
    pools: Sequence[Pool],
    sides: Sequence[_Side],
    path: Sequence[str],
    amount: int,
) -> list[_Hop] | None:
    legs = [
        [pool for pool in pools if {pool.token, pool.quote} == {*leg}] for leg in pairwise(path)
    ]
    if not all(legs):
        return None
    hops: list[_Hop] = []
    for sell, usable in zip(path, legs, strict=False):
        tried = await asyncio.gather(*(_hop(snapshot, p, sides, sell, amount) for p in usable))
        hops.append(max(tried, key=lambda hop: hop.arrives))
        if not (amount := hops[-1].arrives):
            return None
    return hops


async def _hop(
    snapshot: Snapshot, pool: Pool, sides: Sequence[_Side], sell: str, amount: int
) -> _Hop:
    sold, bought = sides
    on_sale = sold.rate(pool, selling=True) if sell == sold.token else Decimal(0)
    on_buy = bought.rate(pool, selling=False) if pool.other(sell) == bought.token else Decimal(0)
    amount_in = _after(amount, on_sale, pool)
    paid = await pool.amount_out(snapshot, sell, amount_in)
    tax = None if on_sale is None or on_buy is None else compounded(on_sale, on_buy)
    return _Hop(pool, sell, Fill(amount_in, paid, pool.levy), tax, _after(paid, on_buy, pool))


def _after(amount: int, tax: Decimal | None, pool: Pool) -> int:
    """Deduct the tax, less the pool's levy, which the pool's own amounts already exclude."""
    return int(amount * Fraction(min(kept(tax), kept(pool.levy))) / Fraction(kept(pool.levy)))


def _no_route() -> UnreadableError:
    return UnreadableError(
        "no pool on the venues that Tick reads can fill this swap", "It may trade elsewhere."
    )
