"""Finds a token's early buyers, and those among them whose funding looks alike.

Strangers can be funded alike by chance, so the ties found here are possible, never proven."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from decimal import Decimal

from tick.domain.amounts import part_of
from tick.domain.history import Funding, Trade
from tick.domain.unread import Unread
from tick.tools.launch.rules.funders import is_link
from tick.tools.launch.rules.record import LaunchRecord
from tick.tools.token.rules.age import DAY

# Bots and insiders buy within this time. People who have only just heard of the token do not.
OPENING_SECONDS = 60
# The opening starts once outsiders have bought this percentage of the supply, so that a tiny buy
# cannot start the clock ahead of the real ones.
OPENING_SHARE = Decimal("0.1")
# A wallet that was first funded this shortly before it acted was made for the purpose.
_FRESH_SECONDS = 3 * DAY
# A script's withdrawals come within minutes of each other, in amounts a few percent apart. Two
# strangers' often do, and a third makes it a pattern.
ALIKE_SECONDS, ALIKE_PERCENT, ALIKE_WALLETS = 300, 15, 3
# A wallet that pays this percentage of its first funding to one other is a pass-through wallet.
_PASSED_ON = 50


@dataclass(frozen=True)
class Opening:
    """The first buys of a token. Those who made them are its early buyers."""

    buys: list[Trade]
    """The buys by owners other than the dev."""
    bought: Counter[str]
    is_read: bool
    """False if the scan stopped before the opening's end."""
    end: int | None = None
    """When the opening ended, or None if too little was bought to start the clock."""

    @property
    def first_block_buyers(self) -> set[str]:
        return {buy.trader for buy in self.buys if buy.block == self.buys[0].block}


def find_opening(record: LaunchRecord) -> Opening:
    """Find the opening. It counts from the first real buys, as trading may start long after
    launch."""
    if not record.reaches_launch:
        return Opening([], Counter(), is_read=False)
    buys, bought = [], Counter[str]()
    to_start, end = part_of(record.supply, OPENING_SHARE), None
    for trade in record.activity.trades:
        if (end is not None and trade.time > end) or (record.gap and trade.time > record.gap[0]):
            break
        if trade.is_buy and trade.trader != record.dev and record.kind(trade.trader).is_owner:
            buys.append(trade)
            bought[trade.trader] += trade.amount
            to_start -= trade.amount
            if end is None and to_start <= 0:
                end = trade.time + OPENING_SECONDS
    is_read = record.gap is None or (end is not None and end < record.gap[0])
    return Opening(buys, bought, is_read, end)


def alike_ties(record: LaunchRecord, buyers: Collection[str]) -> Iterator[tuple[str, str]]:
    """Yield pairs of fresh wallets that were funded with similar amounts at about the same time."""
    fresh = list(_fresh(record, buyers))
    for one in fresh:
        alike = [other.wallet for other in fresh if _are_alike(one, other)]
        if len(alike) >= ALIKE_WALLETS:
            yield from ((one.wallet, other) for other in alike)


def relay_ties(record: LaunchRecord, buyers: Collection[str]) -> Iterator[tuple[str, str]]:
    """Yield ties of the buyers whose money came through chains of pass-through wallets."""
    relayed = []
    for buyer, second in second_hops(record, buyers).items():
        third = third_hop(record, second)
        if isinstance(third, Funding) and _passes_on(third, second):
            relayed.append(buyer)
            if is_link(record, third):
                yield third.funder, buyer
    # More hops would hide the source from any bounded trace, but not that it was hidden.
    if len(relayed) >= ALIKE_WALLETS:
        yield from ((relayed[0], buyer) for buyer in relayed)


def second_hops(record: LaunchRecord, buyers: Collection[str]) -> Mapping[str, Funding]:
    """For each fresh buyer funded by a pass-through wallet, return that wallet's own funding.

    Only funding from a private wallet is returned, as only there is a third hop worth tracing."""
    hops = {}
    for first in _fresh(record, buyers):
        second = record.funding.get(first.funder)
        if not (isinstance(second, Funding) and _passes_on(second, first)):
            continue
        if is_link(record, first) and is_link(record, second):
            hops[first.wallet] = second
    return hops


def third_hop(record: LaunchRecord, second: Funding) -> Funding | Unread | None:
    return record.funding.get(second.funder) or record.third_hops.get(second.funder)


def _fresh(record: LaunchRecord, buyers: Collection[str]) -> Iterator[Funding]:
    """Yield the funding of each buyer that was first funded shortly before it bought."""
    for buyer in buyers:
        funding, bought = record.funding.get(buyer), record.activity.first_trade[buyer]
        if isinstance(funding, Funding) and 0 <= bought.time - funding.time <= _FRESH_SECONDS:
            yield funding


def _are_alike(one: Funding, other: Funding) -> bool:
    return (
        one.asset == other.asset
        and abs(one.time - other.time) <= ALIKE_SECONDS
        and abs(one.amount - other.amount) * 100 <= ALIKE_PERCENT * max(one.amount, other.amount)
    )


def _passes_on(got: Funding, paid: Funding) -> bool:
    """Return whether a wallet soon paid out most of its first funding."""
    return (
        got.asset == paid.asset
        and 0 <= paid.time - got.time <= _FRESH_SECONDS
        and paid.amount * 100 >= _PASSED_ON * got.amount
    )
