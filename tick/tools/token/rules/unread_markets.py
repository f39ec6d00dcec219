"""Contracts that may be a launch curve or a pool which Tick does not read."""

from dataclasses import replace

from tick.domain.history import History, LiquidityChange, sender_and_recipient
from tick.domain.holders import HolderKind, Holders, looks_like_market
from tick.domain.unread import Unread
from tick.tools.shared.rules.definitions import DUST_SHARE, MARKET_SHARE, part_of

UNREAD_MARKET = Unread(
    "part of the supply is in a contract that may be a launch curve or a pool which Tick does not "
    "read",
    "Check that contract in an explorer.",
)


def large_contracts(holders: Holders) -> set[str]:
    least = part_of(holders.supply, MARKET_SHARE)
    contracts = (each for each in holders.largest if each.kind is HolderKind.CONTRACT)
    return {each.address for each in contracts if each.balance > least}


def with_markets(holders: Holders, history: History | Unread) -> Holders:
    """Anyone can stage trades with a contract of their own, so such a one never clears a check."""
    contracts = large_contracts(holders)
    events = () if isinstance(history, Unread) else history.events
    ends = (
        sender_and_recipient(event) for event in events if not isinstance(event, LiquidityChange)
    )
    moves = [move for move in ends if not contracts.isdisjoint(move)]
    markets = {contract for contract in contracts if looks_like_market(contract, moves)}
    pooled = sum(each.balance for each in holders.largest if each.kind is HolderKind.POOL)
    if pooled <= part_of(holders.supply, DUST_SHARE):
        # A new curve has no sellers yet, and its token has no pool.
        markets |= contracts & {holders.largest[0].address}
    largest = (
        replace(each, kind=HolderKind.MARKET) if each.address in markets else each
        for each in holders.largest
    )
    return replace(holders, largest=tuple(largest))
