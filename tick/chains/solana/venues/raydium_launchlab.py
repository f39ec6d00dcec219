"""Raydium's LaunchLab curves."""

from tick.chains.solana.layout import KEY, at_offsets
from tick.chains.solana.venues.venue import Venue, anchor, launched_mint

VENUE = Venue(
    program="LanMV9sAd7wArD4vJFi2qDdfnVhFxYSUg6eADduJ3uj",
    discriminators=anchor("PoolState"),
    size=429,
    layout=at_offsets(base_mint=(205, KEY)),
    mints=launched_mint,
)
