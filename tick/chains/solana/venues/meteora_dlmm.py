"""Meteora's DLMM pairs."""

from tick.chains.solana.layout import KEY, at_offsets
from tick.chains.solana.venues.venue import Venue, anchor

VENUE = Venue(
    program="LBUZKhRxPF3XUpBCjp4YzTKgLccjZhTSDM9YuVaPwxo",
    discriminators=anchor("LbPair"),
    size=904,
    layout=at_offsets(first_mint=(88, KEY), second_mint=(120, KEY)),
)
