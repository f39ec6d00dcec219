"""What a chain reports about x402 sellers' stablecoin payments and about ERC-8004 agents."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from decimal import Decimal

from tick.domain.figure import Source
from tick.domain.unread import Unread

WINDOW_SECONDS = 24 * 3_600
"""The period whose payments are screened, counted back from the head block."""
TRACE_SECONDS = 30 * WINDOW_SECONDS
"""How far back money is traced at the least. A node that gives more at no cost is read further."""


@dataclass(frozen=True, slots=True)
class StablecoinTransfer:
    transaction: str
    position: tuple[int, int]
    """Its block, and its index in the block."""
    sender: str
    recipient: str
    usd: Decimal
    in_window: bool
    """Whether it happened within `WINDOW_SECONDS` of the head."""
    coin: str


def total_usd(transfers: Iterable[StablecoinTransfer]) -> Decimal:
    return sum((transfer.usd for transfer in transfers), Decimal(0))


@dataclass(frozen=True)
class SellerPayments:
    source: Source
    payments: Sequence[StablecoinTransfer]
    """The payments in the window. The sender is the buyer, never the facilitator."""
    unread: Unread | None = None
    """Why there may be more payments."""


@dataclass(frozen=True)
class TransferHistory:
    """The stablecoins that one wallet sent, or those that it received."""

    transfers: Sequence[StablecoinTransfer]
    unread: Unread | None = None
    """Why part of the traced period is missing."""
    is_sample: bool = False
    """Whether the wallet is too busy to read whole, so that these are mostly its latest
    transfers."""


@dataclass(frozen=True)
class RegisteredAgent:
    id: int
    owner: str
    wallet: str | None
    """The wallet at which it is paid. A change of owner clears it."""
    uri: str
    """Untrusted text, which is never fetched."""
    source: Source


@dataclass(frozen=True)
class Registration:
    age: int
    """Seconds since the agent was registered."""
    registrant: str | None
    """None if the registration is older than the logs that were read. `age` is then a lower
    bound."""


@dataclass(frozen=True, slots=True)
class Rating:
    reviewer: str
    tag: str
    """Untrusted text. Each tag has its own scale."""
    value: Decimal


@dataclass(frozen=True)
class Feedback:
    ratings: Sequence[Rating]
    """The ratings that have not been revoked."""
    unread_reviewers: int
