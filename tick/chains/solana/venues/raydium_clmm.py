"""Raydium's concentrated-liquidity pools."""

from tick.chains.solana.layout import KEY, at_offsets
from tick.chains.solana.venues.venue import Venue, anchor

VENUE = Venue(
    program="CAMMCzo5YL8w4VFF8KVHrK22GGUsp5VTaW7grrKgrWqK",
    discriminators=anchor("PoolState"),
    size=1544,
    layout=at_offsets(first_mint=(73, KEY), second_mint=(105, KEY)),
)
