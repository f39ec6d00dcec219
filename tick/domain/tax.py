"""What a token keeps of each trade or transfer, in percent. None is unmeasured, never zero."""

from dataclasses import dataclass
from decimal import Decimal

from tick.domain.figure import Source
from tick.domain.sale import Scenario
from tick.domain.unread import Unread


@dataclass(frozen=True)
class ScheduledTax:
    rate: Decimal
    epoch: int


@dataclass(frozen=True)
class OtherRate:
    """Of a buy or a sale that was tried on another occasion than the usual test's."""

    occasion: Scenario
    rate: Decimal


@dataclass(frozen=True)
class Tax:
    source: Source
    buy: Decimal | None
    sell: Decimal | None
    transfer: Decimal | None
    cap: Decimal | None = None
    """The most that one transfer can be charged, in whole tokens, where that can bind."""
    scheduled: ScheduledTax | None = None
    buy_levy: Decimal = Decimal(0)
    sell_levy: Decimal = Decimal(0)
    """What a pool's hook or a launch's creator keeps. It is not the token's, but costs as much."""
    others: tuple[OtherRate, ...] = ()
    reported: "Tax | None" = None
    """An aggregator's own figures. They can raise a doubt, and never clear."""
    gap: Unread | None = None
    """Something unread that could hide a higher rate."""
