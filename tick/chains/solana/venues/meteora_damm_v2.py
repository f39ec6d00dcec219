"""Meteora's DAMM v2 pools."""

from tick.chains.solana.layout import KEY, at_offsets
from tick.chains.solana.venues.venue import Venue, anchor

VENUE = Venue(
    program="cpamdpZCGKUy5JxQXB4dcpGPiikHawvSWAd6mEn1sGG",
    discriminators=anchor("Pool"),
    size=1112,
    layout=at_offsets(first_mint=(168, KEY), second_mint=(200, KEY)),
)
