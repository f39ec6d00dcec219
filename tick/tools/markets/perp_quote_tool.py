"""`perp_quote`: one Hyperliquid perp market's price, funding and depth."""

import asyncio

from pydantic import Field

from tick.domain.figure import METHOD, Figure
from tick.domain.perp import (
    MAIN_DEX,
    FundingHistory,
    OrderBook,
    Perp,
    is_per_thousand,
    market_subject,
    split_name,
)
from tick.domain.result import Row, ToolResult
from tick.domain.sentence import Sentence
from tick.domain.unread import Unread
from tick.sources.hyperliquid_markets import HyperliquidMarkets
from tick.tools.check_registry import rules_for
from tick.tools.declaration import Arguments, Context, Tool
from tick.tools.markets.perps import FoundPerp, find_perp, perp_figures
from tick.tools.markets.results import listed, outage, sentence_from, with_warning
from tick.tools.markets.rules.perp_check import (
    DELISTING,
    MARKET_DATA,
    PAST_FUNDING,
    PerpFacts,
    check_delisting,
)

_MOST_OTHERS_NAMED = 6
_METHOD = (
    "From Hyperliquid's info API. Yearly funding is the hourly rate times 8,760, not compounded; "
    "longs pay when it is positive. Open interest is coins times the mark price. Depth sums the "
    "resting orders near the mid price. The same ticker on other dexes is found from each dex's "
    "open-interest caps, so an uncapped market can be missed."
)


class PerpArguments(Arguments):
    coin: str = Field(
        min_length=1,
        max_length=200,
        description='A ticker such as "BTC" or "TSLA", or with its dex, "xyz:TSLA".',
    )


async def perp_quote(arguments: PerpArguments, context: Context) -> ToolResult:
    markets, deadline = context.sources.client(HyperliquidMarkets), context.deadline
    found = await find_perp(markets, arguments.coin, deadline)
    if isinstance(found, Unread):
        return outage(TOOL.name, market_subject(arguments.coin), MARKET_DATA, found)
    perp = found.perp
    checks, core = [check_delisting(perp)], [DELISTING.id]
    data: dict[str, list[Row]] = {}
    if perp.delisted:
        headline, figures = Sentence.of(checks[0].template, **checks[0].figures), {}
    else:
        book, grouped, funding = await asyncio.gather(
            deadline.read(markets.book(perp.name, grouped=False)),
            deadline.read(markets.book(perp.name, grouped=True)),
            deadline.read(markets.funding(perp.name)),
        )
        facts, rules = PerpFacts(perp, book, grouped), rules_for(TOOL.name, "markets")
        checks += [rule.run(facts) for rule in rules]
        core += [rule.kind.id for rule in rules if rule.is_core(facts)]
        figures = perp_figures(perp) | _more_figures(book, funding)
        headline = _headline(perp, figures)
        if isinstance(funding, Unread):
            checks.append(PAST_FUNDING.unknown(funding))
        else:
            data["funding"] = _payments(funding)
    return ToolResult.build(
        TOOL.name,
        market_subject(perp.name),
        checks=checks,
        core=core,
        headline=with_warning(headline, checks),
        notes=_notes(found),
        figures=figures,
        data=data,
        method=_METHOD,
    )


def _headline(perp: Perp, figures: dict[str, Figure]) -> Sentence:
    moved = ", a change of {day_change} in a day" if "day_change" in figures else ""
    payer = ""
    if perp.hourly_funding:
        payer = ", so longs pay shorts" if perp.hourly_funding > 0 else ", so shorts pay longs"
    template = (
        f"{{market}} is at {{mark_price}} on Hyperliquid{moved}. "
        f"Funding is {{funding_apr}} a year{payer}. Open interest is {{open_interest_usd}}."
    )
    return sentence_from(template, figures)


def _more_figures(book: OrderBook | Unread, funding: FundingHistory | Unread) -> dict[str, Figure]:
    figures = {}
    if isinstance(book, OrderBook) and book.spread is not None:
        figures["spread"] = Figure.percent("Spread", book.spread, book.source, precise=True)
    if isinstance(funding, FundingHistory) and funding.apr is not None:
        source = funding.source
        figures["average_funding_apr"] = Figure.percent(
            "Recent average funding a year", funding.apr, source
        )
        figures["average_funding_span"] = Figure.duration(
            "Span of the funding average", funding.hours * 3_600, source
        )
    return figures


def _payments(funding: FundingHistory) -> list[Row]:
    return [
        {
            "time": Figure.time("Paid at", time, funding.source),
            "rate": Figure.percent("Funding paid", rate, funding.source, precise=True),
        }
        for time, rate in funding.payments
    ]


def _notes(found: FoundPerp) -> list[Sentence]:
    perp, notes = found.perp, []
    dex, ticker = split_name(perp.name)
    if is_per_thousand(ticker):
        lot = Figure.count("Tokens in each contract", 1_000, METHOD)
        notes.append(Sentence.of("Its price is for {lot_size} tokens.", lot_size=lot))
    if found.others:
        names = found.others[:_MOST_OTHERS_NAMED]
        label = "Same ticker on another dex"
        phrase, figures = listed("other", [Figure.name(label, n, perp.source) for n in names])
        template = f"This ticker is on several dexes, each with its own price. See also {phrase}."
        notes.append(Sentence.of(template, **figures))
    if found.unsearched:
        notes.append(Sentence.of(f"Some other dexes were not read: {found.unsearched.cause}."))
    if dex != MAIN_DEX:
        collateral = "" if perp.in_usdc else " Its collateral is not USDC, but counts as dollars."
        notes.append(
            Sentence.of(f"An outside builder runs this market and sets its oracle.{collateral}")
        )
    return notes


TOOL = Tool(
    name="perp_quote",
    description=(
        "One perpetual futures market on Hyperliquid, for a coin, stock, index or commodity: "
        "price, change in a day, funding, open interest and order book depth, with warnings."
    ),
    arguments=PerpArguments,
    run=perp_quote,
    example={"coin": "BTC"},
)
