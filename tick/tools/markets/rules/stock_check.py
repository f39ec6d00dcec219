"""Checks whether a stock token is official, is trading, and costs about what its share does."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from decimal import Decimal

from tick.domain.amounts import percent_change
from tick.domain.check import Check, CheckKind, Confidence, Severity
from tick.domain.figure import METHOD, Figure, Source
from tick.domain.stock import FeedPrice, Issuer, Multiplier, SharePrice, Stock, StockState
from tick.domain.unread import Unread
from tick.tools.shared.rules.declaration import Rule, Threshold

# A feed may lag by half a percent and a pool's fee add one more; beyond that the peg is loose.
PREMIUM_LEVELS = Threshold("premium", caution=2, high=10)
# Chainlink's stock feeds update at least daily, on trading days.
STALE_FEED = timedelta(hours=25)
# An issuer's quote is remade every few seconds while its service works.
STALE_SHARE_PRICE = timedelta(minutes=15)
_SECOND = timedelta(seconds=1)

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
    f"{STALE_FEED // timedelta(hours=1)} hours old, or the issuer's price is over "
    f"{STALE_SHARE_PRICE // timedelta(minutes=1)} minutes old. Information when the "
    "issuer says that the market is closed.",
    topic=r"(stale|fresh|outdated) (price )?feed|feed is (stale|fresh|live|current|up to date)",
    thresholds={
        "stale_feed": Figure.duration(
            "Age at which a feed is stale", STALE_FEED // _SECOND, METHOD
        ),
        "stale_price": Figure.duration(
            "Age at which a share price is stale", STALE_SHARE_PRICE // _SECOND, METHOD
        ),
    },
)
PREMIUM = CheckKind(
    "premium",
    "premium on chain",
    "What a small purchase pays on chain, fees included, against the feed or the issuer's price. "
    f"Caution over {PREMIUM_LEVELS.caution}% either way, high over {PREMIUM_LEVELS.high}%.",
    topic=r"(at a|no|small|large) (premium|discount)",
    thresholds=PREMIUM_LEVELS.figures("premium"),
)


@dataclass(frozen=True)
class StockPrices:
    """What `stock_quote` reads. `feed` and `state` are None for a token that has none."""

    stock: Stock
    share: SharePrice | Unread
    feed: FeedPrice | Unread | None
    state: StockState | Unread | None
    pool_price: tuple[Decimal, Source] | Unread
    """What a small purchase on chain pays for each token, fees included."""

    @property
    def multiplier(self) -> Multiplier | None:
        return (
            self.state.multiplier if isinstance(self.state, StockState) else self.stock.multiplier
        )

    @property
    def issuer_price(self) -> Decimal | None:
        """The issuer's price of one token as a wallet shows it.

        An xStock's balance already includes the multiplier. A Robinhood token's balance never
        changes, so there the multiplier applies to the price.
        """
        if isinstance(self.share, Unread) or self.share.price is None:
            return None
        if self.stock.issuer is Issuer.XSTOCKS:
            return self.share.price
        return self.share.price * self.multiplier.current if self.multiplier else None


@dataclass(frozen=True)
class ReferencePrice:
    """The price that a token should have."""

    source: Source
    price: Decimal
    by: str
    """The price's source, in words that fit a sentence."""
    stale: bool


def reference_price(prices: StockPrices) -> ReferencePrice | Unread:
    """Return the feed's price, unless it is missing or only the issuer's price is fresh."""
    feed, share, found = prices.feed, prices.share, []
    if isinstance(feed, FeedPrice):
        stale = feed.paused or _feed_age(feed) > STALE_FEED
        found.append(ReferencePrice(feed.source, feed.price, "its Chainlink feed", stale))
    if isinstance(share, SharePrice) and prices.issuer_price:
        stale = share.closed or _share_age(share) > STALE_SHARE_PRICE
        found.append(ReferencePrice(share.source, prices.issuer_price, "the issuer's price", stale))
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
        stale = _feed_age(feed) > STALE_FEED
        figures["feed_age"] = _age("Age of the feed's price", _feed_age(feed), feed.source, stale)
        sentences.append("Its Chainlink feed was last updated {feed_age} ago.")
        if feed.paused:
            sentences.append("The issuer has paused that feed.")
    if isinstance(share, SharePrice) and _share_age(share) > STALE_SHARE_PRICE:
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


def check_premium(prices: StockPrices) -> Check:
    reference, paid = reference_price(prices), prices.pool_price
    if isinstance(paid, Unread):
        return PREMIUM.unknown(paid)
    price, source = paid
    template = "On chain it costs {pool_price}"
    figures = {"pool_price": Figure.usd("Price to buy on chain", price, source, precise=True)}
    if isinstance(reference, Unread):
        return PREMIUM.unknown(reference, f"{template}.", figures)
    premium = percent_change(reference.price, price)
    severity = PREMIUM_LEVELS.severity(abs(premium))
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
    return Figure.duration(label, max(0, age // _SECOND), source).flagged(stale)


HALT_RULE = Rule(HALT, run=check_halt, tools=("stock_quote",), order=10)
STALE_PRICE_RULE = Rule(STALE_PRICE, run=check_staleness, tools=("stock_quote",), order=20)
PREMIUM_RULE = Rule(PREMIUM, run=check_premium, tools=("stock_quote",), order=30)
