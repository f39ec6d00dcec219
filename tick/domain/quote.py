"""The price of one swap. Amounts are raw units; None is unknown, never zero."""

from dataclasses import dataclass
from decimal import Context, Decimal
from fractions import Fraction

from tick.domain.amounts import whole_units
from tick.domain.figure import Source
from tick.domain.sale import Tax
from tick.domain.stock import Stock
from tick.domain.unread import Unread

_EXACT = Context(prec=120)

NATIVE = "native"
"""Stands for the chain's own coin where a token address is expected."""


@dataclass(frozen=True)
class Asset:
    source: Source
    address: str
    """Or NATIVE."""
    symbol: str | None
    """Hostile unless `pinned`."""
    decimals: int
    pinned: bool
    multiplier: Decimal = Decimal(1)
    """By which wallets scale its amounts."""
    stock: Stock | None = None

    def shown(self, raw: int) -> Decimal:
        return _EXACT.multiply(whole_units(raw, self.decimals), self.multiplier)

    def raw(self, shown: Decimal) -> int:
        return int(Fraction(shown) * 10**self.decimals / Fraction(self.multiplier))


@dataclass(frozen=True)
class Quote:
    source: Source
    amount_in: int
    amount_out: int
    route: tuple[str, ...]
    """The venues' names, in order. An aggregator's are hostile text."""
    price_impact: Decimal | None = None
    """Percent. Negative where the price is better than the aggregator's reference."""
    pool_fee: Decimal | None = None
    tax: Decimal | None = None
    """Percent that the tokens keep. Where it is known, `amount_out` is net of it."""
    service_fee: Decimal | None = None
    """Percent that the aggregator keeps, already out of `amount_out`. It is not the token's."""
    network_fee: int | None = None
    """In raw units of the chain's coin, on top of `amount_in`."""
    usd_in: Decimal | None = None
    usd_out: Decimal | None = None
    sold_token_tax: Tax | None = None
    """As the aggregator reports it. Tick did not measure it."""
    bought_token_tax: Tax | None = None
    is_own: bool = False
    """Priced by Tick, and so already net of the taxes that it measures."""


@dataclass(frozen=True)
class NoRoute(Unread):
    """The aggregator answered and has no way to trade it. It drops thin pools and stale curves,
    so this does not prove that the token cannot be sold."""

    remedy: str = "That does not prove that it cannot be traded elsewhere."


@dataclass(frozen=True)
class Refused(Unread):
    """The aggregator will not quote it, for legal or compliance reasons."""

    remedy: str = "That is no finding about the token."


def kept(*percents: Decimal | None) -> Decimal:
    """The fraction that is left after each known charge in turn."""
    left = Decimal(1)
    for percent in filter(None, percents):
        left *= 1 - percent / 100
    return left


def compounded(*percents: Decimal | None) -> Decimal:
    """The percentage that these charges take together."""
    return 100 - 100 * kept(*percents)
