"""The first buys of a token."""

from collections import Counter
from dataclasses import dataclass

from tick.domain.history import Trade
from tick.tools.launch.rules.record import Record
from tick.tools.shared.rules.definitions import OPENING_SECONDS, OPENING_SHARE, part_of


@dataclass(frozen=True)
class Opening:
    buys: list[Trade]
    """By owners other than the dev."""
    bought: Counter[str]
    is_read: bool
    """False where the scan stopped short of the opening's end."""
    end: int | None = None
    """None until enough has been bought to start the clock."""

    @property
    def first_block_buyers(self) -> set[str]:
        return {buy.trader for buy in self.buys if buy.block == self.buys[0].block}


def find_opening(record: Record) -> Opening:
    """Trading may open long after a token is made, so it counts from the first real buys."""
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
