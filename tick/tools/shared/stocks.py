"""Which tokens are official stock tokens. Only an address on the issuer's list proves one.

Lists are cached. A list that fails to load raises UnreadableError; one that is switched off
leaves the mints that ship with Tick."""

from functools import cache

from tick.config.chain import SOLANA, Chain
from tick.config.stocks import shipped_xstocks
from tick.domain.figure import Source
from tick.domain.stock import Issuer, Stock
from tick.domain.token import PinnedAsset
from tick.sources import robinhood, xstocks
from tick.sources.base import Sources

# The issuer grinds every mint to start this way, which spares other mints the list.
_XSTOCK_MINT_PREFIX = "Xs"


def issuer_on(chain: Chain) -> Issuer | None:
    if chain.chain_id == robinhood.CHAIN_ID or chain.name == "robinhood":
        return Issuer.ROBINHOOD
    return Issuer.XSTOCKS if chain.chain_id in xstocks.NETWORKS else None


def has_list(sources: Sources, chain: Chain) -> bool:
    """Whether the chain has an issuer whose list is switched on."""
    issuer = issuer_on(chain)
    return issuer is not None and sources.has(issuer.lower())


async def official_stock(
    sources: Sources, chain: Chain, address: str, symbol: str | None = None
) -> PinnedAsset | None:
    """Give `symbol`, what the token calls itself, wherever it is known: on a chain with xStocks
    it turns a long list into one request or, for most tokens, none."""
    stock = await stock_at(sources, chain, address, symbol)
    return stock.pinned if stock else None


async def stock_at(
    sources: Sources, chain: Chain, address: str, symbol: str | None = None
) -> Stock | None:
    stocks = shipped_stocks(chain)
    if all(stock.address != address for stock in stocks):
        if chain.family == "solana" and not address.startswith(_XSTOCK_MINT_PREFIX):
            return None
        if symbol is None or issuer_on(chain) is not Issuer.XSTOCKS:
            stocks = await listed_stocks(sources, chain)
        elif symbol.endswith("x"):
            stocks = await stocks_called(sources, chain, symbol)
    return next((stock for stock in stocks if stock.address == address), None)


async def stocks_called(sources: Sources, chain: Chain, ticker: str) -> tuple[Stock, ...]:
    """By the token's symbol or the share's ticker, in any letter case."""
    if issuer_on(chain) is not Issuer.XSTOCKS:
        listed = await listed_stocks(sources, chain)
        return tuple(stock for stock in listed if stock.symbol.upper() == ticker.upper())
    shipped = {stock.symbol: stock for stock in shipped_stocks(chain)}
    for symbol in _xstock_symbols(ticker):
        stock = shipped.get(symbol)
        if stock is None and has_list(sources, chain):
            stock = await sources.client(xstocks.XStocks).stock(chain, symbol)
        if stock:
            return (stock,)
    return ()


async def listed_stocks(sources: Sources, chain: Chain) -> tuple[Stock, ...]:
    if not has_list(sources, chain):
        return shipped_stocks(chain)
    if issuer_on(chain) is Issuer.ROBINHOOD:
        return await sources.client(robinhood.Robinhood).stocks(chain)
    return await sources.client(xstocks.XStocks).stocks(chain)


def shipped_stocks(chain: Chain) -> tuple[Stock, ...]:
    return _shipped_on_solana() if chain.family == "solana" else ()


@cache
def _shipped_on_solana() -> tuple[Stock, ...]:
    source = Source(upstream="built-in list")
    decimals = xstocks.SOLANA_DECIMALS
    return tuple(
        Stock(source, Issuer.XSTOCKS, SOLANA, entry["mint"], symbol, entry["name"], decimals)
        for symbol, entry in shipped_xstocks().items()
    )


def _xstock_symbols(ticker: str) -> list[str]:
    """The likelier reading first: "NFLX" is a ticker, while "TSLAX" is a symbol in capitals."""
    as_ticker, as_symbol = f"{ticker.upper()}x", f"{ticker[:-1].upper()}x"
    if ticker == as_symbol:
        return [as_symbol]
    return [as_ticker, as_symbol] if ticker[-1:] in "xX" else [as_ticker]
