"""Finds official stock tokens by address, ticker or name. Only an issuer's list proves one.

The lists are cached. If a list is switched off, only the mints that ship with Tick are known. If it
fails to load, a function with a deadline says so in its result, and the others raise
UnreadableError.
"""

import asyncio
from dataclasses import dataclass
from functools import cache

from tick.config.chain import SOLANA, Chain
from tick.config.stocks import shipped_xstocks
from tick.domain.errors import InputError
from tick.domain.figure import USER, Figure, Source
from tick.domain.sentence import Sentence
from tick.domain.stock import Issuer, Stock
from tick.domain.token import PinnedAsset
from tick.domain.unread import Unread, UnreadableError
from tick.sources import robinhood, xstocks
from tick.sources.base import Sources
from tick.sources.deadline import Deadline

# Every xStock mint has a vanity prefix, so other mints need no look-up in the list.
_ADDRESS_PREFIXES = {SOLANA: "Xs"}


def issuer_on(chain: Chain) -> Issuer | None:
    if chain.chain_id == robinhood.CHAIN_ID or chain.name == "robinhood":
        return Issuer.ROBINHOOD
    return Issuer.XSTOCKS if chain.chain_id in xstocks.NETWORKS else None


def has_list(sources: Sources, chain: Chain) -> bool:
    """Return whether the chain has an issuer whose list is switched on."""
    issuer = issuer_on(chain)
    return issuer is not None and sources.has(issuer.lower())


async def official_stock(
    sources: Sources, chain: Chain, address: str, symbol: str | None = None
) -> PinnedAsset | None:
    """Return the token as a pinned asset if it is an official stock token. See `stock_at`."""
    stock = await stock_at(sources, chain, address, symbol)
    return stock.pinned if stock else None


async def stock_at(
    sources: Sources, chain: Chain, address: str, symbol: str | None = None
) -> Stock | None:
    """Return the official stock token at this address, if there is one.

    Pass the token's own `symbol` if it is known. On a chain with xStocks, that replaces the
    download of a long list with one request or, for most tokens, none.
    """
    stocks = shipped_stocks(chain)
    if all(stock.address != address for stock in stocks):
        if not address.startswith(_ADDRESS_PREFIXES.get(chain.name, "")):
            return None
        if symbol is None or issuer_on(chain) is not Issuer.XSTOCKS:
            stocks = await listed_stocks(sources, chain)
        elif symbol.endswith("x"):
            stocks = await stocks_called(sources, chain, symbol)
    return next((stock for stock in stocks if stock.address == address), None)


async def stocks_called(sources: Sources, chain: Chain, ticker: str) -> tuple[Stock, ...]:
    """Return the stock tokens with this symbol or share ticker, in any letter case."""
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
    """Return the issuer's whole list, or the built-in one if the issuer's is switched off."""
    if not has_list(sources, chain):
        return shipped_stocks(chain)
    if issuer_on(chain) is Issuer.ROBINHOOD:
        return await sources.client(robinhood.Robinhood).stocks(chain)
    return await sources.client(xstocks.XStocks).stocks(chain)


def shipped_stocks(chain: Chain) -> tuple[Stock, ...]:
    """Return the stock tokens whose addresses ship with Tick."""
    return _shipped_on_solana() if chain.name == SOLANA else ()


@cache
def _shipped_on_solana() -> tuple[Stock, ...]:
    source = Source(upstream="built-in list")
    decimals = xstocks.SOLANA_DECIMALS
    return tuple(
        Stock(source, Issuer.XSTOCKS, SOLANA, entry["mint"], symbol, entry["name"], decimals)
        for symbol, entry in shipped_xstocks().items()
    )


def _xstock_symbols(ticker: str) -> list[str]:
    """Return the symbols that the text can mean, likelier first. "NFLX" is a ticker that ends in X,
    while "TSLAX" is the symbol TSLAx in capitals."""
    as_ticker, as_symbol = f"{ticker.upper()}x", f"{ticker[:-1].upper()}x"
    if ticker == as_symbol:
        return [as_symbol]
    return [as_ticker, as_symbol] if ticker[-1:] in "xX" else [as_ticker]


@dataclass(frozen=True)
class StockMatches:
    stocks: list[Stock]
    unread: Unread | None
    """Why a list could not be read, in which case there may be more matches."""


def stock_chains(sources: Sources, name: str | None, *, everywhere: bool = False) -> list[Chain]:
    """Return the named chain, or else each issuer's home chain, or with `everywhere` all chains
    that have an issuer. A chain needs no node, since only lists are read."""
    if name:
        chain = sources.settings.chain_named("solana" if name.lower() == "xstocks" else name)
        if chain is None or issuer_on(chain) is None:
            raise InputError(
                "unknown_chain",
                Sentence.of(
                    "Tick knows no stock tokens on {chain_asked}. Try Robinhood Chain or Solana.",
                    chain_asked=Figure.name("Chain asked for", name, USER),
                ),
            )
        return [chain]
    chains = [chain for chain in sources.settings.chains.values() if issuer_on(chain)]
    robinhood = [chain for chain in chains if issuer_on(chain) is Issuer.ROBINHOOD]
    others = [c for c in chains if c not in robinhood and (everywhere or c.name == SOLANA)]
    # If Robinhood Chain is configured twice, prefer the entry that has a node.
    return [*sorted(robinhood, key=lambda chain: not chain.rpc_url)[:1], *others]


async def every_stock(sources: Sources, chains: list[Chain], deadline: Deadline) -> StockMatches:
    """Return all stock tokens on these chains. The built-in list stands in for an unread one."""
    lists = await asyncio.gather(*(deadline.read(_whole_list(sources, c)) for c in chains))
    return StockMatches(
        [
            stock
            for chain, listed in zip(chains, lists, strict=True)
            for stock in (shipped_stocks(chain) if isinstance(listed, Unread) else listed)
        ],
        next((listed for listed in lists if isinstance(listed, Unread)), None),
    )


async def stock_by_address(
    sources: Sources, chains: list[Chain], address: str, deadline: Deadline
) -> StockMatches:
    """Search one chain at a time, since the first is the likeliest and the xStocks list is long."""
    unread = None
    for chain in [chain for chain in chains if has_list(sources, chain)] or chains:
        found = StockMatches(list(shipped_stocks(chain)), None)
        if all(stock.address != address for stock in found.stocks):
            found = await every_stock(sources, [chain], deadline)
        if stocks := [stock for stock in found.stocks if stock.address == address]:
            return StockMatches(stocks, None)
        # An address may be on any of the lists, so any unread list leaves the answer unknown.
        unread = unread or found.unread
    return StockMatches([], unread)


async def stocks_by_name(
    sources: Sources, chains: list[Chain], text: str, deadline: Deadline
) -> StockMatches:
    """Return the stock tokens with this ticker, or whose company's name starts with this text."""
    answers = await asyncio.gather(
        *(deadline.read(_by_ticker_or_name(sources, c, text)) for c in chains)
    )
    stocks = [stock for found in answers if not isinstance(found, Unread) for stock in found]
    unread = next((answer for answer in answers if isinstance(answer, Unread)), None)
    if not (stocks or unread or any(has_list(sources, chain) for chain in chains)):
        unread = _switched_off(chains[0]).unread
    return StockMatches(stocks, unread)


async def _by_ticker_or_name(sources: Sources, chain: Chain, text: str) -> tuple[Stock, ...]:
    if stocks := await stocks_called(sources, chain, text):
        return stocks
    is_short_list = issuer_on(chain) is Issuer.ROBINHOOD
    named = await listed_stocks(sources, chain) if is_short_list else shipped_stocks(chain)
    opening = f"{text.casefold()} "
    stocks = tuple(stock for stock in named if f"{stock.name.casefold()} ".startswith(opening))
    return stocks if len(stocks) == 1 else ()


async def _whole_list(sources: Sources, chain: Chain) -> tuple[Stock, ...]:
    if not has_list(sources, chain):
        raise _switched_off(chain)
    return await listed_stocks(sources, chain)


def _switched_off(chain: Chain) -> UnreadableError:
    issuer = str(issuer_on(chain))
    return UnreadableError(
        f"the {issuer} list is switched off",
        f"The operator can give sources.{issuer.lower()} a url.",
    )
