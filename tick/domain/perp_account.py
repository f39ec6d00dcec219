"""A trader's account on a perpetual futures exchange."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal

from tick.domain.change import change
from tick.domain.figure import Source


@dataclass(frozen=True)
class Position:
    source: Source
    market: str
    """Hostile."""
    size: Decimal
    """In coins; negative for a short."""
    entry: Decimal | None
    value_usd: Decimal
    unrealized_usd: Decimal
    return_on_margin: Decimal
    leverage: int
    isolated: bool | None
    """None for a kind of margin that Tick does not know."""
    liquidation_price: Decimal | None
    """None where the exchange gives none."""
    funding_paid_usd: Decimal | None
    """Since it was opened; negative where it was received."""

    @property
    def mark(self) -> Decimal:
        return self.value_usd / abs(self.size)

    @property
    def liquidation_distance(self) -> Decimal | None:
        """The move against the position, in percent, that reaches its liquidation price."""
        if not (self.liquidation_price and self.mark):
            return None
        move = change(self.mark, self.liquidation_price)
        return max(Decimal(0), move if self.size < 0 else -move)


@dataclass(frozen=True)
class DexAccount:
    source: Source
    dex: str
    equity_usd: Decimal
    withdrawable_usd: Decimal
    positions: Sequence[Position]


@dataclass(frozen=True)
class SpotBalance:
    source: Source
    coin: str
    """Hostile."""
    amount: Decimal
    usd: Decimal | None


@dataclass(frozen=True)
class Fills:
    """Totals over the latest perp fills."""

    source: Source
    count: int
    since: datetime | None
    cut_off: bool
    volume_usd: Decimal
    closed_pnl_usd: Decimal
    """Before fees and funding."""
    fees: dict[str, Decimal]
    """By token, net of rebates."""
    liquidated: int


@dataclass(frozen=True)
class Transfers:
    """Through the exchange's bridge. Moves within the exchange are left out."""

    source: Source
    deposited_usd: Decimal
    withdrawn_usd: Decimal
