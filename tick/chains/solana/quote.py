"""Quotes the best route for a swap through launch curves and constant-product pools."""

import asyncio
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction

from tick.chains.solana.addresses import USDC, WRAPPED_SOL
from tick.chains.solana.discovery import derived_pools, find_pools
from tick.chains.solana.market import quote_coins
from tick.chains.solana.sol_price import SolPrice
from tick.chains.solana.token_context import TokenContext
from tick.chains.solana.transfer_fee import TransferFee
from tick.chains.solana.venues.catalog import DecodedPools
from tick.chains.solana.venues.pool import Pool, percent
from tick.domain.quote import NATIVE, Quote
from tick.domain.unread import UnreadableError

_MAX_HOPS = 5


@dataclass(frozen=True)
class _SwapRoute:
    """A swap so far. Each `after_` field is the fraction of the value left after that cost."""

    mints: tuple[str, ...]
    amount: int
    venues: tuple[str, ...] = ()
    after_fees: Fraction = Fraction(1)
    after_tax: Fraction = Fraction(1)
    after_impact: Fraction = Fraction(1)


async def best_quote(context: TokenContext, sell: str, buy: str, amount: int) -> Quote:
    first, last = (WRAPPED_SOL if asset == NATIVE else asset for asset in (sell, buy))
    coins = [context.at(mint) for mint in (first, last) if mint != WRAPPED_SOL]
    found, fees, snapshot = await asyncio.gather(
        asyncio.gather(context.sources.client(SolPrice).pinned_pool(), *map(_pools_of, coins)),
        asyncio.gather(*(coin.transfer_fee() for coin in coins)),
        (coins[0] if coins else context).snapshot(),
    )
    taxes = {coin.address: fee for coin, fee in zip(coins, fees, strict=True)}
    more = []
    for between in await asyncio.gather(*(quote_coins(c) for c in coins if c.address != USDC)):
        for coin in between:
            more.append(await derived_pools(coin))
            taxes[coin.address] = await coin.transfer_fee()
    pools = [pool for pool in sum([*found, *more], DecodedPools()).pools if pool.trading]
    routes = _routes(_SwapRoute((first,), amount), last, pools, taxes) if amount > 0 else ()
    best = max(routes, key=lambda route: route.amount, default=None)
    if best is None:
        raise UnreadableError(
            "no curve or constant-product pool that Tick reads can fill this swap",
            "It may trade elsewhere.",
        )
    return Quote(
        snapshot.source,
        amount,
        best.amount,
        best.venues,
        price_impact=percent(max(1 - best.after_impact, Fraction())),
        pool_fee=percent(1 - best.after_fees),
        tax=percent(1 - best.after_tax),
        is_own=True,
    )


async def _pools_of(coin: TokenContext) -> DecodedPools:
    """Find a coin's pools.

    USDC needs no search: the pinned pool links it to SOL, and other coins' own pools lead to it.
    """
    is_served = coin.address == USDC and (await coin.sources.client(SolPrice).pinned_pool()).pools
    return DecodedPools() if is_served else await find_pools(coin)


def _routes(
    route: _SwapRoute, goal: str, pools: Sequence[Pool], taxes: Mapping[str, TransferFee]
) -> Iterator[_SwapRoute]:
    held = route.mints[-1]
    if held == goal:
        yield route
    elif len(route.venues) < _MAX_HOPS:
        for pool in pools:
            joins = held in (pool.token.mint, pool.quote.mint)
            if joins and (longer := _extend(route, pool.facing(held), taxes)):
                yield from _routes(longer, goal, pools, taxes)


def _extend(route: _SwapRoute, pool: Pool, taxes: Mapping[str, TransferFee]) -> _SwapRoute | None:
    """Extend a route by one swap, or return None if the pool cannot fill it."""
    if pool.formula is None or pool.quote.mint in route.mints:
        return None
    sent = taxes.get(pool.token.mint, TransferFee()).net(route.amount)
    out = pool.formula.sell(sent)
    if not out or not (received := taxes.get(pool.quote.mint, TransferFee()).net(out)):
        return None
    return _SwapRoute(
        (*route.mints, pool.quote.mint),
        received,
        (*route.venues, pool.venue),
        route.after_fees * (1 - pool.formula.fee),
        route.after_tax * Fraction(sent, route.amount) * Fraction(received, out),
        route.after_impact * Fraction(pool.formula.token, pool.formula.token + sent),
    )
