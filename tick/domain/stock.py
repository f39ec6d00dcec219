"""An issuer's token that tracks a share, and what is known of its price."""

from dataclasses import dataclass
from datetime import UTC, datetime
from decimal import Decimal
from enum import StrEnum

from tick.domain import display
from tick.domain.figure import Source, Subject
from tick.domain.token import PinnedAsset

SYMBOL_PATTERN = r"[A-Za-z0-9][A-Za-z0-9.\-]{0,11}"
"""Every listed symbol fits it, so a symbol can go in a URL's path or be shown as plain words."""


class Issuer(StrEnum):
    ROBINHOOD = "Robinhood"
    XSTOCKS = "xStocks"


@dataclass(frozen=True)
class Multiplier:
    """Shares for each whole token. Dividends and splits change it."""

    source: Source
    before: Decimal
    after: Decimal | None = None
    changes_at: datetime | None = None

    @property
    def current(self) -> Decimal:
        return self.after if self.after and not self.is_pending else self.before

    @property
    def is_pending(self) -> bool:
        """A change that is over keeps its date, so only a different value counts."""
        now = self.source.time if self.source.block and self.source.time else datetime.now(UTC)
        changes = self.after is not None and self.after != self.before
        return changes and (self.changes_at is None or now < self.changes_at)


@dataclass(frozen=True)
class Stock:
    source: Source
    issuer: Issuer
    chain: str
    address: str
    symbol: str
    name: str
    """The company or fund. Hostile."""
    decimals: int
    active: bool | None = True
    """None where the issuer gives a status that Tick does not know."""
    multiplier: Multiplier | None = None

    @property
    def ticker(self) -> str:
        return self.symbol.removesuffix("x") if self.issuer is Issuer.XSTOCKS else self.symbol

    @property
    def subject(self) -> Subject:
        return Subject(kind="market", chain=self.chain, address=self.address, name=self.symbol)

    @property
    def pinned(self) -> PinnedAsset:
        suffix = "xStock" if self.issuer is Issuer.XSTOCKS else "• Robinhood Token"
        name = display.printable(f"{self.name} {suffix}")
        return PinnedAsset(self.address, self.symbol, name, self.issuer.value, self.decimals)


@dataclass(frozen=True)
class SharePrice:
    """The issuer's price of one share, without the multiplier. Its time is the source's."""

    source: Source
    price: Decimal | None
    """None while the issuer gives none."""
    halted: bool | None
    closed: bool = False
    bid: Decimal | None = None
    ask: Decimal | None = None


@dataclass(frozen=True)
class FeedPrice:
    """An oracle's price of one token, which already holds the multiplier."""

    source: Source
    price: Decimal
    updated: datetime
    paused: bool


@dataclass(frozen=True)
class StockState:
    """What the token's own chain says."""

    source: Source
    multiplier: Multiplier
    paused: bool
