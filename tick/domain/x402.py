"""What an x402 seller was paid, and where its money went. All of it is in stablecoins."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from decimal import Decimal

from tick.domain.figure import Source
from tick.domain.unread import Unread

WINDOW_SECONDS = 24 * 3_600
TRACE_SECONDS = 30 * WINDOW_SECONDS
"""The least that is traced back. A node that gives more at no cost is read further."""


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


def total_usd(transfers: Iterable[StablecoinTransfer]) -> Decimal:
    return sum((transfer.usd for transfer in transfers), Decimal(0))


@dataclass(frozen=True)
class SellerPayments:
    source: Source
    payments: Sequence[StablecoinTransfer]
    """Those of the window. The sender is the buyer, never the facilitator."""
    unread: Unread | None = None
    """Why there may be more."""


@dataclass(frozen=True)
class WalletTransfers:
    """What one wallet sent, or what it received."""

    moves: Sequence[StablecoinTransfer]
    unread: Unread | None = None
    """Why the traced period was not read whole."""
    is_sample: bool = False
    """It moves too much to be read whole, and these are mostly its latest moves."""


@dataclass(frozen=True)
class RegisteredAgent:
    id: int
    owner: str
    wallet: str | None
    """Where it is paid. A change of owner clears it."""
    uri: str
    """Hostile, and never fetched."""
    source: Source


@dataclass(frozen=True)
class Registration:
    age: int
    """Seconds."""
    registrant: str | None
    """None where it lies before the logs that were read, so that `age` is only the least."""


@dataclass(frozen=True, slots=True)
class Rating:
    reviewer: str
    tag: str
    """Hostile. Each tag has a scale of its own."""
    value: Decimal


@dataclass(frozen=True)
class Feedback:
    ratings: Sequence[Rating]
    """Without the revoked ones."""
    unread_reviewers: int
