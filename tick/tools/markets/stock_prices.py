"""Reads a stock token's prices at once: the issuer's, the feed's, and what it costs on chain."""

import asyncio
from decimal import Decimal

from tick.config.chain import Chain
from tick.config.stocks import price_feed
from tick.domain.amounts import whole_units
from tick.domain.figure import Source
from tick.domain.quote import Quote
from tick.domain.stock import FeedPrice, Issuer, Stock, StockPrices, StockState
from tick.domain.unread import Unread
from tick.sources.robinhood import Robinhood
from tick.sources.xstocks import XStocks
from tick.tools.markets.swap import PRICING_USD, pricing_quote
from tick.tools.markets.swap_assets import Assets
from tick.tools.shared.quotes import Quoter

_NO_NODE = Unread("this Tick has no node for the chain", "The operator can give it an rpc_url.")


async def read_stock(
    assets: Assets, stock: Stock
) -> tuple[StockPrices, tuple[Decimal, Source] | Unread]:
    """The second is what a small purchase pays for each token, fees included."""
    sources, deadline = assets.sources, assets.deadline
    chain = sources.settings.chains[stock.chain]
    robinhood = stock.issuer is Issuer.ROBINHOOD
    issuer = sources.client(Robinhood) if robinhood else sources.client(XStocks)
    quoter = Quoter(sources, assets.chains, chain, deadline)
    share, (state, feed), quote = await asyncio.gather(
        deadline.read(issuer.price(stock.symbol)),
        _on_chain(assets, chain, stock),
        deadline.read(pricing_quote(assets, quoter, chain, stock.address)),
    )
    prices = StockPrices(stock, share, feed, state)
    if not isinstance(quote, Quote):
        return prices, quote
    tokens = whole_units(quote.amount_out, stock.decimals)
    if chain.family == "solana":
        if not isinstance(state, StockState):
            return prices, state or _NO_NODE
        tokens *= state.multiplier.current
    return prices, (PRICING_USD / tokens, quote.source)


async def _on_chain(
    assets: Assets, chain: Chain, stock: Stock
) -> tuple[StockState | Unread | None, FeedPrice | Unread | None]:
    read = assets.deadline.read
    if chain.family == "solana":
        from tick.chains.solana.stock_token import read_state

        if not chain.rpc_url:
            return _NO_NODE, None
        return await read(read_state(assets.sources, stock.address)), None
    # On EVM chains an xStock's balance rebases, so there is no multiplier to apply.
    if stock.issuer is Issuer.XSTOCKS:
        return None, None
    from tick.chains.evm import stock_token

    feed = price_feed(stock.address)
    snapshot = await read(stock_token.latest(assets.sources, chain)) if chain.rpc_url else _NO_NODE
    if isinstance(snapshot, Unread):
        return snapshot, snapshot if feed else None
    state = read(stock_token.read_state(snapshot, stock.address))
    if feed is None:
        return await state, None
    return await asyncio.gather(state, read(stock_token.read_feed(snapshot, stock.address, feed)))
