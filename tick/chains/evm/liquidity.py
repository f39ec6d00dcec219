"""Reads the depth of an EVM token's pools, who can withdraw it, and whether someone has."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal

from tick.chains.evm.custody.removal import has_migrated, removal_of
from tick.chains.evm.custody.stakes import read_stakes
from tick.chains.evm.history.transfer_scan import pool_logs
from tick.chains.evm.market import ESTABLISHED_USD, Market, read_market, read_whole_market
from tick.chains.evm.rpc import erc20
from tick.chains.evm.token_context import TokenContext
from tick.chains.evm.venues.venue import Pool
from tick.domain.amounts import rounded
from tick.domain.liquidity import MOVED, Liquidity, PoolDepth
from tick.domain.unread import Unread, UnreadableError

# Reading a pool's custody costs log scans, and a pool with a smaller share changes no finding.
_MOST_POOLS, _LEAST_PERCENT = 4, 2


async def read_liquidity(context: TokenContext) -> Liquidity:
    snapshot = await context.snapshot()
    # Read the custody of the best pools while the logs are searched for others.
    first, decimals = await asyncio.gather(
        read_market(context), snapshot.view(context.address, erc20.DECIMALS)
    )
    market, custody, (removed, removal_unread), since = await asyncio.gather(
        read_whole_market(context),
        _with_custody(context, first, _main_pools(first)),
        _removed(context, first),
        _funded_since(context, first),
    )
    custody |= await _with_custody(
        context, market, [p for p in _main_pools(market) if p.id not in custody]
    )
    pools = [
        removed.get(pool.id) or custody.get(pool.id) or _depth(market, pool)
        for pool in (*market.pools, *market.traps)
    ]
    context.methods["liquidity"] = (
        "Liquidity counts the quote asset that sellers could take out, and the token at no more "
        "than that. Positions are weighed by the quote asset in them. Locks are read from the "
        "lockers' own records; any other contract is unknown."
    )
    best = next((pool for pool in market.live if pool.id not in removed), None)
    price = None
    if best and decimals is not None:
        price = market.usd(best.quote, best.price * 10**decimals)
    return Liquidity(
        snapshot.source,
        context.venue_names,
        tuple(pools),
        price,
        market.unread or removal_unread,
        since,
    )


async def _funded_since(context: TokenContext, market: Market) -> int | None:
    if not market.live or context.chain.pinned_asset(context.address):
        return None
    return await market.live[0].funded_since(await context.snapshot())


def _depth(market: Market, pool: Pool) -> PoolDepth:
    both_sides = pool.backing + min(pool.backing, round(pool.tokens * pool.price))
    usd = market.usd(pool.quote, both_sides) if both_sides else Decimal(0)
    return PoolDepth(
        pool.venue,
        pool.id,
        pool.quote,
        None if usd is None else rounded(usd, 2),
        pool.token_reserve,
        pool.fee,
    )


def _main_pools(market: Market) -> list[Pool]:
    """Return the best pool, and any others that hold a real share of the liquidity."""
    least = sum(map(market.weight, market.pools)) * _LEAST_PERCENT / 100
    live = market.live
    return [*live[:1], *(pool for pool in live[1:_MOST_POOLS] if market.weight(pool) > least)]


async def _with_custody(
    context: TokenContext, market: Market, pools: Sequence[Pool]
) -> dict[str, PoolDepth]:
    snapshot, logs = await context.snapshot(), pool_logs(context)
    if context.chain.pinned_asset(context.address):
        return {}
    found = await asyncio.gather(*(read_stakes(snapshot, logs, pool) for pool in pools))
    return {
        pool.id: replace(_depth(market, pool), stakes=stakes, stakes_unread=unread)
        for pool, (stakes, unread) in zip(pools, found, strict=True)
    }


async def _removed(
    context: TokenContext, market: Market
) -> tuple[dict[str, PoolDepth], Unread | None]:
    """Return the pools whose liquidity was pulled, and the reason if that could not be settled."""
    if sum(map(market.weight, market.pools)) >= ESTABLISHED_USD:
        return {}, None
    snapshot, logs = await context.snapshot(), pool_logs(context)
    pools, removed = market.pools[: 2 * _MOST_POOLS], {}
    try:
        histories = await asyncio.gather(*(pool.changes(snapshot, logs) for pool in pools))
        found = (
            removal_of(market, p, history.changes)
            for p, history in zip(pools, histories, strict=True)
        )
        if not (removals := list(filter(None, found))):
            return {}, None if market.live else next(
                (p.unread for p in histories if p.unread), None
            )
        for removal in removals:
            pool, usd = removal.pool, market.usd(removal.pool.quote, 2 * removal.quote)
            removed[pool.id] = replace(_depth(market, pool), removed=True, removed_usd=usd)
        largest = max(removals, key=lambda removal: removal.tokens)
        return ({}, MOVED) if await has_migrated(context, market, largest) else (removed, None)
    except UnreadableError as error:
        return removed, error.unread if removed or not market.live else None
