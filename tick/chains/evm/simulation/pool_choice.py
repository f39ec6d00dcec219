"""Chooses the pool in which to test a sale, and the sizes of the test buys."""

from dataclasses import dataclass
from fractions import Fraction

from tick.chains.evm.market import NATIVE_DECIMALS, Market
from tick.chains.evm.token_context import TokenContext
from tick.chains.evm.venues.venue import Pool
from tick.domain.amounts import rounded, whole_units
from tick.domain.figure import Source
from tick.domain.sale import TEST_BUY_USD, PoolHook, SimulatedBuy

_UNPRICED_BUY_WEI = 5 * 10 ** (NATIVE_DECIMALS - 2)
# A larger buy would take so much of the supply that it trips an honest token's size limits.
_MOST_OF_POOL = Fraction(1, 10)
# Depths as multiples of a test buy. A pool below the first holds only what a withdrawal left. A
# pool at or above the second is a real market, whatever other pools exist.
_DUST_DEPTH, _REAL_DEPTH = Fraction(1, 100), Fraction(100)
# Anyone can open a pool with a hook of their own on any token, so such a pool's depth counts less.
_HOOK_DISCOUNT = 10
# A tax on a few indivisible tokens rounds to nothing, so a buy gets at least this many raw units.
_AMPLE_UNITS = 1_000
_LARGER, _SMALLER = 25, (4, 20, 100)


@dataclass(frozen=True)
class BuySizes:
    """The sizes to try, in raw units of the quote asset."""

    usual: int
    smaller: tuple[int, ...]
    """Fallbacks for a token that limits the size of a buy."""
    larger: int | None
    """None if the pool is too shallow for it."""


def pools_to_try(market: Market) -> list[Pool]:
    """Return the market's pools that hold more than dust, with unknown hooks ranked lower."""

    def score(pool: Pool) -> Fraction:
        depth = _relative_depth(market, pool)
        return min(depth / _HOOK_DISCOUNT, _REAL_DEPTH) if unknown_hook(pool) else depth

    pools = (pool for pool in market.pools if _relative_depth(market, pool) >= _DUST_DEPTH)
    return sorted(pools, key=score, reverse=True)


def is_real_market(market: Market, pool: Pool) -> bool:
    return _relative_depth(market, pool) >= _REAL_DEPTH


def unknown_hook(pool: Pool) -> PoolHook | None:
    """Return the pool's hook, if it is no known launchpad's and can change or block swaps."""
    hook = pool.hook
    if hook is None or hook.known or not (hook.can_alter_amounts or hook.can_block_swaps):
        return None
    return PoolHook(hook.address, hook.can_alter_amounts)


def avoided_hook(market: Market, judged: Pool) -> PoolHook | None:
    """Return the unknown hook of the deepest pool, if the sale was tested in another."""
    deepest = market.pools[0]
    return None if deepest == judged else unknown_hook(deepest)


def sizes_for(market: Market, pool: Pool) -> BuySizes:
    # A buy that ran past the end of a range would be only partly filled.
    most = max(1, int(min(pool.depth * _MOST_OF_POOL, pool.tokens * pool.price / 2)))
    usual = min(max(_usual_amount(market, pool.quote), int(_AMPLE_UNITS * pool.price)), most)
    larger = min(usual * _LARGER, most)
    smaller = tuple(filter(None, (usual // part for part in _SMALLER)))
    return BuySizes(usual, smaller, larger if larger >= 2 * usual else None)


def describe_buy(
    context: TokenContext, market: Market, pool: Pool, amount: int, source: Source
) -> SimulatedBuy:
    usd, planned = market.usd(pool.quote, amount), sizes_for(market, pool).usual
    return SimulatedBuy(
        source,
        pool.venue,
        pool.id,
        size=whole_units(amount, NATIVE_DECIMALS) if usd is None else rounded(usd, 2),
        coin=context.chain.native_symbol if usd is None else None,
        reduced=planned < _usual_amount(market, pool.quote),
        limited=amount < planned,
    )


def _usual_amount(market: Market, asset: str) -> int:
    unit_usd = market.unit_usd.get(asset)
    return max(1, round(TEST_BUY_USD / unit_usd)) if unit_usd else _UNPRICED_BUY_WEI


def _relative_depth(market: Market, pool: Pool) -> Fraction:
    """Return the pool's depth as a multiple of a test buy."""
    return market.weight(pool, pool.depth) / TEST_BUY_USD
