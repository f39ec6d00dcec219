"""`stocks_list`: lists or searches the official stock tokens."""

from pydantic import Field

from tick.domain import display
from tick.domain.figure import METHOD, USER, Figure, Subject
from tick.domain.result import Row, ToolResult
from tick.domain.sentence import Sentence
from tick.domain.stock import Issuer, Stock
from tick.tools.declaration import Arguments, Context, Tool
from tick.tools.markets.results import listed, outage
from tick.tools.markets.rules.stock_check import STOCK_LIST
from tick.tools.shared.rows import row_about, rows_of
from tick.tools.shared.stocks import every_stock, stock_chains

_MOST_NAMED = 5
_METHOD = (
    "From each issuer's own list, which alone proves a token: names and code can be copied. "
    "Where the xStocks list cannot be read, the mints that ship with Tick stand in for it."
)


class ListArguments(Arguments):
    search: str | None = Field(
        default=None, max_length=100, description="Part of a ticker or a company's name."
    )
    chain: str | None = Field(
        default=None,
        max_length=64,
        description="Leave it out for Robinhood's tokens and the xStocks on Solana.",
    )
    limit: int = Field(default=25, ge=1, le=2_000, description="How many tokens to list.")


async def stocks_list(arguments: ListArguments, context: Context) -> ToolResult:
    chains = stock_chains(context.sources, arguments.chain)
    subject = Subject(kind="market", chain=chains[0].name if arguments.chain else None)
    found = await every_stock(context.sources, chains, context.deadline)
    search = display.printable(arguments.search or "").strip(" $").casefold()
    stocks = _matching(found.stocks, search)
    if found.unread and not stocks:
        return outage(TOOL.name, subject, STOCK_LIST, found.unread)
    shown = stocks[: arguments.limit]
    figures = {"stocks": Figure.count("Stock tokens found", len(stocks), METHOD)}
    for issuer in Issuer:
        if own := [stock for stock in stocks if stock.issuer is issuer]:
            count = Figure.count(f"Found from {issuer}", len(own), own[0].source)
            figures[f"{issuer.lower()}_stocks"] = count
    figures["shown"] = Figure.count("Stock tokens shown", len(shown), METHOD)
    gap = found.unread
    return ToolResult.build(
        TOOL.name,
        subject,
        checks=[STOCK_LIST.unknown(gap) if gap else STOCK_LIST.clear("Every list was read.")],
        core=[STOCK_LIST.id],
        headline=_headline(shown, search, figures["stocks"]),
        notes=[Sentence.of("An issuer's list was not read, so there may be more.")] if gap else [],
        figures=figures,
        data={"stocks": await rows_of(shown, _row)},
        method=_METHOD,
    )


def _matching(stocks: list[Stock], search: str) -> list[Stock]:
    """Return the stocks that contain the search text, with an exact ticker first."""
    return sorted(
        (s for s in stocks if search in f"{s.symbol} {s.name}".casefold()),
        key=lambda s: (search not in (s.ticker.casefold(), s.symbol.casefold()), s.ticker),
    )


def _headline(shown: list[Stock], search: str, count: Figure) -> Sentence:
    asked = {"search": Figure.name("Searched for", search, USER)} if search else {}
    scope = " that match {search}" if search else ""
    if not shown:
        return Sentence.of(f"The issuers list no stock tokens{scope}.", **asked)
    symbols = [
        Figure.name("Symbol", stock.symbol, stock.source).about(stock.subject)
        for stock in shown[:_MOST_NAMED]
    ]
    phrase, named = listed("symbol", symbols)
    lead = "They include " if int(count.value) > len(symbols) else "That is "
    template = f"Official stock tokens{scope}: {{stocks}}. {lead}{phrase}."
    return Sentence.of(template, stocks=count, **asked, **named)


def _row(stock: Stock) -> Row:
    source, multiplier = stock.source, stock.multiplier
    cells: Row = {
        "symbol": Figure.name("Symbol", stock.symbol, source),
        "name": Figure.name("Name", stock.name, source),
        "address": Figure.address("Token address", stock.address, source),
        "issuer": stock.issuer.value,
        "chain": stock.chain,
        "active": stock.active,
        "multiplier": Figure.number("Multiplier", multiplier.current, source)
        if multiplier
        else None,
    }
    return row_about(stock.subject, cells)


TOOL = Tool(
    name="stocks_list",
    description=(
        "Lists or searches the official stock tokens, Robinhood's and xStocks, with each one's "
        "address from its issuer's list. For a price use stock_quote."
    ),
    arguments=ListArguments,
    run=stocks_list,
    example={"search": "tesla"},
)
