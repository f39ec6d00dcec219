"""Whether a stock token is the issuer's, is trading, and sells near a fresh price of its share."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from decimal import Decimal

from tick.domain.change import change
from tick.domain.check import Check, CheckKind, Confidence, Severity
from tick.domain.figure import Figure, Source
from tick.domain.stock import FeedPrice, SharePrice, StockPrices, StockState
from tick.domain.unread import Unread
from tick.tools.markets.rules import thresholds

STOCK_LIST = CheckKind(
    "stock_list",
    "the issuer's list",
    "Whether the issuers' lists were read. Caution for an address that is on none of them.",
    topic=r"(on|in|from) (the issuer's|robinhood's|the xstocks) list",
)
HALT = CheckKind(
    "halt",
    "trading status",
    "High when trading in the share is halted or the token's transfers are paused; caution when "
    "the issuer lists the token as inactive.",
    topic=r"halt(s|ed)?",
)
STALE_PRICE = CheckKind(
    "stale_price",
    "age of the price",
    "Caution when the Chainlink feed is paused or over "
    f"{thresholds.STALE_FEED // timedelta(hours=1)} hours old, or the issuer's price is over "
    f"{thresholds.STALE_SHARE_PRICE // timedelta(minutes=1)} minutes old. Information when the "
    "issuer says that the market is closed.",
    topic=r"(stale|fresh|outdated) (price )?feed|feed is (stale|fresh|live|current|up to date)",
)
PREMIUM = CheckKind(
    "premium",
    "premium on chain",
    "What a small purchase pays on chain, fees included, against the feed or the issuer's price. "
    f"Caution over {thresholds.PREMIUM.caution}% either way, high over {thresholds.PREMIUM.high}%.",
    topic=r"(at a|no|small|large) (premium|discount)",
)


@dataclass(frozen=True)
class Reference:
    """The price that a token should have."""

    source: Source
    price: Decimal
    by: str
    stale: bool


def reference_price(prices: StockPrices) -> Reference | Unread:
    """The feed's unless only the issuer's is fresh."""
    feed, share, found = prices.feed, prices.share, []
    if isinstance(feed, FeedPrice):
        stale = feed.paused or _feed_age(feed) > thresholds.STALE_FEED
        found.append(Reference(feed.source, feed.price, "its Chainlink feed", stale))
    if isinstance(share, SharePrice) and prices.issuer_price:
        stale = share.closed or _share_age(share) > thresholds.STALE_SHARE_PRICE
        found.append(Reference(share.source, prices.issuer_price, "the issuer's price", stale))
    if found:
        return min(found, key=lambda reference: reference.stale)
    if isinstance(share, Unread):
        return share
    if share.price:
        return Unread("the token's multiplier could not be read")
    if share.closed:
        return Unread("the share's market is closed", "Try again in trading hours.")
    return Unread("the issuer gives no dollar price for it now", "Try again in trading hours.")


def check_halt(prices: StockPrices) -> Check:
    share, state = prices.share, prices.state
    findings = {
        "The issuer has paused its transfers.": isinstance(state, StockState) and state.paused,
        "Trading in the share is halted.": isinstance(share, SharePrice) and share.halted,
    }
    if template := " ".join(sentence for sentence, holds in findings.items() if holds):
        return HALT.found(Severity.HIGH, Confidence.PROVEN, template)
    if prices.stock.active is False:
        return HALT.found(Severity.CAUTION, Confidence.PROVEN, "The issuer lists it as inactive.")
    if prices.stock.active is None:
        cause = "the issuer gives it a status that Tick does not know"
        return HALT.unknown(Unread(cause, "Check it in the issuer's app."))
    if isinstance(share, Unread):
        return HALT.unknown(share)
    if share.halted is None:
        return HALT.unknown(Unread("the issuer does not say whether trading is halted"))
    if isinstance(state, Unread):
        return HALT.unknown(state, "Trading in the share is not halted.")
    return HALT.clear("Trading in the share is not halted.")


def check_staleness(prices: StockPrices) -> Check:
    feed, share = prices.feed, prices.share
    figures, sentences = {}, []
    if isinstance(feed, FeedPrice):
        stale = _feed_age(feed) > thresholds.STALE_FEED
        figures["feed_age"] = _age("Age of the feed's price", _feed_age(feed), feed.source, stale)
        sentences.append("Its Chainlink feed was last updated {feed_age} ago.")
        if feed.paused:
            sentences.append("The issuer has paused that feed.")
    if isinstance(share, SharePrice) and _share_age(share) > thresholds.STALE_SHARE_PRICE:
        label = "Age of the issuer's price"
        figures["share_price_age"] = _age(label, _share_age(share), share.source, True)
        sentences.append("The issuer's price is {share_price_age} old.")
    template = " ".join(sentences)
    if any(age.bad for age in figures.values()) or (isinstance(feed, FeedPrice) and feed.paused):
        template = f"A price is stale. {template}"
        return STALE_PRICE.found(Severity.CAUTION, Confidence.PROVEN, template, figures)
    if isinstance(share, SharePrice) and share.closed:
        template = "The share's market is closed, so the price on chain can drift from it."
        return STALE_PRICE.found(Severity.INFO, Confidence.PROVEN, template)
    if figures:
        return STALE_PRICE.clear(template, figures)
    if isinstance(feed, Unread):
        return STALE_PRICE.unknown(feed)
    if isinstance(reference := reference_price(prices), Unread):
        return STALE_PRICE.unknown(reference)
    return STALE_PRICE.clear("The issuer has just given this price.")


def check_premium(reference: Reference | Unread, paid: tuple[Decimal, Source] | Unread) -> Check:
    if isinstance(paid, Unread):
        return PREMIUM.unknown(paid)
    price, source = paid
    template = "On chain it costs {pool_price}"
    figures = {"pool_price": Figure.usd("Price to buy on chain", price, source, precise=True)}
    if isinstance(reference, Unread):
        return PREMIUM.unknown(reference, f"{template}.", figures)
    premium = change(reference.price, price)
    severity = thresholds.PREMIUM.severity(abs(premium))
    template += f", a premium of {{premium}} to {reference.by}."
    figures["premium"] = Figure.percent("Premium on chain", premium, source).flagged(bool(severity))
    if severity is None:
        return PREMIUM.clear(template, figures)
    confidence = Confidence.POSSIBLE if reference.stale else Confidence.PROVEN
    return PREMIUM.found(severity, confidence, template, figures)


def _feed_age(feed: FeedPrice) -> timedelta:
    return (feed.source.time or datetime.now(UTC)) - feed.updated


def _share_age(share: SharePrice) -> timedelta:
    now = datetime.now(UTC)
    return now - (share.source.time or now)


def _age(label: str, age: timedelta, source: Source, stale: bool) -> Figure:
    return Figure.duration(label, max(0, age // timedelta(seconds=1)), source).flagged(stale)
