"""A swap's assets and its price. Amounts are raw units, and None means unknown, never zero."""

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
    """One side of a swap, with what is needed to show its amounts."""

    source: Source
    address: str
    """The token's address, or NATIVE."""
    symbol: str | None
    """Untrusted text unless the asset is `pinned`."""
    decimals: int
    pinned: bool
    multiplier: Decimal = Decimal(1)
    """The factor by which wallets scale its amounts."""
    stock: Stock | None = None

    def shown(self, raw: int) -> Decimal:
        """Convert raw units to the amount that a wallet shows."""
        return _EXACT.multiply(whole_units(raw, self.decimals), self.multiplier)

    def raw(self, shown: Decimal) -> int:
        """Convert an amount that a wallet shows to raw units."""
        return int(Fraction(shown) * 10**self.decimals / Fraction(self.multiplier))


@dataclass(frozen=True)
class Quote:
    source: Source
    amount_in: int
    amount_out: int
    route: tuple[str, ...]
    """The venues' names, in order. Names from an aggregator are untrusted text."""
    price_impact: Decimal | None = None
    """In percent. It is negative if the price is better than the aggregator's reference."""
    pool_fee: Decimal | None = None
    tax: Decimal | None = None
    """The percentage that the tokens keep. If it is known, `amount_out` is net of it."""
    service_fee: Decimal | None = None
    """The percentage that the aggregator keeps, which is no token tax. `amount_out` is net of
    it."""
    network_fee: int | None = None
    """The gas cost in raw units of the native coin, paid on top of `amount_in`."""
    usd_in: Decimal | None = None
    usd_out: Decimal | None = None
    sold_token_tax: Tax | None = None
    """The tax as the aggregator reports it. Tick did not measure it."""
    bought_token_tax: Tax | None = None
    is_own: bool = False
    """Whether Tick priced the swap itself, so that it is net of the taxes that Tick measures."""


@dataclass(frozen=True)
class NoRoute(Unread):
    """The aggregator answered but found no route. It drops thin pools and stale curves, so this
    does not prove that the token cannot be sold."""

    remedy: str = "That does not prove that it cannot be traded elsewhere."


@dataclass(frozen=True)
class Refused(Unread):
    """The aggregator will not quote it, for legal or compliance reasons."""

    remedy: str = "That is no finding about the token."


def kept(*percents: Decimal | None) -> Decimal:
    """Return the fraction that is left after each known charge, given in percent, in turn."""
    left = Decimal(1)
    for percent in filter(None, percents):
        left *= 1 - percent / 100
    return left


def compounded(*percents: Decimal | None) -> Decimal:
    """Return the percentage that these charges take together."""
    return 100 - 100 * kept(*percents)
