"""Checks whether a perp market is listed, priced near its oracle, and deep enough to exit."""

from dataclasses import dataclass

from tick.domain.check import Check, CheckKind, Confidence, Severity
from tick.domain.figure import METHOD, Figure
from tick.domain.perp import OrderBook, Perp
from tick.domain.unread import Unread
from tick.tools.shared.rules.declaration import Rule, Threshold

# Exchanges' depth is usually compared within this distance of the mid price.
DEPTH_BAND_PERCENT = 2
# Below this, closing a few thousand dollars of margin at high leverage runs through the band.
THIN_BOOK_USD = 50_000
# Funding holds a healthy mark within a fraction of a percent, and liquidations follow the mark.
GAP_LEVELS = Threshold("gap to the oracle", caution=1, high=5)

MARKET_DATA = CheckKind(
    "market_data", "market data", "Whether every part of Hyperliquid that was asked answered."
)
PAST_FUNDING = CheckKind(
    "past_funding", "past funding", "Present, as unknown, when the funding history was not read."
)
DELISTING = CheckKind(
    "delisting",
    "listing",
    "High when Hyperliquid has delisted the market, whose last price is then stale.",
    topic=r"delist\w*",
)
ORACLE_GAP = CheckKind(
    "oracle_gap",
    "gap to the oracle",
    f"How far the mark price is from the oracle's. Caution over {GAP_LEVELS.caution}%, "
    f"high over {GAP_LEVELS.high}%.",
    topic=r"(from|to|above|below|tracks?|tracking|near|with) (the|its) oracle",
    thresholds=GAP_LEVELS.figures("oracle_gap"),
)
THIN_BOOK = CheckKind(
    "thin_book",
    "order book depth",
    f"Orders within {DEPTH_BAND_PERCENT}% of the mid price. Caution when either side "
    f"has under ${THIN_BOOK_USD:,}; high when a side has no orders at all.",
    topic=r"(thin|deep|shallow|empty) (order ?)?book|book is (thin|deep|shallow|empty)",
    thresholds={
        "thin_book": Figure.usd("Book depth caution level", THIN_BOOK_USD, METHOD),
        "depth_band": Figure.percent("Band for book depth", DEPTH_BAND_PERCENT, METHOD),
    },
)


@dataclass(frozen=True)
class PerpFacts:
    """What `perp_quote` reads of a market that is still listed."""

    perp: Perp
    book: OrderBook | Unread
    grouped_book: OrderBook | Unread
    """The book at coarser price steps, which reaches further from the mid price."""


def check_market_data(gap: Unread | None) -> Check:
    return MARKET_DATA.unknown(gap) if gap else MARKET_DATA.clear("Everything asked for was read.")


def check_delisting(perp: Perp) -> Check:
    if not perp.delisted:
        return DELISTING.clear("The market is listed.")
    return DELISTING.found(
        Severity.HIGH,
        Confidence.PROVEN,
        "{market} is delisted and cannot be traded. Its last price, {last_price}, is stale.",
        {
            "market": Figure.name("Market", perp.name, perp.source),
            "last_price": Figure.usd(
                "Last price before delisting", perp.mark, perp.source, precise=True
            ).flagged(),
        },
    )


def check_oracle_gap(facts: PerpFacts) -> Check:
    perp = facts.perp
    gap = perp.oracle_gap
    if gap is None:
        return ORACLE_GAP.unknown(Unread("Hyperliquid gives no oracle price"))
    severity = GAP_LEVELS.severity(abs(gap))
    side = "below" if gap < 0 else "above"
    template = f"The mark price is {{oracle_gap}} {side} the oracle's {{oracle_price}}."
    figures = {
        "oracle_gap": Figure.percent(f"Mark {side} the oracle", abs(gap), perp.source).flagged(
            severity is not None
        ),
        "oracle_price": Figure.usd("Oracle price", perp.oracle, perp.source, precise=True),
    }
    if severity is None:
        return ORACLE_GAP.clear(template, figures)
    template += " Liquidations follow the mark."
    return ORACLE_GAP.found(severity, Confidence.PROVEN, template, figures)


def check_book(facts: PerpFacts) -> Check:
    book, grouped = facts.book, facts.grouped_book
    if isinstance(book, Unread):
        return THIN_BOOK.unknown(book)
    mid = book.mid
    if mid is None:
        empty = "buy" if book.asks.levels else "sell" if book.bids.levels else "buy or sell"
        template = f"The order book has no {empty} orders."
        return THIN_BOOK.found(Severity.HIGH, Confidence.PROVEN, template)

    band, limit = DEPTH_BAND_PERCENT, THIN_BOOK_USD
    bids, asks = book.bids.depth(mid, band), book.asks.depth(mid, band)
    if isinstance(grouped, OrderBook):
        # Grouping rounds away from the mid, so it never overstates. It extends a truncated side.
        bids, asks = (
            max(side.depth(mid, band), fine, key=lambda depth: depth.usd) if fine.is_floor else fine
            for fine, side in ((bids, grouped.bids), (asks, grouped.asks))
        )
    figures = {"depth_band": Figure.percent("Depth band", band, METHOD)}
    phrases = []
    for key, name, depth in (("bid_depth_usd", "buy", bids), ("ask_depth_usd", "sell", asks)):
        floor = "at least " if depth.is_floor else ""
        label = f"{name.capitalize()} orders near the price{', at least' if floor else ''}"
        thin = depth.usd < limit and not depth.is_floor
        figures[key] = Figure.usd(label, depth.usd, book.source).flagged(thin)
        phrases.append(f"{floor}{{{key}}} of {name} orders")
    template = f"Within {{depth_band}} of the price there are {' and '.join(phrases)}."
    if any(figure.bad for figure in figures.values()):
        template = f"The order book is thin. {template}"
        return THIN_BOOK.found(Severity.CAUTION, Confidence.PROVEN, template, figures)
    if min(bids.usd, asks.usd) < limit:
        cut = Unread("Hyperliquid shows only the nearest orders")
        return THIN_BOOK.unknown(grouped if isinstance(grouped, Unread) else cut, template, figures)
    return THIN_BOOK.clear(template, figures)


ORACLE_GAP_RULE = Rule(ORACLE_GAP, run=check_oracle_gap, tools=("perp_quote",), order=10)
THIN_BOOK_RULE = Rule(THIN_BOOK, run=check_book, tools=("perp_quote",), order=20)
