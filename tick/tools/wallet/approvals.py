"""A wallet's live grants, each with what its spender could sell."""

from collections.abc import Mapping, Sequence
from decimal import Decimal

from tick.chains.registry import Chains
from tick.domain.exposure import Approval, Origin, PricedApprovals, Stake
from tick.domain.holding import Appraisal, Worthless
from tick.domain.unread import Unread
from tick.sources import deadline as clock
from tick.sources.base import Sources
from tick.sources.deadline import Deadline
from tick.tools.wallet.locate import Wallet
from tick.tools.wallet.prices import read_prices

# Of the time left. The rest is for prices.
_GRANTS_SHARE = 0.85
# A finding does not depend on its price, so it does not wait long for one.
_PRICING_SECONDS = 5
# Of grants that the owner seems not to have made, the least spam-like may still expose money.
_MOST_LURES_PRICED = 25


async def read_approvals(
    chains: Chains, sources: Sources, wallet: Wallet, deadline: Deadline
) -> PricedApprovals | Unread:
    end = clock.now() + deadline.seconds_left * _GRANTS_SHARE
    grants = await deadline.read(wallet.probe.approvals(end))
    if isinstance(grants, Unread):
        return grants
    prices: Mapping[str, Appraisal] = {}
    if amounts := _amounts(grants.live):
        soon = Deadline.after(min(_PRICING_SECONDS, deadline.seconds_left))
        prices = await read_prices(chains, sources, wallet, amounts, soon)
    return PricedApprovals(grants, [_stake(grant, prices) for grant in grants.live])


def _amounts(grants: Sequence[Approval]) -> dict[str, int]:
    """The most of each token that is exposed, with the owner's own grants first."""
    amounts: dict[str, int] = {}
    others = [grant for grant in grants if grant.origin is Origin.STRANGER]
    own = [grant for grant in grants if grant.origin is not Origin.STRANGER]
    for grant in own + others[:_MOST_LURES_PRICED]:
        parts = () if grant.is_nft else (*grant.backing, (grant.token, grant.exposed or 0))
        for token, amount in parts:
            amounts[token] = max(amount, amounts.get(token, 0))
    return amounts


def _stake(grant: Approval, prices: Mapping[str, Appraisal]) -> Stake:
    if grant.is_nft:
        return Stake(grant, usd=Decimal(0) if grant.exposed == 0 else None)
    if not {grant.token, *dict(grant.backing)} <= prices.keys():
        return Stake(grant)
    appraisal = prices[grant.token]
    symbol, decimals = (
        (asset.symbol, asset.decimals) if (asset := appraisal.asset) else (None, None)
    )
    if grant.exposed is None:
        return Stake(grant, symbol, decimals)
    parts = grant.backing or [(grant.token, grant.exposed)]
    values = [prices[token].usd(amount) if amount else Decimal(0) for token, amount in parts]
    usd = None if None in values else sum(filter(None, values), Decimal(0))
    worthless = isinstance(appraisal.price, Worthless) and not grant.backing
    return Stake(grant, symbol, decimals, usd, worthless)
