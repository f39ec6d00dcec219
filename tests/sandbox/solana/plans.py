"""The limits of each Solana provider and plan."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace


@dataclass(frozen=True)
class Plan:
    """Limits are calls in any `window` seconds. None is no limit."""

    helius: bool = True
    """It has Helius's own methods, and refuses in Helius's words."""
    wallet_api: bool = True
    batches: bool = True
    window: float = 1
    rate: int | None = None
    method_rate: int | None = None
    """The limit on each method that `method_rates` does not name. Replies then have
    `x-ratelimit-*` headers, and refused calls count too."""
    method_rates: Mapping[str, int] = field(default_factory=dict)
    das_rate: int | None = None
    scan_rate: int | None = None
    """The limit on getProgramAccounts."""
    most_scanned: int | None = None
    """getProgramAccounts is refused on a program with more accounts."""
    paid_only: tuple[str, ...] = ()
    credits: int | None = None


UNLIMITED = Plan()
PLAIN_NODE = Plan(helius=False, wallet_api=False)
PUBLIC = Plan(
    helius=False,
    wallet_api=False,
    window=10,
    rate=100,
    method_rate=40,
    method_rates={
        "getTransaction": 10,
        "getSignaturesForAddress": 10,
        "getProgramAccounts": 10,
        "getTokenLargestAccounts": 0,
    },
)
HELIUS_PAID = Plan(rate=50, das_rate=10, scan_rate=25, most_scanned=10**7, credits=10**7)
HELIUS_FREE_UNPACED = Plan(wallet_api=False, batches=False, most_scanned=10**7)
"""The free plan without its rate limits."""
HELIUS_FREE = replace(HELIUS_FREE_UNPACED, rate=10, das_rate=2, scan_rate=5, credits=10**6)
