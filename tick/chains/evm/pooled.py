"""The addresses that hold a token for others, and so are none of its owners."""

import asyncio

from tick.chains.evm.look import Look
from tick.chains.evm.market import read_market
from tick.chains.shared_reads import once
from tick.domain.holders import HolderKind


@once
async def pooled_holders(look: Look) -> dict[str, HolderKind]:
    """Pools, the PoolManager and launch curves as POOL, and the known lockers as LOCKER."""
    snapshot = await look.snapshot()
    market, custodians = await asyncio.gather(
        read_market(look),
        asyncio.gather(*(venue.custodians(snapshot, look.address) for venue in look.venues)),
    )
    pools = [pool.address for pool in (*market.pools, *market.traps)]
    pools += (address for listed in custodians for address in listed)
    lockers = dict.fromkeys(look.chain.lockers.kinds, HolderKind.LOCKER)
    return lockers | dict.fromkeys(pools, HolderKind.POOL)
