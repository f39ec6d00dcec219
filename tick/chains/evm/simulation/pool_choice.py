"""Which pool a sale is judged in, and at what sizes."""

from dataclasses import dataclass
from fractions import Fraction

from tick.chains.evm.market import NATIVE_DECIMALS, Market
from tick.chains.evm.token_context import TokenContext
from tick.chains.evm.venues.venue import Pool
from tick.domain.amounts import rounded, whole_units
from tick.domain.figure import Source
from tick.domain.sale import TEST_BUY_USD, PoolHook, SimulatedBuy

_UNPRICED_TRIAL = 5 * 10 ** (NATIVE_DECIMALS - 2)
# A larger buy would take so much of the supply that it trips an honest token's size limits.
_MOST_OF_POOL = Fraction(1, 10)
# Depths, in usual trials. Below the first a pool is what remains after a withdrawal. From the
# second on it is a real market, whatever other pools there are.
_DUST, _REAL = Fraction(1, 100), Fraction(100)
# Anyone can open a pool with a hook of their own on any token, so such a pool's depth counts less.
_HOOK_DISCOUNT = 10
# Raw units. A tax on a handful of indivisible tokens rounds to nothing, so such a buy is enlarged.
_AMPLE_UNITS = 1_000
_LARGER, _SMALLER = 25, (4, 20, 100)


@dataclass(frozen=True)
class Sizes:
    """In raw units of the quote asset."""

    usual: int
    smaller: tuple[int, ...]
    """For a token that limits a buy to less."""
    larger: int | None
    """None where the pool has no room for it."""


def ranked_pools(market: Market) -> list[Pool]:
    """Best first, without those that hold next to nothing."""

    def standing(pool: Pool) -> Fraction:
        depth = _trials_deep(market, pool)
        return min(depth / _HOOK_DISCOUNT, _REAL) if unknown_hook(pool) else depth

    pools = (pool for pool in market.pools if _trials_deep(market, pool) >= _DUST)
    return sorted(pools, key=standing, reverse=True)


def is_real_market(market: Market, pool: Pool) -> bool:
    return _trials_deep(market, pool) >= _REAL


def unknown_hook(pool: Pool) -> PoolHook | None:
    hook = pool.hook
    if hook is None or hook.known or not (hook.can_alter_amounts or hook.can_block_swaps):
        return None
    return PoolHook(hook.address, hook.can_alter_amounts)


def avoided_hook(market: Market, judged: Pool) -> PoolHook | None:
    deepest = market.pools[0]
    return None if deepest == judged else unknown_hook(deepest)


def sizes_for(market: Market, pool: Pool) -> Sizes:
    # A buy that ran past the end of a range would be only partly filled.
    most = max(1, int(min(pool.depth * _MOST_OF_POOL, pool.tokens * pool.price / 2)))
    usual = min(max(_usual_amount(market, pool.quote), int(_AMPLE_UNITS * pool.price)), most)
    larger = min(usual * _LARGER, most)
    smaller = tuple(filter(None, (usual // part for part in _SMALLER)))
    return Sizes(usual, smaller, larger if larger >= 2 * usual else None)


def trial_of(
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
    return max(1, round(TEST_BUY_USD / unit_usd)) if unit_usd else _UNPRICED_TRIAL


def _trials_deep(market: Market, pool: Pool) -> Fraction:
    """A measure of depth that also compares a priced asset with an unpriced one."""
    return market.weight(pool, pool.depth) / TEST_BUY_USD
