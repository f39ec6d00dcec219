"""Early buyers with no link between them, whose wallets look set up by one hand. Strangers can
look the same by chance, so these ties are only ever possible."""

from collections.abc import Collection, Iterator, Mapping

from tick.domain.history import Funding
from tick.domain.unread import Unread
from tick.tools.launch.rules.funders import is_link
from tick.tools.launch.rules.record import Record
from tick.tools.shared.rules.definitions import (
    ALIKE_PERCENT,
    ALIKE_SECONDS,
    ALIKE_WALLETS,
    FRESH_SECONDS,
    PASSED_ON,
)


def alike_ties(record: Record, buyers: Collection[str]) -> Iterator[tuple[str, str]]:
    """Between fresh wallets that got like sums at about one time."""
    fresh = list(_fresh(record, buyers))
    for one in fresh:
        alike = [other.wallet for other in fresh if _are_alike(one, other)]
        if len(alike) >= ALIKE_WALLETS:
            yield from ((one.wallet, other) for other in alike)


def relay_ties(record: Record, buyers: Collection[str]) -> Iterator[tuple[str, str]]:
    """Between wallets whose money came through chains of pass-through wallets."""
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


def second_hops(record: Record, buyers: Collection[str]) -> Mapping[str, Funding]:
    """For each fresh buyer that a pass-through wallet funded, how that one was funded, if by a
    private wallet. Only there is a third hop worth tracing."""
    hops = {}
    for first in _fresh(record, buyers):
        second = record.funding.get(first.funder)
        if not (isinstance(second, Funding) and _passes_on(second, first)):
            continue
        if is_link(record, first) and is_link(record, second):
            hops[first.wallet] = second
    return hops


def third_hop(record: Record, second: Funding) -> Funding | Unread | None:
    return record.funding.get(second.funder) or record.third_hops.get(second.funder)


def _fresh(record: Record, buyers: Collection[str]) -> Iterator[Funding]:
    """The fundings of those who got their first money just before they bought."""
    for buyer in buyers:
        funding, bought = record.funding.get(buyer), record.activity.first_trade[buyer]
        if isinstance(funding, Funding) and 0 <= bought.time - funding.time <= FRESH_SECONDS:
            yield funding


def _are_alike(one: Funding, other: Funding) -> bool:
    return (
        one.asset == other.asset
        and abs(one.time - other.time) <= ALIKE_SECONDS
        and abs(one.amount - other.amount) * 100 <= ALIKE_PERCENT * max(one.amount, other.amount)
    )


def _passes_on(got: Funding, paid: Funding) -> bool:
    """A wallet soon paid out most of what it began with."""
    return (
        got.asset == paid.asset
        and 0 <= paid.time - got.time <= FRESH_SECONDS
        and paid.amount * 100 >= PASSED_ON * got.amount
    )
