"""Reads what the `drain` and `poisoning` checks need: activity, prices and counterparties."""

import asyncio
from collections.abc import Collection, Mapping, Sequence
from decimal import Decimal

from tick.chains.registry import Chains
from tick.domain.activity import Activity, PartyKind, TransferKind, WalletTransfer
from tick.domain.holding import Holdings
from tick.domain.quote import NATIVE
from tick.domain.unread import Unread
from tick.sources.base import Sources
from tick.sources.deadline import Deadline
from tick.tools.wallet.activity import read_activity, read_valuation
from tick.tools.wallet.counterparties import is_deposit_address, read_kinds
from tick.tools.wallet.holdings import read_holdings
from tick.tools.wallet.locate import Wallet
from tick.tools.wallet.rules.activity import Valuation, assets_in
from tick.tools.wallet.rules.drain import (
    LATELY,
    LEAST_LOSS_USD,
    MOST,
    Drain,
    Outflow,
    losses,
    strange_outflows,
    sweeps,
)
from tick.tools.wallet.rules.facts import HistoryFacts
from tick.tools.wallet.rules.poisoning import payee_book, poisoning_of

# Of the time left after the history. The rest is for asking who the destinations are.
_PRICING_SHARE = 0.6
_MOST_FOLLOWED = 3


async def read_misuse(
    chains: Chains, sources: Sources, wallet: Wallet, deadline: Deadline
) -> HistoryFacts:
    """It never raises, and ends by the deadline."""
    activity, holdings = await asyncio.gather(
        read_activity(wallet, deadline), read_holdings(wallet, deadline)
    )
    if isinstance(activity, Unread):
        return HistoryFacts(activity, activity, activity)
    held = {} if isinstance(holdings, Unread) else {b.asset: b.amount for b in holdings.balances}
    amounts = {}
    if any(not leg.is_inflow for tx in activity.transactions for leg in tx.legs):
        amounts = assets_in(activity)
        amounts |= {asset: max(amount, amounts.get(asset, 0)) for asset, amount in held.items()}

    async def priced(assets: Collection[str]) -> Valuation:
        soon = Deadline.after(deadline.seconds_left * _PRICING_SHARE)
        wanted = {asset: amount for asset, amount in amounts.items() if asset in assets}
        return await read_valuation(chains, sources, wallet, wanted, soon)

    # An asset without a price can only make a loss look larger and a transfer more like bait. So
    # if nothing shows with the prices of cash and of what left, the others are not needed.
    first = {NATIVE, *wallet.chain.quote_assets, *_assets_that_left(activity, 0)}
    valuation = await priced(first)
    others = amounts.keys() - first
    if len(others) > 0 and await asyncio.to_thread(_is_suspect, activity, held, valuation):
        rest = await priced(others)
        valuation = Valuation({**rest.appraisals, **valuation.appraisals})
    return HistoryFacts(
        activity,
        await asyncio.to_thread(poisoning_of, activity, valuation.worth),
        await _drain(wallet, activity, holdings, valuation, deadline),
    )


def _assets_that_left(activity: Activity, since: int) -> set[str]:
    """Other than in the wallet's own trades."""
    return {
        leg.asset
        for tx in activity.transactions
        if tx.time >= since
        for leg in tx.legs
        if leg.amount and not leg.is_inflow
        if not (leg.is_trade and tx.signer == activity.wallet)
    }


def _is_suspect(activity: Activity, held: Mapping[str, int], valuation: Valuation) -> bool:
    worth = valuation.worth
    return bool(_outflows(activity, held, valuation) or payee_book(activity, worth).lookalikes)


def _outflows(activity: Activity, held: Mapping[str, int], valuation: Valuation) -> list[Outflow]:
    held_usd = sum(
        (valuation.worth(WalletTransfer(*each, True, None)) for each in held.items()), Decimal(0)
    )
    return strange_outflows(activity, valuation.worth, held_usd)


async def _drain(
    wallet: Wallet,
    activity: Activity,
    holdings: Holdings | Unread,
    valuation: Valuation,
    deadline: Deadline,
) -> Drain:
    left = _assets_that_left(activity, activity.now - LATELY)
    if isinstance(holdings, Unread):
        return Drain(activity, unread=holdings if left else None)
    held = {each.asset: each.amount for each in holdings.balances}
    outflows = await asyncio.to_thread(_outflows, activity, held, valuation)
    swept = sweeps(activity, valuation.worth, held.get(NATIVE, 0))[:_MOST_FOLLOWED]
    destinations = {each.to for each in outflows} | {each.to for each in swept}
    read = await read_kinds(wallet.reader, destinations, deadline)
    kinds = {party: kind for party, kind in read.items() if isinstance(kind, PartyKind)}
    outflows = [outflow for outflow in outflows if outflow.to in kinds]
    suspects = _signed_destinations(outflows, kinds)
    deposits = await asyncio.gather(
        *(is_deposit_address(wallet, party, left, deadline) for party in suspects)
    )
    kinds |= {
        party: PartyKind.EXCHANGE for party, yes in zip(suspects, deposits, strict=True) if yes
    }
    unanswered = next((kind for kind in read.values() if isinstance(kind, Unread)), None)
    return Drain(
        activity,
        losses(outflows, kinds),
        [each for each in swept if kinds.get(each.to) is PartyKind.WALLET],
        valuation.failure(left) or unanswered or _unknown_share(activity, valuation),
    )


def _unknown_share(activity: Activity, valuation: Valuation) -> Unread | None:
    """What someone else took may look like a small part of the wallet, if it came to hold more
    through inflows that were not read."""
    gap = activity.gap_in(TransferKind.TOKENS_IN | TransferKind.COIN_IN)
    taken = (
        valuation.worth(leg)
        for tx in activity.transactions
        if gap and activity.now - LATELY <= tx.time <= gap.until
        if tx.signer != activity.wallet
        for leg in tx.legs
        if not (leg.is_inflow or leg.is_trade)
    )
    return gap.unread if gap and sum(taken) >= LEAST_LOSS_USD else None


def _signed_destinations(outflows: Sequence[Outflow], kinds: dict[str, PartyKind]) -> list[str]:
    """Only these are followed further: a thief may cash out at an exchange too."""
    signed = [outflow for outflow in outflows if outflow.is_signed]
    taken = {outflow.to for outflow in outflows if not outflow.is_signed}
    large = (loss for loss in losses(signed, kinds) if loss.share > MOST)
    return sorted({loss.destination for loss in large} - taken)
