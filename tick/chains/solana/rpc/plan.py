"""Helius's plans: the credits that each method costs, its rate limits, and the credits spent."""

from collections import Counter

from tick.config.chain import SOLANA
from tick.sources.base import Sources

HISTORY = "getTransactionsForAddress"
FUNDED_BY = "funded-by"
SCAN = "getProgramAccounts"
PAGED_SCAN = "getProgramAccountsV2"
DAS_METHODS = ("getAsset", "getAssetBatch", "getAssetsByOwner", "getTokenAccounts")
FREE_RATE = 10
ROWS_PER_CHARGE = 100

_CREDITS = {HISTORY: 10, SCAN: 10, FUNDED_BY: 100, **dict.fromkeys(DAS_METHODS, 10)}
# Each plan's requests a second: overall, for DAS methods, and for program scans.
_PLANS = ((500, 100, 75), (200, 50, 50), (50, 10, 25), (FREE_RATE, 2, 5))


def credits_for(method: str, transactions: int = 0) -> int:
    """Return a call's cost. `transactions` is the number of them in a page of history."""
    return _CREDITS.get(method, 1) * max(1, -(-transactions // ROWS_PER_CHARGE))


def lower_rates(rate: float) -> tuple[int, int]:
    """Return the rates of DAS methods and of program scans on the largest plan within this rate."""
    return next((plan for plan in _PLANS if rate >= plan[0]), _PLANS[-1])[1:]


class Credits:
    """Counts by method what Helius would charge since Tick started, whoever the provider is."""

    def __init__(self, sources: Sources) -> None:
        self._transport = sources.transport
        self.spent: Counter[str] = Counter()

    def charge(self, method: str, transactions: int = 0) -> None:
        self.spent[method] += (cost := credits_for(method, transactions))
        # The transport already charged the call's minimum cost before it was sent.
        if rest := cost - credits_for(method):
            self._transport.meter.credits_spent(SOLANA, rest)
            if take := self._transport.budgets.get(SOLANA):
                take(rest)
