"""What a provider lets its customer do."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Plan:
    """Rates are written as `limits` reads them. None is no limit."""

    helius: bool = True
    """It has DAS and getTransactionsForAddress."""
    wallet_api: bool = True
    batches: bool = True
    rate: str | None = None
    method_rate: str | None = None
    das_rate: str | None = None
    scan_rate: str | None = None
    """Of getProgramAccounts."""
    throttled: tuple[str, ...] = ()
    """Methods that are always answered with "too many requests"."""
    paid_only: tuple[str, ...] = ()
    credits: int | None = None


UNLIMITED = Plan()
PLAIN_NODE = Plan(helius=False, wallet_api=False)
PUBLIC = Plan(
    helius=False,
    wallet_api=False,
    rate="100/10 seconds",
    method_rate="40/10 seconds",
    throttled=("getTokenLargestAccounts",),
)
HELIUS_FREE = Plan(
    wallet_api=False,
    batches=False,
    rate="10/second",
    das_rate="2/second",
    scan_rate="5/second",
    credits=10**6,
)
HELIUS_PAID = Plan(rate="50/second", das_rate="10/second", scan_rate="25/second", credits=10**7)
