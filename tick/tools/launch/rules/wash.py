"""Volume that nets to nothing, per wallet and per linked group."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from tick.domain.figure import Source
from tick.domain.history import Trade
from tick.domain.unread import Unread
from tick.tools.launch.rules.funders import why_untraced
from tick.tools.launch.rules.record import Record
from tick.tools.launch.rules.round_trips import RoundTrip, round_trips
from tick.tools.shared.rules.definitions import FLAT_GAIN, MANY_ROUND_TRIPS, STEADY_GAIN
from tick.tools.shared.rules.links import Groups
from tick.tools.token.rules.unread_markets import UNREAD_MARKET


@dataclass(frozen=True)
class Washer:
    """A wallet, or a group that washes only when taken together."""

    wallets: tuple[str, ...]
    trips: int
    volume: int


@dataclass(frozen=True)
class Wash:
    """Volumes are in raw units of the token, both legs counted."""

    source: Source
    trades: int
    volume: int
    washers: list[Washer]
    """Largest first."""
    arbitrage: int
    unseen: int | None
    """What links that were not traced could add. None where trades were not read."""
    unread: Unread | None

    @property
    def washed(self) -> int:
        return sum(washer.volume for washer in self.washers)


def find_wash(record: Record, groups: Groups, least_trips: int) -> Wash:
    activity = record.activity
    by_group: dict[str, list[Trade]] = defaultdict(list)
    for trade in activity.trades:
        by_group[groups.of(trade.trader)].append(trade)
    washers, arbitrage = [], 0
    for trades in by_group.values():
        found, gained = _judge_group(trades, least_trips)
        washers += found
        arbitrage += gained
    washers.sort(key=lambda washer: -washer.volume)
    bought, sold = sum(activity.bought.values()), sum(activity.sold.values())
    doubts = {
        trader: unread
        for trader in activity.first_trade
        if (unread := why_untraced(record, trader))
    }
    unmatched = 2 * min(bought, sold) - arbitrage - sum(washer.volume for washer in washers)
    unseen = min(unmatched, 2 * sum(map(activity.volume, doubts)))
    unread = doubts.get(max(doubts, key=activity.volume, default=""))
    if elsewhere := sum(activity.sent.get(market, 0) for market in record.markets):
        unseen, unread = unseen + 2 * elsewhere, UNREAD_MARKET
    return Wash(
        record.source,
        len(activity.trades),
        bought + sold,
        washers,
        arbitrage,
        None if record.gap else unseen,
        record.why_partial if record.gap else unread,
    )


def _judge_group(trades: Sequence[Trade], least_trips: int) -> tuple[list[Washer], int]:
    """As a whole or wallet by wallet, whichever finds more: one member's real trading must not
    hide another's churn."""
    by_wallet: dict[str, list[Trade]] = defaultdict(list)
    for trade in trades:
        by_wallet[trade.trader].append(trade)
    whole, arbitrage = _judge(tuple(by_wallet), trades, least_trips)
    if len(by_wallet) == 1:
        return whole, arbitrage
    each = [
        washer
        for wallet, own in by_wallet.items()
        for washer in _judge((wallet,), own, least_trips)[0]
    ]
    return max(whole, each, key=lambda found: sum(washer.volume for washer in found)), arbitrage


def _judge(
    wallets: tuple[str, ...], trades: Sequence[Trade], least_trips: int
) -> tuple[list[Washer], int]:
    """A trader's results swing with the price or add up to a gain. A washer only pays fees."""
    if len(trades) == 1:
        return [], 0
    trips = list(round_trips(trades))
    arbitrage = 2 * sum(trip.amount for trip in trips if trip.is_arbitrage)
    others = [trip for trip in trips if not trip.is_arbitrage]
    flat = [trip for trip in others if FLAT_GAIN[0] <= trip.gain <= FLAT_GAIN[1]]
    volume = 2 * sum(trip.amount for trip in flat)
    mostly_flat = volume * 3 >= 2 * 2 * sum(trip.amount for trip in others)
    gained = sum(trip.returned - trip.paid for trip in flat) > 0
    if len(flat) < least_trips or not mostly_flat or gained or not _is_steady(flat):
        return [], arbitrage
    return [Washer(wallets, len(flat), volume)], arbitrage


def _is_steady(trips: Sequence[RoundTrip]) -> bool:
    gains = [trip.gain for trip in trips]
    return len(trips) >= MANY_ROUND_TRIPS or max(gains) - min(gains) <= STEADY_GAIN
