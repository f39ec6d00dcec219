"""A token as a market index lists it."""

from dataclasses import dataclass
from decimal import Decimal

from tick.domain.figure import Source


@dataclass(frozen=True)
class Listing:
    """Its pools, summed. Names are hostile, and anyone can get a token listed."""

    source: Source
    chain: str
    address: str
    name: str | None
    symbol: str | None
    since: int | None = None
    """When its oldest pool was made, in Unix seconds."""
    liquidity_usd: Decimal | None = None
    volume_usd: Decimal | None = None
    """Over the last day."""
    price_usd: Decimal | None = None
