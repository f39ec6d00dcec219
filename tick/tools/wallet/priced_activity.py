"""A wallet's activity on one chain, with its prices."""

from dataclasses import dataclass

from tick.chains.registry import Chains
from tick.domain.activity import Activity
from tick.domain.unread import Unread
from tick.sources.base import Sources
from tick.sources.deadline import Deadline
from tick.tools.wallet.activity import read_activity
from tick.tools.wallet.locate import Wallet
from tick.tools.wallet.valuation import Valuation, assets_in, read_valuation

# Of the time left after the history. The rest is for counterparties, and for writing the result.
_PRICING_SHARE = 0.55


@dataclass(frozen=True)
class Ledger:
    wallet: Wallet
    activity: Activity
    valuation: Valuation


async def read_ledger(
    chains: Chains, sources: Sources, wallet: Wallet, deadline: Deadline, seconds: int | None = None
) -> Ledger | Unread:
    activity = await read_activity(wallet, deadline, seconds)
    if isinstance(activity, Unread):
        return activity
    soon = Deadline.after(deadline.seconds_left * _PRICING_SHARE)
    valuation = await read_valuation(chains, sources, wallet, assets_in(activity), soon)
    return Ledger(wallet, activity, valuation)
