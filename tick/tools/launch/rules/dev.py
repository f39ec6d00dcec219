"""What the deployer got, and what became of it."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

from tick.domain.figure import Source
from tick.domain.history import Launch
from tick.domain.holders import HolderKind
from tick.domain.unread import Unread
from tick.tools.launch.rules.flow import Flow, follow
from tick.tools.launch.rules.record import Record

_NO_BALANCE = Unread("the dev's balance could not be read")


@dataclass(frozen=True)
class DevActivity:
    source: Source
    supply: int
    launch: Launch
    flow: Flow
    holdings: Counter[str]
    """The dev's balance, and what others still hold of its tokens."""
    holders_known: bool
    """Without the holders' kinds, a recipient may be a locker or a pool."""
    in_contracts: int
    """The part of `holdings` in contracts, which may hold for others or under a lock."""
    strayed: int
    """Its tokens that may have been sold or passed on unseen."""
    unread: Unread | None
    """Set where no bound can be put on what was not seen."""

    def parked(self, withdrawable: Mapping[str, int]) -> int:
        """Its part of what each wallet can take out of pools."""
        own = self.launch.deployer
        others = (min(n, self.flow.pooled[each]) for each, n in withdrawable.items() if each != own)
        return withdrawable.get(own, 0) + sum(others)


def dev_activity(record: Record, launch: Launch) -> DevActivity:
    dev = launch.deployer
    flow = follow(record, [dev], allocations=True)
    unread = None
    if not (record.reaches_launch and record.is_followed(dev)):
        unread = record.why_partial
    elif dev not in record.balances:
        unread = _NO_BALANCE
    holdings = flow.holdings(record)
    contracts = (each for each in holdings if record.kind(each) is HolderKind.CONTRACT)
    return DevActivity(
        record.source,
        record.supply,
        launch,
        flow,
        holdings,
        bool(record.kinds),
        sum(holdings[each] for each in contracts if each != dev),
        flow.strayed(record).total() + flow.ended[HolderKind.MARKET],
        unread,
    )
