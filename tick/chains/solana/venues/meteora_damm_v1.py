"""Meteora's DAMM v1 pools, whose size varies with their age."""

from tick.chains.solana.layout import KEY, at_offsets
from tick.chains.solana.venues.venue import Venue, account_discriminators

VENUE = Venue(
    name="Meteora DAMM v1",
    program="Eo7WjKq67rjJQSZxS6z3YkapzY3eMj6Xy8X5EQVn5UaB",
    discriminators=account_discriminators("Pool"),
    size=234,
    layout=at_offsets(first_mint=(40, KEY), second_mint=(72, KEY)),
)
