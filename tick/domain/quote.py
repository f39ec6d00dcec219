"""The price of one swap. Amounts are raw units; None is unknown, never zero."""

from dataclasses import dataclass
from decimal import Decimal

from tick.domain.figure import Source

NATIVE = "native"
"""Stands for the chain's own coin where a token address is expected."""


@dataclass(frozen=True)
class Quote:
    source: Source
    amount_in: int
    amount_out: int
    route: tuple[str, ...]
    """The venues' names, in order."""
    price_impact: Decimal | None = None
    pool_fee: Decimal | None = None
    tax: Decimal | None = None
    """Percent that the tokens keep. Where it is known, `amount_out` is net of it."""
