"""Raydium's AMM v4 pools."""

from tick.chains.solana.layout import KEY, at_offsets
from tick.chains.solana.venues.venue import Venue

VENUE = Venue(
    program="675kPX9MHTjS2zt1qfr1NYHuzeLXfQM9H24wFSUt1Mp8",
    discriminators=(),
    size=752,
    layout=at_offsets(first_mint=(400, KEY), second_mint=(432, KEY)),
)
