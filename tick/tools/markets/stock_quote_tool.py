"""One official stock token's price, and how its price on chain compares."""

from pydantic import Field

from tick.domain.check import Check, Confidence, Severity
from tick.domain.errors import InputError
from tick.domain.figure import USER, Figure, Subject
from tick.domain.result import ToolResult
from tick.domain.sentence import Sentence
from tick.domain.stock import FeedPrice, SharePrice, Stock, StockPrices
from tick.domain.unread import Unread
from tick.pasted.addresses import PastedAddress
from tick.tools.declaration import Arguments, Context, Tool
from tick.tools.markets.outage import outage
from tick.tools.markets.rules.stock_check import (
    STOCK_LIST,
    Reference,
    check_halt,
    check_premium,
    check_staleness,
    reference_price,
)
from tick.tools.markets.sentences import sentence_from, with_warning
from tick.tools.markets.stock_prices import read_stock
from tick.tools.markets.stock_search import Found, stock_by_address, stock_chains, stocks_by_name
from tick.tools.markets.swap_assets import Assets, read_side
from tick.tools.shared.locate import titles
from tick.tools.shared.stocks import has_list, issuer_on
from tick.tools.token.rules.impersonation_check import IMPERSONATION

_METHOD = (
    "The address is on the issuer's list. A Robinhood token is worth its share times its "
    "multiplier, which the Chainlink feed already holds; an xStock's multiplier is in the balance "
    "that wallets show, so each is worth one share. The premium compares what $100 of a "
    "stablecoin buys, fees included, with the feed or, where that is absent or stale, the "
    "issuer's price. The issuer can pause, block and take back these tokens."
)


class StockArguments(Arguments):
    symbol: str = Field(
        min_length=1,
        max_length=2_000,
        description='A ticker such as "NVDA" or "TSLAx", a company\'s name, or a token\'s address.',
    )
    chain: str | None = Field(
        default=None,
        max_length=64,
        description='"robinhood" for Robinhood\'s tokens; "solana" or another chain for xStocks.',
    )


async def stock_quote(arguments: StockArguments, context: Context) -> ToolResult:
    sources, deadline, asked = context.sources, context.deadline, read_side(arguments.symbol)
    if isinstance(asked, PastedAddress):
        chains = stock_chains(sources, arguments.chain or asked.chain, everywhere=True)
        chains = [chain for chain in chains if chain.family == asked.family]
        if not chains:
            raise InputError("wrong_chain", "That is not the form of an address on that chain.")
        found = await stock_by_address(sources, chains, asked.address, deadline)
    else:
        chains = stock_chains(sources, arguments.chain)
        found = await stocks_by_name(sources, chains, asked, deadline)
    if not found.stocks:
        read = dict.fromkeys(str(issuer_on(c)) for c in chains if has_list(sources, c))
        return _not_found(asked, found, " or ".join(read))

    by_name = sources.settings.chains
    stock, *others = sorted(found.stocks, key=lambda s: not has_list(sources, by_name[s.chain]))
    prices, paid = await read_stock(Assets(sources, context.chains, deadline), stock)
    reference = reference_price(prices)
    premium = check_premium(reference, paid)
    checks = [check_halt(prices), check_staleness(prices), premium]
    names = {
        "symbol": Figure.name("Symbol", stock.symbol, stock.source),
        "address": Figure.address("Token address", stock.address, stock.source),
        "chain": titles("Chain", [by_name[stock.chain]]),
    }
    proof = IMPERSONATION.clear("{address} is on the issuer's list.", {"address": names["address"]})
    figures = _figures(prices, reference, premium)
    return ToolResult.build(
        TOOL.name,
        stock.subject,
        checks=[proof, *checks],
        core=[check.id for check in checks],
        headline=with_warning(_headline(stock, reference, premium, names | figures), checks),
        notes=_notes(prices, others, found.unread),
        figures=figures | names | {"name": Figure.name("Name", stock.name, stock.source)},
        method=_METHOD,
    )


def _not_found(asked: str | PastedAddress, found: Found, issuers: str) -> ToolResult:
    if isinstance(asked, str):
        if found.unread:
            return outage(TOOL.name, Subject(kind="market", name=asked), STOCK_LIST, found.unread)
        raise InputError(
            "unknown_stock",
            Sentence.of(
                f"No stock token on the {issuers} list is called {{stock_asked}}.",
                stock_asked=Figure.name("Stock asked for", asked.upper(), USER),
            ),
        )
    subject = Subject(kind="market", address=asked.address)
    if found.unread:
        return outage(TOOL.name, subject, STOCK_LIST, found.unread)
    check = STOCK_LIST.found(
        Severity.CAUTION,
        Confidence.PROVEN,
        f"{{address}} is not on the {issuers} list of stock tokens, whatever its name says.",
        {"address": Figure.address("Address on no issuer's list", asked.address, USER).flagged()},
    )
    return ToolResult.build(
        TOOL.name, subject, checks=[check], method="The address was sought on the issuers' lists."
    )


def _figures(
    prices: StockPrices, reference: Reference | Unread, premium: Check
) -> dict[str, Figure]:
    figures, share, feed = {}, prices.share, prices.feed
    if isinstance(reference, Reference):
        figures["token_price"] = Figure.usd(
            "Value of a token", reference.price, reference.source, precise=True
        )
    figures |= premium.figures
    if isinstance(share, SharePrice) and share.price:
        figures["share_price"] = Figure.usd("Share price", share.price, share.source, precise=True)
    if multiplier := prices.multiplier:
        figures["multiplier"] = Figure.number("Multiplier", multiplier.current, multiplier.source)
    if isinstance(feed, FeedPrice):
        figures["feed_price"] = Figure.usd("Feed price", feed.price, feed.source, precise=True)
    if isinstance(share, SharePrice) and share.bid and share.ask:
        figures["bid"] = Figure.usd("Bid for a share", share.bid, share.source, precise=True)
        figures["ask"] = Figure.usd("Ask for a share", share.ask, share.source, precise=True)
    return figures


def _headline(
    stock: Stock, reference: Reference | Unread, premium: Check, figures: dict[str, Figure]
) -> Sentence:
    template = f"{{symbol}} on {{chain}}, at {{address}}, is on the {stock.issuer} list. "
    if isinstance(reference, Reference):
        stale = ", which is stale" if reference.stale else ""
        template += f"A token is worth {{token_price}} by {reference.by}{stale}."
        template += f" {premium.template}" if "premium" in figures else ""
    else:
        template += f"Its value is unknown: {reference.cause}. {reference.remedy}"
        template += " On chain it costs {pool_price}." if "pool_price" in figures else ""
    return sentence_from(template, figures)


def _notes(prices: StockPrices, others: list[Stock], unlisted: Unread | None) -> list[Sentence]:
    notes = []
    multiplier = prices.multiplier
    if multiplier and multiplier.is_pending and multiplier.after:
        source = multiplier.source
        figures = {"new_multiplier": Figure.number("Coming multiplier", multiplier.after, source)}
        if multiplier.changes_at:
            figures["change_time"] = Figure.time(
                "Time of the change", multiplier.changes_at, source
            )
        when = " at {change_time}" if multiplier.changes_at else ""
        notes.append(
            Sentence.of(f"Its multiplier will become {{new_multiplier}}{when}.", **figures)
        )
    if other := next(iter(others), None):
        notes.append(
            Sentence.of(
                f"{other.issuer} has a token for the same ticker: {{other_symbol}}.",
                other_symbol=Figure.name("Other issuer's token", other.symbol, other.source),
            )
        )
    if unlisted:
        notes.append(Sentence.of(f"Another issuer may list it too, but {unlisted.cause}."))
    return notes


TOOL = Tool(
    name="stock_quote",
    description=(
        "One official stock token, Robinhood's or an xStock: its address by the issuer's list, its "
        "value, its price and premium on chain, halts and stale prices. Given an address, it says "
        "whether that is an official one. For a stock's perp use perp_quote."
    ),
    arguments=StockArguments,
    run=stock_quote,
    example={"symbol": "NVDA"},
)
