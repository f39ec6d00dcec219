"""Prices a day before the head block, from a node that keeps old state."""

import asyncio
from contextlib import closing
from dataclasses import replace
from fractions import Fraction

from tick.chains.evm.history.client import NO_OLD_STATE, first_block, history_client
from tick.chains.evm.pricing import Prices, prices_with, usual_prices
from tick.chains.evm.snapshot import Snapshot
from tick.chains.evm.token_context import TokenContext
from tick.chains.evm.venues.venue import Pool
from tick.chains.shared_reads import once
from tick.domain.unread import UnreadableError

_DAY = 86_400
_PROBES = 20
# No chain makes fewer in a day than Ethereum.
_LEAST_BLOCKS_A_DAY = 7_000


async def growth_in_a_day(coin: TokenContext, pool: Pool | None) -> Fraction | None:
    """Of the pool's token in dollars, or with no pool of the coin. None for a younger pool."""
    then, prices = await _day_ago(coin)
    quote = pool.quote if pool else coin.chain.wrapped_native or ""
    today = await prices_with(coin, [quote])
    if quote not in prices.unit_usd:
        with closing(_at(coin, then)) as context:
            prices = await prices_with(context, [quote])
        # The issuer's price stands in where a stock token has no pool, and is today's.
        if prices.unit_usd.get(quote) == today.unit_usd.get(quote):
            return None
    if not (quote in today.unit_usd and prices.unit_usd.get(quote)):
        return None
    growth = today.unit_usd[quote] / prices.unit_usd[quote]
    if pool is None:
        return growth
    found = await asyncio.gather(
        *(
            venue.pools(then, pool.token, quote)
            for venue in coin.venues
            if venue.name == pool.venue
        ),
        *(venue.launched(then, pool.token) for venue in coin.venues),
    )
    same = (old for pools in found for old in pools if old.id == pool.id and old.depth)
    return next((growth * pool.price / old.price for old in same if old.price), None)


@once
async def _day_ago(coin: TokenContext) -> tuple[Snapshot, Prices]:
    now, past = await coin.snapshot(), history_client(coin.sources, coin.chain)
    if 0 < now.block - _LEAST_BLOCKS_A_DAY < await past.oldest_state(now.block):
        raise UnreadableError.of(NO_OLD_STATE)
    start = now.head.block.timestamp - _DAY

    async def is_later(block: int) -> bool:
        return await past.records.time(block) > start

    if not (after := await first_block(is_later, now.block, _PROBES)):
        raise UnreadableError("the chain has no block of a day ago")
    head = replace(now.head, block=await past.state.block(after - 1))
    then = Snapshot(coin.chain, past.state, head)
    with closing(_at(coin, then)) as context:
        return then, await usual_prices(context)


def _at(coin: TokenContext, then: Snapshot) -> TokenContext:
    return TokenContext(coin.address, coin.chain, coin.sources, coin.venues, then)
