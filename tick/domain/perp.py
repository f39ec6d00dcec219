"""A perpetual futures market, its order book and its funding."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal

from tick.domain.amounts import percent_change, share
from tick.domain.figure import Source, Subject

EXCHANGE = "hyperliquid"
MAIN_DEX = ""
HOURS_A_YEAR = 8_760


def market_subject(name: str) -> Subject:
    return Subject(kind="market", chain=EXCHANGE, name=name)


def split_name(name: str) -> tuple[str, str]:
    """The dex and the ticker of "xyz:TSLA" or "BTC"."""
    dex, _, ticker = name.rpartition(":")
    return dex, ticker


def is_per_thousand(ticker: str) -> bool:
    """kPEPE is priced per thousand PEPE. KAS is just a coin."""
    return ticker[:1] == "k" and ticker[1:].isupper()


@dataclass(frozen=True)
class Perp:
    source: Source
    name: str
    """Exactly as the exchange spells it, with its dex. Hostile."""
    mark: Decimal
    """Stale once delisted."""
    oracle: Decimal
    previous_day: Decimal
    hourly_funding: Decimal
    """Percent. Longs pay when it is positive."""
    open_interest: Decimal
    """In coins."""
    volume_usd: Decimal
    max_leverage: int
    delisted: bool
    in_usdc: bool

    @property
    def funding_apr(self) -> Decimal:
        return self.hourly_funding * HOURS_A_YEAR

    @property
    def open_interest_usd(self) -> Decimal:
        return self.open_interest * self.mark

    @property
    def day_change(self) -> Decimal | None:
        return percent_change(self.previous_day, self.mark) if self.previous_day else None

    @property
    def oracle_gap(self) -> Decimal | None:
        return percent_change(self.oracle, self.mark) if self.oracle else None


@dataclass(frozen=True)
class PriceLevel:
    price: Decimal
    size: Decimal


@dataclass(frozen=True)
class Depth:
    usd: Decimal
    is_floor: bool
    """The exchange's answer ended inside the band, so there may be more."""


@dataclass(frozen=True)
class BookSide:
    levels: Sequence[PriceLevel]
    """Best first."""
    cut_off: bool

    def depth(self, mid: Decimal, band_percent: int) -> Depth:
        near = [
            level for level in self.levels if abs(percent_change(mid, level.price)) <= band_percent
        ]
        usd = sum((level.price * level.size for level in near), Decimal(0))
        return Depth(usd, self.cut_off and len(near) == len(self.levels))


@dataclass(frozen=True)
class OrderBook:
    source: Source
    bids: BookSide
    asks: BookSide

    @property
    def mid(self) -> Decimal | None:
        if not (self.bids.levels and self.asks.levels):
            return None
        return (self.bids.levels[0].price + self.asks.levels[0].price) / 2

    @property
    def spread(self) -> Decimal | None:
        mid = self.mid
        return share(self.asks.levels[0].price - self.bids.levels[0].price, mid) if mid else None


@dataclass(frozen=True)
class FundingHistory:
    source: Source
    payments: Sequence[tuple[datetime, Decimal]]
    """Each payment's time and percent, oldest first."""

    @property
    def hours(self) -> int:
        """Rounded, since payments are stamped a moment past the hour."""
        if not self.payments:
            return 0
        return round((self.payments[-1][0] - self.payments[0][0]).total_seconds() / 3_600)

    @property
    def apr(self) -> Decimal | None:
        """By time and not by row, so that a gap or a longer interval does not skew it."""
        if self.hours <= 0:
            return None
        return sum(rate for _, rate in self.payments[1:]) * Decimal(HOURS_A_YEAR) / self.hours
