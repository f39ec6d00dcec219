"""The addresses that hold a token for others, and so are none of its owners."""

from tick.chains.evm.look import Look
from tick.chains.evm.market import read_market
from tick.chains.shared_reads import once
from tick.domain.holders import HolderKind


@once
async def pooled_holders(look: Look) -> dict[str, HolderKind]:
    """Pools, the PoolManager and launch curves as POOL, and the known lockers as LOCKER."""
    market = await read_market(look)
    pools = [pool.address for pool in (*market.pools, *market.traps)]
    vaults = [venue.vault for venue in look.venues if venue.vault]
    lockers = dict.fromkeys(look.chain.lockers.kinds, HolderKind.LOCKER)
    return lockers | dict.fromkeys([*pools, *vaults], HolderKind.POOL)
