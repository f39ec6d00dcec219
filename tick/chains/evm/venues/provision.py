"""A pool's liquidity by provider, and over time."""

from collections.abc import Sequence
from dataclasses import dataclass

from tick.domain.unread import Unread

MOST_PROVIDERS = 20
"""The largest ones, which are read one by one."""
NEARLY_ALL = 98
"""With this percentage of a pool's holders known from state, the rest is not worth a scan."""


@dataclass(frozen=True)
class Holding:
    holder: str
    size: int
    asset: str | None = None
    """The LP token, or the contract that issued the position's NFT."""
    nft: int | None = None


@dataclass(frozen=True)
class Provision:
    holdings: Sequence[Holding]
    total: int
    """The whole pool, in the unit of the holdings' sizes."""
    unread: Unread | None = None
    scattered: int = 0
    """Held by others, of whom each is known to have less than any listed."""


@dataclass(frozen=True)
class Change:
    """Raw units, negative for a withdrawal."""

    block: int
    tokens: int
    quote: int


@dataclass(frozen=True)
class Changes:
    changes: Sequence[Change] = ()
    unread: Unread | None = None
