"""`stock_quote`: an official stock token's value, and how its price on chain compares."""

import asyncio
from decimal import Decimal

from pydantic import Field

from tick.chains.base import StockTokenReader
from tick.config.chain import Chain
from tick.config.stocks import price_feed
from tick.domain.amounts import whole_units
from tick.domain.check import Check, Confidence, Severity
from tick.domain.errors import InputError
from tick.domain.figure import USER, Figure, Source, Subject
from tick.domain.quote import Quote
from tick.domain.result import ToolResult
from tick.domain.sentence import Sentence
from tick.domain.stock import FeedPrice, Issuer, SharePrice, Stock, StockState
from tick.domain.unread import Unread
from tick.pasted.addresses import PastedAddress
from tick.sources.robinhood import Robinhood
from tick.sources.xstocks import XStocks
from tick.tools.check_registry import rules_for
from tick.tools.declaration import Arguments, Context, Tool
from tick.tools.markets.results import outage, sentence_from, with_warning
from tick.tools.markets.rules.stock_check import (
    PREMIUM,
    STOCK_LIST,
    ReferencePrice,
    StockPrices,
    reference_price,
)
from tick.tools.markets.swap import PRICING_USD, pricing_quote
from tick.tools.markets.swap_input import parse_asset
from tick.tools.shared.locate import titles
from tick.tools.shared.quotes import AssetReader, Quoter
from tick.tools.shared.stocks import (
    StockMatches,
    has_list,
    issuer_on,
    stock_by_address,
    stock_chains,
    stocks_by_name,
)
from tick.tools.token.rules.impersonation_check import IMPERSONATION

_METHOD = (
    "The address is on the issuer's list. A Robinhood token is worth its share times its "
    "multiplier, which the Chainlink feed already holds; an xStock's multiplier is in the balance "
    "that wallets show, so each is worth one share. The premium compares what $100 of a "
    "stablecoin buys, fees included, with the feed or, where that is absent or stale, the "
    "issuer's price. The issuer can pause, block and take back these tokens."
)
_NO_NODE = Unread("this Tick has no node for the chain", "The operator can give it an rpc_url.")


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
    sources, deadline, asked = context.sources, context.deadline, parse_asset(arguments.symbol)
    if isinstance(asked, PastedAddress):
        chains = stock_chains(sources, arguments.chain or asked.chain, everywhere=True)
        chains = [chain for chain in chains if chain.accepts_address(asked.address)]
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
    prices = await _read_prices(AssetReader(sources, context.chains, deadline), stock)
    reference = reference_price(prices)
    rules = rules_for(TOOL.name, "markets")
    checks = [rule.run(prices) for rule in rules]
    premium = next(check for check in checks if check.id == PREMIUM.id)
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
        core=[rule.kind.id for rule in rules if rule.is_core(prices)],
        headline=with_warning(_headline(stock, reference, premium, names | figures), checks),
        notes=_notes(prices, others, found.unread),
        figures=figures | names | {"name": Figure.name("Name", stock.name, stock.source)},
        method=_METHOD,
    )


async def _read_prices(assets: AssetReader, stock: Stock) -> StockPrices:
    """Read the issuer's price, the feed's and the price on chain, all at once."""
    sources, deadline = assets.sources, assets.deadline
    chain = sources.settings.chains[stock.chain]
    robinhood = stock.issuer is Issuer.ROBINHOOD
    issuer = sources.client(Robinhood) if robinhood else sources.client(XStocks)
    quoter = Quoter(sources, assets.chains, chain, deadline)
    share, (state, feed), quote = await asyncio.gather(
        deadline.read(issuer.price(stock.symbol)),
        _read_token_state(assets, chain, stock),
        deadline.read(pricing_quote(assets, quoter, chain, stock.address)),
    )
    return StockPrices(stock, share, feed, state, _pool_price(chain, stock, quote, state))


def _pool_price(
    chain: Chain, stock: Stock, quote: Quote | Unread, state: StockState | Unread | None
) -> tuple[Decimal, Source] | Unread:
    if isinstance(quote, Unread):
        return quote
    tokens = whole_units(quote.amount_out, stock.decimals)
    if chain.scales_amounts:
        if not isinstance(state, StockState):
            return state or _NO_NODE
        tokens *= state.multiplier.current
    return PRICING_USD / tokens, quote.source


async def _read_token_state(
    assets: AssetReader, chain: Chain, stock: Stock
) -> tuple[StockState | Unread | None, FeedPrice | Unread | None]:
    # Where wallets do not scale amounts, an xStock's balance rebases and needs no multiplier.
    if stock.issuer is Issuer.XSTOCKS and not chain.scales_amounts:
        return None, None
    read, feed = assets.deadline.read, price_feed(stock.address)
    token: StockTokenReader | Unread = _NO_NODE
    if chain.rpc_url:
        token = await read(assets.chains.reader(chain).stock_token(stock.address))
    if isinstance(token, Unread):
        return token, token if feed else None
    if feed is None:
        return await read(token.state()), None
    return await asyncio.gather(read(token.state()), read(token.feed_price(feed)))


def _not_found(asked: str | PastedAddress, found: StockMatches, issuers: str) -> ToolResult:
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
    prices: StockPrices, reference: ReferencePrice | Unread, premium: Check
) -> dict[str, Figure]:
    figures, share, feed = {}, prices.share, prices.feed
    if isinstance(reference, ReferencePrice):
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
    stock: Stock, reference: ReferencePrice | Unread, premium: Check, figures: dict[str, Figure]
) -> Sentence:
    template = f"{{symbol}} on {{chain}}, at {{address}}, is on the {stock.issuer} list. "
    if isinstance(reference, ReferencePrice):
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
