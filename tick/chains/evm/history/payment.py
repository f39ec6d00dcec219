"""A wallet's first money, before it is known what kind of payer sent it."""

from typing import NamedTuple

# About a dollar of ether. Less is what a stranger sends to get into a wallet's history.
COIN_DUST = 5 * 10**14


class Payment(NamedTuple):
    block: int
    position: int
    """Of the transaction in its block."""
    transaction: str
    time: int | None
    payer: str
    asset: str
    amount: int
