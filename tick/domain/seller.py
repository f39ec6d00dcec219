"""What an x402 seller was paid, and where its money went. All of it is in stablecoins."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal

from tick.domain.activity import PartyKind
from tick.domain.figure import Source
from tick.domain.unread import Unread

WINDOW_SECONDS = 24 * 3_600
TRACE_SECONDS = 30 * WINDOW_SECONDS
"""The least that is traced back. A node that gives more at no cost is read further."""


@dataclass(frozen=True, slots=True)
class DollarMove:
    transaction: str
    place: tuple[int, int]
    """Its block, and its order there."""
    sender: str
    recipient: str
    usd: Decimal
    in_window: bool


@dataclass(frozen=True)
class Sales:
    source: Source
    payments: Sequence[DollarMove]
    """Those of the window. The sender is the buyer, never the facilitator."""
    unread: Unread | None = None
    """Why there may be more."""


@dataclass(frozen=True)
class Outflow:
    """What one wallet sent."""

    moves: Sequence[DollarMove]
    unread: Unread | None = None
    """Why the traced period was not read whole."""
    is_sample: bool = False
    """It sends too much to be read whole, and these are its latest moves."""


@dataclass(frozen=True)
class Trail:
    """The seller's money, for two hops."""

    seller: str
    sales: Sales
    outflows: Mapping[str, Outflow]
    """Of the seller, and of those that were read among its payees and payers."""
    kinds: Mapping[str, PartyKind] = field(default_factory=dict)
    exchanges: Collection[str] = ()
    """The listed ones among all who were sent money."""
