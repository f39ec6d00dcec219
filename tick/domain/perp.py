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
    """Split a name such as "xyz:TSLA" or "BTC" into its dex and its ticker."""
    dex, _, ticker = name.rpartition(":")
    return dex, ticker


def is_per_thousand(ticker: str) -> bool:
    """Return whether the market is priced per thousand coins, as kPEPE is and KAS is not."""
    return ticker[:1] == "k" and ticker[1:].isupper()


@dataclass(frozen=True)
class Perp:
    source: Source
    name: str
    """The name as the exchange spells it, with its dex. It is untrusted text."""
    mark: Decimal
    """The mark price, which is stale once the market is delisted."""
    oracle: Decimal
    previous_day: Decimal
    hourly_funding: Decimal
    """The funding rate in percent. Longs pay when it is positive."""
    open_interest: Decimal
    """The open interest in coins, not dollars."""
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
    """Whether the exchange's answer ended inside the band, so that `usd` is a lower bound."""


@dataclass(frozen=True)
class BookSide:
    levels: Sequence[PriceLevel]
    """The price levels, best first."""
    cut_off: bool

    def depth(self, mid: Decimal, band_percent: int) -> Depth:
        """Sum the orders within `band_percent` of the mid price."""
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
    """Each payment's time and rate in percent, oldest first."""

    @property
    def hours(self) -> int:
        """The span of the payments, rounded because each is stamped a moment past the hour."""
        if not self.payments:
            return 0
        return round((self.payments[-1][0] - self.payments[0][0]).total_seconds() / 3_600)

    @property
    def apr(self) -> Decimal | None:
        """The average yearly rate. It divides by time, not by rows, so that gaps do not skew it."""
        if self.hours <= 0:
            return None
        return sum(rate for _, rate in self.payments[1:]) * Decimal(HOURS_A_YEAR) / self.hours
