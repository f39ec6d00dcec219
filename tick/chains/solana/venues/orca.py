"""Orca's Whirlpools."""

from tick.chains.solana.layout import KEY, at_offsets
from tick.chains.solana.venues.venue import Venue, anchor

VENUE = Venue(
    program="whirLbMiicVdio4qvUfM5KAg6Ct8VwpYzGff3uctyCc",
    discriminators=anchor("Whirlpool"),
    size=653,
    layout=at_offsets(first_mint=(101, KEY), second_mint=(181, KEY)),
)
