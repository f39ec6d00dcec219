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

Funders = Mapping[str, str | Unread | None]
"""For each wallet that was traced, the private wallet whose stablecoins it spends. None where they
came from an exchange, a hub, a mint or the seller, or before the traced period."""


@dataclass(frozen=True, slots=True)
class StablecoinTransfer:
    transaction: str
    place: tuple[int, int]
    """Its block, and its order there."""
    sender: str
    recipient: str
    usd: Decimal
    in_window: bool
    coin: str


@dataclass(frozen=True)
class Sales:
    source: Source
    payments: Sequence[StablecoinTransfer]
    """Those of the window. The sender is the buyer, never the facilitator."""
    unread: Unread | None = None
    """Why there may be more."""


@dataclass(frozen=True)
class Statement:
    """What one wallet sent, or what it received."""

    moves: Sequence[StablecoinTransfer]
    unread: Unread | None = None
    """Why the traced period was not read whole."""
    is_sample: bool = False
    """It moves too much to be read whole, and these are mostly its latest moves."""


@dataclass(frozen=True)
class Trail:
    """The seller's money for two hops forward, and its payers' for two hops back."""

    seller: str
    sales: Sales
    outflows: Mapping[str, Statement]
    """Of the seller, and of those that were read among its payees and payers."""
    kinds: Mapping[str, PartyKind] = field(default_factory=dict)
    exchanges: Collection[str] = ()
    """The listed ones among all who were sent money."""
    funders: Funders = field(default_factory=dict)
    """Of the largest payers, and of their funders."""
