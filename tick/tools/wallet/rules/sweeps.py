"""Gas that leaves a wallet as soon as it arrives, as it does when a bot holds the key."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from tick.domain.activity import Activity
from tick.domain.amounts import share
from tick.domain.quote import NATIVE
from tick.tools.wallet.rules import misuse_levels as levels
from tick.tools.wallet.rules.drain import Worth


@dataclass(frozen=True)
class Sweeps:
    to: str
    delays: Sequence[int]
    """Seconds from each arrival to its departure."""
    last: int


def sweeps(activity: Activity, worth: Worth, coin_held: int) -> list[Sweeps]:
    """By destination, most frequent first. A top-up smaller than what the wallet still holds
    was not swept: a bot would have taken the rest."""
    swept: defaultdict[str, list[tuple[int, int]]] = defaultdict(list)
    waiting, arrived = 0, 0
    for tx in activity.transactions:
        coin = (leg for leg in tx.legs if leg.asset == NATIVE and leg.amount and not leg.is_trade)
        for leg in sorted(coin, key=lambda leg: not leg.is_inflow):
            if tx.time - arrived > levels.SWEEP_SECONDS:
                waiting = 0
            if leg.is_inflow:
                waiting, arrived = waiting + leg.amount, tx.time
                continue
            least, most = levels.SWEPT_PERCENT
            is_gas = waiting > coin_held and worth(leg) <= levels.GAS_USD
            if is_gas and leg.counterparty and least <= share(leg.amount, waiting) <= most:
                swept[leg.counterparty].append((tx.time - arrived, tx.time))
            waiting = 0
    found = (Sweeps(to, [delay for delay, _ in each], each[-1][1]) for to, each in swept.items())
    return sorted(found, key=lambda each: -len(each.delays))
