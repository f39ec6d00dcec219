"""Stock tokens, and what their issuers, feeds and chains report about them."""

from dataclasses import dataclass
from datetime import UTC, datetime
from decimal import Decimal
from enum import StrEnum

from tick.domain import display
from tick.domain.figure import Source, Subject
from tick.domain.token import PinnedAsset

SYMBOL_PATTERN = r"[A-Za-z0-9][A-Za-z0-9.\-]{0,11}"
"""Every listed symbol matches this, so it is safe in a URL's path and as plain text."""


class Issuer(StrEnum):
    ROBINHOOD = "Robinhood"
    XSTOCKS = "xStocks"


@dataclass(frozen=True)
class Multiplier:
    """How many shares one whole token stands for. Dividends and splits change it."""

    source: Source
    before: Decimal
    after: Decimal | None = None
    changes_at: datetime | None = None

    @property
    def current(self) -> Decimal:
        return self.after if self.after and not self.is_pending else self.before

    @property
    def is_pending(self) -> bool:
        """Whether a change is still to come. A past change keeps its date, so the value must
        differ."""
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
    """The name of the company or fund, which is untrusted text."""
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
    """The issuer's price of one share, without the multiplier, as of `source.time`."""

    source: Source
    price: Decimal | None
    """None while the issuer gives no price."""
    halted: bool | None
    closed: bool = False
    bid: Decimal | None = None
    ask: Decimal | None = None


@dataclass(frozen=True)
class FeedPrice:
    """An oracle's price of one token, which already includes the multiplier."""

    source: Source
    price: Decimal
    updated: datetime
    paused: bool


@dataclass(frozen=True)
class StockState:
    """A stock token's state on its chain."""

    source: Source
    multiplier: Multiplier
    paused: bool
