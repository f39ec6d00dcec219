"""What a token keeps of each trade or transfer, in percent. None is unmeasured, never zero."""

from dataclasses import dataclass
from decimal import Decimal

from tick.domain.figure import Source


@dataclass(frozen=True)
class ScheduledTax:
    rate: Decimal
    epoch: int


@dataclass(frozen=True)
class Tax:
    source: Source
    buy: Decimal | None
    sell: Decimal | None
    transfer: Decimal | None
    cap: Decimal | None = None
    """The most that one transfer can be charged, in whole tokens, where that can bind."""
    scheduled: ScheduledTax | None = None
