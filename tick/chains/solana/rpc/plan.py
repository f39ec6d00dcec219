"""What Helius charges for each method, and the lower rates that providers set for some."""

HISTORY = "getTransactionsForAddress"
FUNDED_BY = "funded-by"
SCAN = "getProgramAccounts"
PAGED_SCAN = "getProgramAccountsV2"
DAS_METHODS = ("getAsset", "getAssetBatch", "getAssetsByOwner", "getTokenAccounts")
FREE_RATE = 10
ROWS_PER_CHARGE = 100

_CREDITS = {HISTORY: 10, SCAN: 10, FUNDED_BY: 100, **dict.fromkeys(DAS_METHODS, 10)}
# A plan's requests a second, then those of DAS and of program scans.
_PLANS = ((500, 100, 75), (200, 50, 50), (50, 10, 25), (FREE_RATE, 2, 5))


def credits_for(method: str, transactions: int = 0) -> int:
    """`transactions` is how many whole ones a page of history holds."""
    return _CREDITS.get(method, 1) * max(1, -(-transactions // ROWS_PER_CHARGE))


def lower_rates(rate: float) -> tuple[int, int]:
    """Of DAS and of program scans, on the largest plan whose rate this reaches."""
    return next((plan for plan in _PLANS if rate >= plan[0]), _PLANS[-1])[1:]
