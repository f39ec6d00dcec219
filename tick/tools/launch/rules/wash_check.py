"""How much of the volume is wallets trading with themselves."""

from tick.domain.amounts import share
from tick.domain.check import Check, CheckKind, Confidence
from tick.domain.figure import Figure
from tick.domain.unread import Unread
from tick.tools.launch.rules.wash import Wash
from tick.tools.shared.rules import thresholds
from tick.tools.shared.rules.definitions import FLAT_GAIN, MANY_ROUND_TRIPS, STEADY_GAIN

WASH = CheckKind(
    "wash",
    "wash trading",
    "The share of the volume, in tokens, that comes from wallets or linked groups with "
    f"{thresholds.WASH_ROUND_TRIPS} or more round trips that net to nothing: undone within a day, "
    f"each for between {FLAT_GAIN[0]}% and +{FLAT_GAIN[1]}%, with no gain in all and, if there "
    f"are fewer than {MANY_ROUND_TRIPS}, within {STEADY_GAIN} points of each other. Arbitrage "
    "and sandwiches (in and out within a block, for a gain or between pools) are told apart. "
    f"Caution over {thresholds.WASH.caution}%, high over {thresholds.WASH.high}%. Unknown where "
    "trades that were not read, or links that were not traced, could change that.",
    topic=r"wash(ed|ing|es)?|(fake|real|organic|inflated) (volume|trad\w+)|volume (is|looks) \w+"
    r"|volume bots?",
)


def check_wash(wash: Wash | Unread) -> Check:
    if isinstance(wash, Unread):
        return WASH.unknown(wash)
    if not wash.volume:
        return WASH.unknown(wash.unread) if wash.unread else WASH.clear("It has had no trades.")
    washed, source = share(wash.washed, wash.volume), wash.source
    severity = thresholds.WASH.severity(washed)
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
    if wash.unread and thresholds.WASH.severity(share(most, wash.volume)):
        return WASH.unknown(wash.unread, template, figures)
    return WASH.clear(template, figures)
