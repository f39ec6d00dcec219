"""What happened when Tick tried to buy a token and sell it again. Percents run to 100."""

from dataclasses import dataclass
from decimal import Decimal

from tick.domain.figure import Source

TRIAL_USD = 100


@dataclass(frozen=True)
class Trial:
    """Where and at what size the trade was tried."""

    source: Source
    venue: str
    pool: str
    size: Decimal
    """In dollars, unless `coin` is set."""
    coin: str | None = None
    """The native coin's symbol, where it has no dollar price and so measures the size."""
    reduced: bool = False
    """The pool is too thin for the usual size."""


@dataclass(frozen=True)
class RoundTrip:
    trial: Trial
    loss: Decimal
    """With tax and pool fees, without gas."""
    tax: Decimal
    """Of the buy and the sale together."""
    pool_fee: Decimal
    """Of each swap."""
    price_impact: Decimal
    """Of the buy. Selling straight back reverses it, so it is no part of the loss."""
    sold_share: Decimal = Decimal(100)
    """Of the tokens bought, where selling all of them failed."""
    transfer_failed: bool = False
    executed: bool = True
    """False where the amounts come from the pool's own formula, and only transfers were run."""


@dataclass(frozen=True)
class SaleFailed:
    """Buying works and getting out does not."""

    trial: Trial
    reason: str
    """A code-written clause: "selling the same tokens failed"."""


@dataclass(frozen=True)
class BuyFailed:
    """It shows nothing about selling: trading may not be open yet."""

    trial: Trial


@dataclass(frozen=True)
class NoPool:
    source: Source
    venues: tuple[str, ...]
    """The names of those that were read."""
    only_empty: bool = False
    """There is a pool, with next to nothing in it."""


@dataclass(frozen=True)
class TransfersBlocked:
    """The token's own state stops every transfer, so no trade needs trying."""

    source: Source
    reason: str
    """A code-written clause: "transfers are paused"."""


Sale = RoundTrip | SaleFailed | BuyFailed | NoPool | TransfersBlocked
