"""The venues that Tick reads."""

from tick.chains.solana.rpc.client import Account
from tick.chains.solana.venues import (
    meteora_damm_v1,
    meteora_damm_v2,
    meteora_dbc,
    meteora_dlmm,
    orca,
    pump_curve,
    pumpswap,
    raydium_clmm,
    raydium_cpmm,
    raydium_launchlab,
    raydium_v4,
)
from tick.chains.solana.venues.venue import Venue

VENUES = (
    meteora_damm_v1.VENUE,
    meteora_damm_v2.VENUE,
    meteora_dbc.VENUE,
    meteora_dlmm.VENUE,
    orca.VENUE,
    pump_curve.VENUE,
    pumpswap.VENUE,
    raydium_clmm.VENUE,
    raydium_cpmm.VENUE,
    raydium_launchlab.VENUE,
    raydium_v4.VENUE,
)
DECODED = tuple(venue for venue in VENUES if venue.decode)
BY_AUTHORITY = {venue.authority: venue for venue in VENUES if venue.authority}
LARGEST_POOL_BYTES = max(venue.size for venue in VENUES)


def venue_of(account: Account) -> Venue | None:
    """The venue of which this account is a pool or a curve."""
    return next((venue for venue in VENUES if venue.has_pool(account)), None)
