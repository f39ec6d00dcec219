"""Picks a token's traders who have no visible tie to its dev, for test sales on any chain."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import TypeVar

from tick.domain.history import History, Trade, Transfer
from tick.domain.sale import RecentSales
from tick.domain.unread import Unread

T = TypeVar("T")
# Older sales prove little, since the token may have been changed since.
_RECENT_SECONDS = 24 * 3600


@dataclass(frozen=True)
class Traders:
    buyers: tuple[str, ...]
    """Wallets other than the dev that bought more than they were sent, latest first. A wallet that
    was sent most of its tokens may be the dev's, but a gift of dust must not rule out a real
    buyer."""
    insiders: frozenset[str]
    """The dev, and any other wallet whose tokens were minted to it or came from the dev."""
    sales: RecentSales | Unread
    """Recent sales by `buyers`. A seller with no buy is left out, since the dev may have supplied
    it in a part of the history that was not read."""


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
    """Return at most `count` items, evenly spaced from the first to the last."""
    if len(items) <= count:
        return items
    return [items[(len(items) - 1) * place // (count - 1)] for place in range(count)]
