"""What a wallet holds, and what that would sell for. Amounts are raw units."""

from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from enum import StrEnum
from fractions import Fraction

from tick.domain.figure import Source
from tick.domain.quote import Asset
from tick.domain.unread import Unread

EMPTY_POOL_USD = 1
"""A pool with fewer dollars counts as empty, since removing liquidity leaves dust behind."""
NO_MARKET = Unread("Tick found no market for it", "It may trade elsewhere.")
TOO_MANY_TOKENS = Unread(
    "the wallet has more tokens than one check reads", "Check a token by its own address."
)


@dataclass(frozen=True, slots=True)
class Balance:
    asset: str
    """A token's address, or NATIVE. The wrapped coin is a token."""
    amount: int
    frozen: int = 0
    """Of `amount`, what the issuer keeps the wallet from moving."""


def is_round(amount: int) -> bool:
    """Airdrops come in round amounts and as single units, while a swap leaves odd digits."""
    return amount == 1 or amount % 1_000 == 0


@dataclass(frozen=True)
class Holdings:
    source: Source
    balances: Sequence[Balance]
    """None is zero. The coin and pinned assets come first, then the likelier to have value."""
    unread: Unread | None = None
    """Why there may be more."""


class Basis(StrEnum):
    CASH = "cash"
    """The coin at its pools' price, or a stablecoin at a dollar."""
    SOLD = "sale simulated"
    PARTLY_SOLD = "partly sellable"
    """Only the part that one sale could take is counted."""
    QUOTED = "quoted"
    """By a pool's own formula or an aggregator, for the whole amount."""
    ESTIMATED = "estimated"
    """From a market's price and depth."""


class Worthless(StrEnum):
    LOOK_ALIKE = "look-alike"
    UNSELLABLE = "unsellable"
    FROZEN = "frozen"


@dataclass(frozen=True)
class Price:
    source: Source
    basis: Basis
    unit_usd: Fraction
    """For one raw unit."""
    depth_usd: Fraction | None = None
    """All that sellers could take out, where that is known."""

    def usd(self, amount: int) -> Decimal:
        """An estimate slides as a constant-product pool would; other prices allow for size."""
        value, depth = amount * self.unit_usd, self.depth_usd
        if value and depth is not None:
            slides = self.basis is Basis.ESTIMATED
            value = value * depth / (value + depth) if slides else min(value, depth)
        return Decimal(value.numerator) / value.denominator


PriceResult = Price | Worthless | Unread


@dataclass(frozen=True)
class ListedPrice:
    """A market index's view of a token's top pool."""

    source: Source
    usd: Decimal
    """For a whole token."""
    depth_usd: Decimal
    change: Decimal | None
    """Percent over the last day."""


@dataclass(frozen=True)
class Appraisal:
    price: PriceResult
    asset: Asset | None = None
    """Its symbol and units. None where they were not read, or it states no decimals."""
    name: str | None = None
    """Hostile."""

    def usd(self, amount: int) -> Decimal | None:
        """What the amount would sell for: nothing if it is worthless, and None if unknown."""
        if isinstance(self.price, Unread):
            return None
        return self.price.usd(amount) if isinstance(self.price, Price) else Decimal(0)
