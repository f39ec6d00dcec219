"""Reads the price of SOL in dollars: from a pinned pool, from Jupiter, or from any deep pool."""

import time
from contextlib import closing
from fractions import Fraction

from async_lru import alru_cache

from tick.chains.solana.addresses import TOKEN_PROGRAM, USDC, WRAPPED_SOL
from tick.chains.solana.discovery import find_pools
from tick.chains.solana.rpc.client import SolanaRpc
from tick.chains.solana.token_context import TokenContext, attempt
from tick.chains.solana.venues.catalog import DecodedPools, read_pools
from tick.chains.solana.venues.raydium_v4 import SOL_USDC_POOL
from tick.chains.solana.venues.venue import TargetToken
from tick.config.chain import SOLANA
from tick.domain.quote import Quote
from tick.domain.unread import Unread, UnreadableError
from tick.sources.base import Sources
from tick.sources.jupiter import Jupiter

LAMPORTS = 10**9
MICRO_DOLLARS = 10**6
_CACHE_SECONDS = 10
# The pinned pool is cached for long enough that one check reads it once.
_POOL_SECONDS = 3
# The price of a shallower pool costs too little to move.
_MIN_DOLLARS = 1000


async def dollars_per_unit(context: TokenContext, stablecoin: str) -> Fraction:
    pinned = context.chain.pinned_asset(stablecoin)
    decimals = pinned.decimals if pinned else None
    if decimals is None:
        decimals = (await context.at(stablecoin).mint()).decimals
    return Fraction(1, 10**decimals)


class SolPrice:
    def __init__(self, sources: Sources) -> None:
        self._sources = sources
        self._chain = sources.settings.chains[SOLANA]
        self._rpc = sources.client(SolanaRpc)
        self.pinned_pool = alru_cache(ttl=_POOL_SECONDS)(self._pinned_pool)
        self.per_lamport = alru_cache(ttl=_CACHE_SECONDS)(self._per_lamport)

    async def _per_lamport(self) -> Fraction:
        for read in (self._in_pinned_pool, self._from_jupiter, self._in_any_pool):
            price = await attempt(read())
            if price and not isinstance(price, Unread):
                return price
        raise UnreadableError("SOL has no dollar price here")

    async def _pinned_pool(self) -> DecodedPools:
        return await pinned_pool(self._rpc)

    async def _in_pinned_pool(self) -> Fraction | None:
        return _price_in_deepest(await self.pinned_pool(), USDC, Fraction(1, MICRO_DOLLARS))

    async def _from_jupiter(self) -> Fraction | None:
        quote = await self._sources.client(Jupiter).quote(WRAPPED_SOL, USDC, LAMPORTS)
        if not isinstance(quote, Quote):
            return None
        return Fraction(quote.amount_out, MICRO_DOLLARS * LAMPORTS)

    async def _in_any_pool(self) -> Fraction | None:
        for coin in self._chain.stablecoins[:1]:
            with closing(TokenContext(self._chain, self._sources, coin)) as context:
                await context.mint()
                return _price_in_deepest(
                    await find_pools(context), coin, await dollars_per_unit(context, coin)
                )
        return None


async def pinned_pool(rpc: SolanaRpc) -> DecodedPools:
    target = TargetToken(WRAPPED_SOL, TOKEN_PROGRAM, 0, int(time.time()))
    return await read_pools(rpc, target, (await rpc.accounts([SOL_USDC_POOL])).found)


def _price_in_deepest(found: DecodedPools, stablecoin: str, unit: Fraction) -> Fraction | None:
    """Return a lamport's price in the deepest pool of SOL and this stablecoin."""
    facing = (pool.facing(WRAPPED_SOL) for pool in found.pools)
    pools = [
        pool
        for pool in facing
        if (pool.token.mint, pool.quote.mint) == (WRAPPED_SOL, stablecoin)
        and pool.trading
        and min(Fraction(pool.quote.reserve), pool.token.reserve * pool.price) * unit
        >= _MIN_DOLLARS
    ]
    best = max(pools, key=lambda pool: pool.quote.reserve, default=None)
    return best.price * unit if best else None
