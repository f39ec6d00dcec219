"""Today's prices for the assets in a wallet's activity."""

from collections.abc import Iterable, Mapping
from decimal import Decimal
from functools import cache

from tick.chains.registry import Chains
from tick.domain.activity import Activity, WalletTransfer
from tick.domain.holding import NO_MARKET, Appraisal
from tick.domain.unread import Unread
from tick.sources.base import Sources
from tick.sources.deadline import Deadline
from tick.tools.wallet.locate import Wallet
from tick.tools.wallet.prices import read_prices


class Valuation:
    def __init__(self, appraisals: Mapping[str, Appraisal]) -> None:
        self.appraisals = appraisals
        self.usd = cache(lambda asset, amount: appraisals[asset].usd(amount))

    def worth(self, leg: WalletTransfer) -> Decimal:
        """Nothing for what has no price."""
        return (leg.asset in self.appraisals and self.usd(leg.asset, leg.amount)) or Decimal(0)

    def failure(self, assets: Iterable[str]) -> Unread | None:
        """Why one of these, which may have a market, has no price."""
        prices = (self.appraisals[asset].price for asset in assets)
        return next((p for p in prices if isinstance(p, Unread) and p != NO_MARKET), None)


def assets_in(activity: Activity) -> dict[str, int]:
    """Each with its largest amount. Those that the wallet chose to move come first, since anyone
    can put the others into its history."""
    largest: dict[str, int] = {}
    for tx in sorted(activity.transactions, key=lambda d: (d.signer != activity.wallet, -d.time)):
        for leg in tx.legs:
            largest[leg.asset] = max(leg.amount, largest.get(leg.asset, 0))
    return largest


async def read_valuation(
    chains: Chains, sources: Sources, wallet: Wallet, amounts: Mapping[str, int], deadline: Deadline
) -> Valuation:
    if not amounts:
        return Valuation({})
    return Valuation(await read_prices(chains, sources, wallet, amounts, deadline))
