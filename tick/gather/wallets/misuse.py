"""What the poisoning and drain checks need, from one read of the wallet's activity."""

import asyncio
from collections.abc import Awaitable, Sequence
from decimal import Decimal

from tick.analysis.wallets import misuse_levels as levels
from tick.analysis.wallets.drain import Outflow, losses, strange_outflows
from tick.analysis.wallets.misuse import Drain, Misuse, poisoning_of
from tick.analysis.wallets.sweeps import sweeps
from tick.chains.registry import Chains
from tick.config.chain import Chain
from tick.domain.activity import Activity, Leg, PartyKind
from tick.domain.holding import Holdings
from tick.domain.quote import NATIVE
from tick.domain.unread import Unread
from tick.gather.deadline import Deadline
from tick.gather.wallets.activity import read_activity
from tick.gather.wallets.locate import Wallet
from tick.gather.wallets.parties import is_deposit_address, read_kinds
from tick.gather.wallets.valuation import Valuation, assets_in, read_valuation
from tick.sources.hub import Sources

# Of the time left after the history. The rest is for asking who the destinations are.
_PRICING_SHARE = 0.6
_MOST_FOLLOWED = 3


async def read_misuse(
    chains: Chains,
    sources: Sources,
    wallet: Wallet,
    holding: Awaitable[Holdings | Unread],
    deadline: Deadline,
) -> Misuse:
    """It never raises, and ends by the deadline."""
    chain = wallet.chain
    activity, holdings = await asyncio.gather(
        read_activity(chain, sources, wallet.address, deadline), holding
    )
    if isinstance(activity, Unread):
        return Misuse(activity, activity, used=False)
    amounts = {}
    if any(not leg.is_inflow for deal in activity.deals for leg in deal.legs):
        held = () if isinstance(holdings, Unread) else holdings.balances
        amounts = assets_in(activity)
        amounts |= {each.asset: max(each.amount, amounts.get(each.asset, 0)) for each in held}
    soon = Deadline.after(deadline.seconds_left * _PRICING_SHARE)
    valuation = await read_valuation(chains, sources, wallet, amounts, soon)
    return Misuse(
        await asyncio.to_thread(poisoning_of, activity, valuation.worth),
        await _drain(chain, sources, activity, holdings, valuation, deadline),
        used=any(leg.amount for deal in activity.deals for leg in deal.legs),
    )


async def _drain(
    chain: Chain,
    sources: Sources,
    activity: Activity,
    holdings: Holdings | Unread,
    valuation: Valuation,
    deadline: Deadline,
) -> Drain:
    lately = (deal for deal in activity.deals if deal.time >= activity.now - levels.LATELY)
    left = {leg.asset for deal in lately for leg in deal.legs if leg.amount and not leg.is_inflow}
    if isinstance(holdings, Unread):
        return Drain(activity, unread=holdings if left else None)
    held = {each.asset: each.amount for each in holdings.balances}
    held_usd = sum((valuation.worth(Leg(*each, True, None)) for each in held.items()), Decimal(0))
    outflows = await asyncio.to_thread(strange_outflows, activity, valuation.worth, held_usd)
    swept = sweeps(activity, valuation.worth, held.get(NATIVE, 0))[:_MOST_FOLLOWED]
    destinations = {each.to for each in outflows} | {each.to for each in swept}
    read = await read_kinds(chain, sources, destinations, deadline)
    kinds = {party: kind for party, kind in read.items() if isinstance(kind, PartyKind)}
    outflows = [outflow for outflow in outflows if outflow.to in kinds]
    suspects = _signed_destinations(outflows, kinds)
    deposits = await asyncio.gather(
        *(is_deposit_address(chain, sources, party, left, deadline) for party in suspects)
    )
    kinds |= {
        party: PartyKind.EXCHANGE for party, yes in zip(suspects, deposits, strict=True) if yes
    }
    unanswered = next((kind for kind in read.values() if isinstance(kind, Unread)), None)
    return Drain(
        activity,
        losses(outflows, kinds),
        [each for each in swept if kinds.get(each.to) is PartyKind.WALLET],
        valuation.failure(left) or unanswered,
    )


def _signed_destinations(outflows: Sequence[Outflow], kinds: dict[str, PartyKind]) -> list[str]:
    """Only these are followed further: a thief may cash out at an exchange too."""
    signed = [outflow for outflow in outflows if outflow.is_signed]
    taken = {outflow.to for outflow in outflows if not outflow.is_signed}
    large = (loss for loss in losses(signed, kinds) if loss.share > levels.MOST)
    return sorted({loss.destination for loss in large} - taken)
