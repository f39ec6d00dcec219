"""The `wash` check: how much of the volume is wallets buying and selling to no effect."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal

from tick.domain.amounts import share
from tick.domain.check import Check, CheckKind, Confidence, Status
from tick.domain.figure import METHOD, Figure, Source
from tick.domain.history import Trade
from tick.domain.unread import Unread
from tick.tools.launch.rules.exemptions import excuse_issuer, launch_unread
from tick.tools.launch.rules.funders import BEYOND_BUDGET, why_untraced
from tick.tools.launch.rules.record import LaunchRecord
from tick.tools.shared.rules.declaration import Rule, Threshold
from tick.tools.shared.rules.funding_graph import WalletGroups
from tick.tools.token.rules.age import DAY
from tick.tools.token.rules.facts import FULL_CHECK_TOOLS, TokenFacts
from tick.tools.token.rules.ownership import UNREAD_MARKET

# Every market has some churn. Past the second level most of the volume is for show.
WASH_SHARE = Threshold("wash share", caution=25, high=60)
# One or two round trips are a change of mind.
WASH_ROUND_TRIPS = 3
# A round trip whose gain in percent is in this range paid only fees, tax and slippage.
FLAT_GAIN = (-12, 4)
# A trader's round trips come out flat by chance now and then. With fewer than this many, they
# must also all cost the same, to within these percentage points, as fees alone would make them.
MANY_ROUND_TRIPS = 10
STEADY_GAIN = Decimal("1.5")
_NOT_TRACED = Unread(
    "linked wallets could be buying and selling by turns, and this check traced too few traders' "
    "funders to rule that out",
    "The full report traces more.",
)

WASH = CheckKind(
    "wash",
    "wash trading",
    "The share of the volume, in tokens, that comes from wallets or linked groups trading to no "
    "effect. Such a wallet or group has "
    f"{WASH_ROUND_TRIPS} or more round trips that net to nothing: undone within a day, "
    f"each for between {FLAT_GAIN[0]}% and +{FLAT_GAIN[1]}%, with no gain in all and, if there "
    f"are fewer than {MANY_ROUND_TRIPS}, within {STEADY_GAIN} points of each other. Arbitrage "
    "and sandwiches (in and out within a block, for a gain or between pools) are told apart. "
    f"Caution over {WASH_SHARE.caution}%, high over {WASH_SHARE.high}%. Unknown where "
    "trades that were not read, or links that were not traced, could change that. `token_risk` "
    "uses only what it has read for the other checks. That finds a wallet that washes by itself, "
    "but where many wallets have sold it cannot rule out a group that buys with one wallet and "
    "sells with another, so it is often unknown there; it is no core check. `wash_check` and "
    "`token_report` also trace the busiest traders' funders, as the chat does when asked.",
    topic=r"wash(ed|ing|es)?|(fake|real|organic|inflated) (volume|trad\w+)|volume (is|looks) \w+"
    r"|volume bots?",
    thresholds=WASH_SHARE.figures("wash_share")
    | {"wash_round_trips": Figure.count("Round trips that make wash", WASH_ROUND_TRIPS, METHOD)},
)


@dataclass(slots=True)
class MatchedTrades:
    """A run of trades that undo earlier ones."""

    amount: int = 0
    paid: int = 0
    returned: int = 0
    """What the sales returned. It and `paid` cover only trades priced in the same quote asset."""
    one_block: bool = True
    one_pool: bool = True

    @property
    def is_arbitrage(self) -> bool:
        """Whether it went in and out in one block, for a gain or between pools. That includes
        sandwich attacks."""
        unpriced_across_pools = not (self.one_pool or self.paid)
        return self.one_block and (self.returned > self.paid or unpriced_across_pools)

    @property
    def gain(self) -> Decimal:
        """The gain in percent."""
        return Decimal(100 * (self.returned - self.paid)) / (self.paid or 1)

    def match(self, buy: Trade, sale: Trade, amount: int) -> None:
        self.amount += amount
        self.one_block &= buy.block == sale.block
        self.one_pool &= buy.pool == sale.pool
        if buy.quote == sale.quote and buy.quote_amount and sale.quote_amount:
            self.paid += buy.quote_amount * amount // buy.amount
            self.returned += sale.quote_amount * amount // sale.amount


def round_trips(trades: Iterable[Trade]) -> Iterator[MatchedTrades]:
    """Pair buys with sales, last in first out, so that a long-term holding does not hide churn."""
    lots: list[tuple[Trade, int]] = []
    trip, closes_by_buying = MatchedTrades(), False
    for trade in trades:
        if trip.amount and trade.is_buy != closes_by_buying:
            yield trip
            trip = MatchedTrades()
        left = trade.amount
        while left and lots and _undoes(trade, lots[-1][0]):
            earlier, open_amount = lots.pop()
            amount = min(left, open_amount)
            trip.match(*((trade, earlier) if trade.is_buy else (earlier, trade)), amount)
            closes_by_buying, left = trade.is_buy, left - amount
            if open_amount > amount:
                lots.append((earlier, open_amount - amount))
        if left:
            lots.append((trade, left))
    if trip.amount:
        yield trip


def _undoes(trade: Trade, earlier: Trade) -> bool:
    return trade.is_buy != earlier.is_buy and trade.time - earlier.time <= DAY


@dataclass(frozen=True)
class WashTrader:
    """A wallet, or a group that washes only when taken together."""

    wallets: tuple[str, ...]
    trips: int
    volume: int


@dataclass(frozen=True)
class WashTrading:
    """The wash trading found. Volumes are in raw units of the token, and count buys and sales."""

    source: Source
    trades: int
    volume: int
    washers: list[WashTrader]
    """The wash traders, largest first."""
    arbitrage: int
    unseen: int | None
    """The most volume that untraced links could add, or None if some trades were not read."""
    unread: Unread | None

    @property
    def washed(self) -> int:
        return sum(washer.volume for washer in self.washers)


def find_wash(record: LaunchRecord, groups: WalletGroups) -> WashTrading:
    activity = record.activity
    by_group: dict[str, list[Trade]] = defaultdict(list)
    for trade in activity.trades:
        by_group[groups.of(trade.trader)].append(trade)
    washers, arbitrage = [], 0
    for trades in by_group.values():
        found, gained = _judge_group(trades)
        washers += found
        arbitrage += gained
    washers.sort(key=lambda washer: -washer.volume)
    bought, sold = sum(activity.bought.values()), sum(activity.sold.values())
    doubts = {
        trader: unread
        for trader in activity.first_trade
        if (unread := why_untraced(record, trader) or activity.maybe_batched.get(trader))
    }
    unmatched = 2 * min(bought, sold) - arbitrage - sum(washer.volume for washer in washers)
    unseen = min(unmatched, 2 * sum(map(activity.volume, doubts)))
    unread = doubts.get(max(doubts, key=activity.volume, default=""))
    if elsewhere := sum(activity.sent.get(market, 0) for market in record.markets):
        unseen, unread = unseen + 2 * elsewhere, UNREAD_MARKET
    return WashTrading(
        record.source,
        len(activity.trades),
        bought + sold,
        washers,
        arbitrage,
        None if record.gap else unseen,
        record.why_partial if record.gap else unread,
    )


def _judge_group(trades: Sequence[Trade]) -> tuple[list[WashTrader], int]:
    """Judge a group as a whole and wallet by wallet, and keep whichever finds more, so that one
    member's real trading cannot hide another's churn."""
    by_wallet: dict[str, list[Trade]] = defaultdict(list)
    for trade in trades:
        by_wallet[trade.trader].append(trade)
    whole, arbitrage = _judge(tuple(by_wallet), trades)
    if len(by_wallet) == 1:
        return whole, arbitrage
    each = [washer for wallet, own in by_wallet.items() for washer in _judge((wallet,), own)[0]]
    return max(whole, each, key=lambda found: sum(washer.volume for washer in found)), arbitrage


def _judge(wallets: tuple[str, ...], trades: Sequence[Trade]) -> tuple[list[WashTrader], int]:
    """Return the wallets as a wash trader if they are one, and their arbitrage volume.

    A real trader's results swing with the price or add up to a gain. A wash trader only pays
    fees."""
    if len(trades) == 1:
        return [], 0
    trips = list(round_trips(trades))
    arbitrage = 2 * sum(trip.amount for trip in trips if trip.is_arbitrage)
    others = [trip for trip in trips if not trip.is_arbitrage]
    flat = [trip for trip in others if FLAT_GAIN[0] <= trip.gain <= FLAT_GAIN[1]]
    volume = 2 * sum(trip.amount for trip in flat)
    mostly_flat = volume * 3 >= 2 * 2 * sum(trip.amount for trip in others)
    gained = sum(trip.returned - trip.paid for trip in flat) > 0
    if len(flat) < WASH_ROUND_TRIPS or not mostly_flat or gained or not _is_steady(flat):
        return [], arbitrage
    return [WashTrader(wallets, len(flat), volume)], arbitrage


def _is_steady(trips: Sequence[MatchedTrades]) -> bool:
    gains = [trip.gain for trip in trips]
    return len(trips) >= MANY_ROUND_TRIPS or max(gains) - min(gains) <= STEADY_GAIN


def check_wash(wash: WashTrading | Unread) -> Check:
    if isinstance(wash, Unread):
        return WASH.unknown(wash)
    if not wash.volume:
        return WASH.unknown(wash.unread) if wash.unread else WASH.clear("It has had no trades.")
    washed, source = share(wash.washed, wash.volume), wash.source
    severity = WASH_SHARE.severity(washed)
    wallets = sum(len(washer.wallets) for washer in wash.washers)
    figures = {
        "wash_share": Figure.percent("Wash share", washed, source).flagged(severity is not None),
        "wash_wallets": Figure.count("Wallets that wash", wallets, source),
        "arbitrage_share": Figure.percent(
            "Arbitrage share", share(wash.arbitrage, wash.volume), source
        ),
        "trades_read": Figure.count("Trades read", wash.trades, source),
    }
    template = "In the trades read ({trades_read}), " + (
        "{wash_share} of the volume is wallets ({wash_wallets}) buying and selling again and "
        "again to no effect."
        if wallets
        else "no wallet or linked group keeps buying and selling to no effect."
    )
    if wash.arbitrage:
        template += " Arbitrage, which is not counted, makes up {arbitrage_share}."
    if severity:
        return WASH.found(severity, Confidence.PROVEN, template, figures)
    most = wash.volume if wash.unseen is None else wash.washed + wash.unseen
    if wash.unread and WASH_SHARE.severity(share(most, wash.volume)):
        return WASH.unknown(wash.unread, template, figures)
    return WASH.clear(template, figures)


def _run(facts: TokenFacts) -> Check:
    if not isinstance(facts.insiders, Unread):
        wash = facts.insiders.wash
        if facts.verdict_only and isinstance(wash, WashTrading) and wash.unread is BEYOND_BUDGET:
            wash = replace(wash, unread=_NOT_TRACED)
        return excuse_issuer(check_wash(wash), facts)
    if facts.old_wash and (check := check_wash(facts.old_wash)).status is not Status.UNKNOWN:
        return check
    return launch_unread(WASH, facts, facts.insiders)


RULE = Rule[TokenFacts](
    WASH, run=_run, tools=(*FULL_CHECK_TOOLS, "wash_check"), order=110, core=False
)
