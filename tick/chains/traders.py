"""The wallets in a token's history that have no visible tie to its dev, on any chain."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import TypeVar

from tick.domain.history import History, Trade, Transfer
from tick.domain.sale import RecentSales
from tick.domain.unread import Unread

T = TypeVar("T")
# Older sales say little: the token may have been changed since.
_RECENT_SECONDS = 24 * 3600


@dataclass(frozen=True)
class Traders:
    buyers: tuple[str, ...]
    """Those other than the dev who bought more than they were handed, the latest first. Whoever
    was handed most of its tokens may be the dev's, and a gift of dust hides no victim."""
    insiders: frozenset[str]
    """The dev, and the others whose tokens were minted to them or passed on from the dev."""
    sales: RecentSales | Unread
    """By `buyers`. One who sells without buying may have been supplied in a part not read."""


def independent_traders(history: History, dev: Collection[str] | Unread, now: int) -> Traders:
    """`dev` is the addresses known to be the dev's, and `now` the head block's time."""
    own = set() if isinstance(dev, Unread) else set(dev)
    trades = [event for event in history.events if isinstance(event, Trade)]
    pools, supplied = {trade.pool for trade in trades}, set(own)
    paid_for = Counter[str]()
    for event in history.events:
        if isinstance(event, Trade) and event.is_buy:
            paid_for[event.trader] += event.amount
        elif isinstance(event, Transfer) and event.recipient and event.recipient not in pools:
            paid_for[event.recipient] -= event.amount
            if not event.sender or event.sender in supplied:
                supplied.add(event.recipient)
    theirs = [t for t in reversed(trades) if paid_for[t.trader] > 0 and t.trader not in own]
    buyers = tuple(dict.fromkeys(trade.trader for trade in theirs if trade.is_buy))
    sellers = {t.trader for t in theirs if not t.is_buy and t.time >= now - _RECENT_SECONDS}
    sales = dev if isinstance(dev, Unread) else RecentSales(history.source, len(sellers))
    return Traders(buyers, frozenset(supplied.difference(buyers)), sales)


def even_sample(items: Sequence[T], count: int) -> Sequence[T]:
    """At most `count`, evenly from the first to the last."""
    if len(items) <= count:
        return items
    return [items[(len(items) - 1) * place // (count - 1)] for place in range(count)]
