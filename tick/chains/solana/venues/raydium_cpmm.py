"""Raydium's constant-product pools."""

from tick.chains.solana.layout import KEY, at_offsets
from tick.chains.solana.venues.venue import Venue, anchor

VENUE = Venue(
    program="CPMMoo8L3F4NbTegBCKVNunggL7H1ZpdTHKxQB5qKP1C",
    discriminators=anchor("PoolState"),
    size=637,
    layout=at_offsets(first_mint=(168, KEY), second_mint=(200, KEY)),
)
