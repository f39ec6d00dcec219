"""Meteora's dynamic bonding curves."""

from tick.chains.solana.layout import KEY, at_offsets
from tick.chains.solana.venues.venue import Venue, anchor, launched_mint

VENUE = Venue(
    program="dbcij3LWUppWqq96dh6gJWwBifmcGfLSB5D4DuSMaqN",
    discriminators=anchor("VirtualPool", "TransferHookPool"),
    size=424,
    layout=at_offsets(base_mint=(136, KEY)),
    mints=launched_mint,
)
