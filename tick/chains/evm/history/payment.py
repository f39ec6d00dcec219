"""A wallet's first money, before it is known what kind of payer sent it."""

from typing import NamedTuple

# About a dollar of ether. Smaller amounts are what strangers send to poison a wallet's history.
COIN_DUST = 5 * 10**14


class Payment(NamedTuple):
    """A wallet's first incoming payment, before its payer has been classified."""

    block: int
    position: int
    """The transaction's index in its block."""
    transaction: str
    time: int | None
    payer: str
    asset: str
    amount: int
