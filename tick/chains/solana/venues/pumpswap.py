"""PumpSwap's pools, to which pump.fun's coins graduate."""

from typing import Any

from tick.chains.solana.addresses import derive, key_bytes
from tick.chains.solana.layout import KEY, at_offsets
from tick.chains.solana.venues import pump_curve
from tick.chains.solana.venues.venue import Venue, anchor
from tick.sources.solana_rpc import SolanaRpc

PROGRAM = "pAMMBay6oceH9fJKBRHGP5D4bD4sWpmSwMn52FMfXEA"


def migrator(mint: str) -> str:
    return derive(pump_curve.PROGRAM, b"pool-authority", key_bytes(mint))


def pool_address(creator: str, mint: str, quote: str) -> str:
    return derive(PROGRAM, b"pool", bytes(2), *map(key_bytes, (creator, mint, quote)))


async def _mints(_rpc: SolanaRpc, _address: str, pool: Any) -> tuple[str, ...]:
    """A graduate's own pool is its coin's, whatever the quote. Others may be either way round."""
    migrator = derive(pump_curve.PROGRAM, b"pool-authority", key_bytes(pool.base_mint))
    return (pool.base_mint,) if pool.creator == migrator else (pool.base_mint, pool.quote_mint)


VENUE = Venue(
    program="pAMMBay6oceH9fJKBRHGP5D4bD4sWpmSwMn52FMfXEA",
    discriminators=anchor("Pool"),
    size=211,
    layout=at_offsets(creator=(11, KEY), base_mint=(43, KEY), quote_mint=(75, KEY)),
    mints=_mints,
)
