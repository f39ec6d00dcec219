"""The depth of a token's pools, and who can withdraw it."""

from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from enum import StrEnum

from tick.domain.figure import Source
from tick.domain.unread import Unread

TRAP_FEE = 20
"""Percent. No market trades at this fee: such pools are opened to catch careless routers."""
WITHDRAWN_TO_LEFT = 10
"""A withdrawal that left over a tenth of its size in the pools did not end the market."""
MOVED = Unread(
    "its pool was emptied, and the liquidity seems to have moved to one that Tick does not read",
    "Check it elsewhere before you trade.",
)


class Custody(StrEnum):
    BURNED = "burned"
    CURVE = "held by the launch curve"
    LOCKED = "locked"
    WITHDRAWABLE = "withdrawable"
    UNKNOWN_CONTRACT = "in an unknown contract"


@dataclass(frozen=True)
class Stake:
    """A part of a pool, as LP tokens or as positions."""

    custody: Custody
    share: Decimal
    """Percent of the pool."""
    holder: str | None = None
    """None for burned LP, and for small stakes that were summed."""
    until: datetime | None = None
    """When a lock ends. None for one that is permanent."""


@dataclass(frozen=True)
class PoolDepth:
    venue: str
    address: str
    quote: str
    usd: Decimal | None
    """Both sides together, counting the token at no more than the quote asset that backs it.
    None where the quote asset has no dollar price."""
    token_reserve: int
    """Raw units that, sold into the pool at once, would quarter a constant-product price."""
    fee: Decimal | None
    """Percent of each swap."""
    stakes: tuple[Stake, ...] = ()
    stakes_unread: Unread | None = None
    """Why the stakes add up to less than the whole pool, if they do."""
    removed: bool = False
    """It held liquidity that has been withdrawn, and did not migrate to another pool. Anyone can
    open and empty a pool, so set it only for one that held a real part of the supply."""
    removed_usd: Decimal | None = None
    """What was withdrawn, counted as `usd` is, where that is known."""

    @property
    def is_trap(self) -> bool:
        return self.fee is not None and self.fee >= TRAP_FEE


@dataclass(frozen=True)
class Liquidity:
    source: Source
    venues: tuple[str, ...]
    """The names of those that were read."""
    pools: tuple[PoolDepth, ...]
    """The best real pool first."""
    price_usd: Decimal | None
    """Of one whole token, in the best pool."""
    unread: Unread | None = None
    """Set where a venue could not be read, so that more pools may exist."""
    since: int | None = None
    """A time at which the best pool's own state shows that it already had liquidity."""
