"""Reads a wallet's transactions on one chain, and today's prices for the assets in them."""

from collections.abc import Mapping
from dataclasses import dataclass

from tick.chains.registry import Chains
from tick.domain.activity import Activity
from tick.domain.unread import Unread
from tick.sources.base import Sources
from tick.sources.deadline import Deadline
from tick.tools.wallet.locate import Wallet
from tick.tools.wallet.prices import read_prices
from tick.tools.wallet.rules.activity import Valuation, assets_in

# The history gets this share of the time left. The rest is for prices and counterparties.
_HISTORY_SHARE = 0.55

# Prices get this share of what is left then. The rest is for counterparties and the result.
_PRICING_SHARE = 0.55


async def read_activity(
    wallet: Wallet, deadline: Deadline, seconds: int | None = None
) -> Activity | Unread:
    """Read the last `seconds` before the head block, or the wallet's whole life.

    Reading goes newest first, and what there was no time for is in `Activity.gaps`.
    """
    end = deadline.part(_HISTORY_SHARE).at
    return await deadline.read(wallet.probe.activity(seconds, end))


@dataclass(frozen=True)
class PricedActivity:
    wallet: Wallet
    activity: Activity
    valuation: Valuation


async def read_priced_activity(
    chains: Chains, sources: Sources, wallet: Wallet, deadline: Deadline, seconds: int | None = None
) -> PricedActivity | Unread:
    activity = await read_activity(wallet, deadline, seconds)
    if isinstance(activity, Unread):
        return activity
    soon = deadline.part(_PRICING_SHARE)
    valuation = await read_valuation(chains, sources, wallet, assets_in(activity), soon)
    return PricedActivity(wallet, activity, valuation)


async def read_valuation(
    chains: Chains, sources: Sources, wallet: Wallet, amounts: Mapping[str, int], deadline: Deadline
) -> Valuation:
    if not amounts:
        return Valuation({})
    return Valuation(await read_prices(chains, sources, wallet, amounts, deadline))
