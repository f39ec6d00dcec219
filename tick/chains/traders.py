"""The wallets in a token's history that have no visible tie to its dev."""

from dataclasses import dataclass

from tick.domain.history import History, Launch, Trade, Transfer
from tick.domain.sale import RecentSales
from tick.domain.unread import Unread

# Older sales say little: the token may have been changed since.
_RECENT_SECONDS = 24 * 3600


@dataclass(frozen=True)
class Traders:
    insiders: frozenset[str]
    """The dev, and the wallets whose tokens were minted to them or passed on from the dev."""
    buyers: tuple[str, ...]
    """The others who bought, the latest first."""
    sales: RecentSales | Unread


def independent_traders(history: History, launch: Launch | Unread, now: int) -> Traders:
    """`now` is the head block's time."""
    insiders = set() if isinstance(launch, Unread) else {launch.deployer}
    trades = [event for event in history.events if isinstance(event, Trade)]
    pools = {trade.pool for trade in trades}
    for event in history.events:
        if isinstance(event, Transfer) and event.recipient and event.recipient not in pools:
            insiders |= {event.recipient} if not event.sender or event.sender in insiders else set()
    others = [trade for trade in reversed(trades) if trade.trader not in insiders]
    buyers = tuple(dict.fromkeys(trade.trader for trade in others if trade.is_buy))
    if isinstance(launch, Unread):
        return Traders(frozenset(insiders), buyers, launch)
    sellers = {t.trader for t in others if not t.is_buy and t.time >= now - _RECENT_SECONDS}
    # One who sells without having bought may have been supplied in a part that was not read.
    sales = RecentSales(history.source, len(sellers.intersection(buyers)))
    return Traders(frozenset(insiders), buyers, sales)
