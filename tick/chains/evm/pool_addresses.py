"""Finds the pools and lockers that hold a token for others, and so do not count as its owners."""

import asyncio
from collections.abc import Mapping

from tick.chains.evm.identify import PAIR_GETTERS
from tick.chains.evm.market import read_market
from tick.chains.evm.token_context import TokenContext
from tick.chains.evm.venues.venue import Pool
from tick.chains.shared_reads import once
from tick.domain.holders import HolderKind

_CONTRACTS_ASKED = 4


@once
async def pooled_holders(context: TokenContext) -> dict[str, HolderKind]:
    """Map pools, the PoolManager and bonding curves to POOL, and known lockers to LOCKER."""
    snapshot = await context.snapshot()
    market, custodians = await asyncio.gather(
        read_market(context),
        asyncio.gather(*(venue.custodians(snapshot, context.address) for venue in context.venues)),
    )
    pools = [pool.address for pool in (*market.pools, *market.traps)]
    pools += (address for listed in custodians for address in listed)
    lockers = dict.fromkeys(context.chain.lockers.kinds, HolderKind.LOCKER)
    return lockers | dict.fromkeys(pools, HolderKind.POOL)


async def pools_among(
    context: TokenContext, contracts: Mapping[str, int], supply: int
) -> dict[str, Pool]:
    """Return the pools among a token's large contract holders, by address. This is the only way to
    find a pool against an asset that Tick does not price."""
    large = (each for each, amount in contracts.items() if amount * 100 >= supply)
    asked = [each for each in large if each != context.address][:_CONTRACTS_ASKED]
    found = await asyncio.gather(*(_pools_named_by(context, contract) for contract in asked))
    return {pool.address: pool for pools in found for pool in pools if pool.address in asked}


async def _pools_named_by(context: TokenContext, contract: str) -> list[Pool]:
    """Ask the venues for their pools of the pair that the contract claims to trade."""
    snapshot, token = await context.snapshot(), context.address
    assets = await asyncio.gather(*(snapshot.view(contract, side) for side in PAIR_GETTERS))
    if not all(assets) or assets.count(token) != 1:
        return []
    quote = assets[assets[0] == token]
    asked = (venue.pools(snapshot, token, quote) for venue in context.venues if not venue.vault)
    return [pool for pools in await asyncio.gather(*asked) for pool in pools]
