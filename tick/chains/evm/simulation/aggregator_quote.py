"""0x's view of a token: a check on Tick's own figures, and all there is for other venues."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal

from tick.chains.evm.market import read_market
from tick.chains.evm.token_context import TokenContext
from tick.domain.amounts import share
from tick.domain.quote import Quote, kept
from tick.domain.sale import TEST_BUY_USD, Quoted
from tick.domain.unread import Unread, UnreadableError
from tick.sources.zerox import ZeroX

_PATIENCE_SECONDS = 1.5
_LATE = Unread("0x did not answer in time")
_ONLY_QUOTED = Unread(
    "it trades where Tick cannot try a sale, and a price does not show that anyone can sell",
    "Check it elsewhere before you trade.",
)


@dataclass(frozen=True)
class Opinion:
    asset: str
    buy: Quote


async def ask_zerox(context: TokenContext) -> Opinion | Unread | None:
    """For a buy of the usual size. None where 0x is not set up, or nothing sizes the buy."""
    if not context.sources.client(ZeroX).available:
        return None
    prices = (await read_market(context)).unit_usd
    assets = (
        each for each in context.chain.quote_assets if each in prices and each != context.address
    )
    if (asset := next(assets, None)) is None:
        return None
    buy = await _quote(context, asset, context.address, round(TEST_BUY_USD / prices[asset]))
    return Opinion(asset, buy) if isinstance(buy, Quote) else buy


async def quoted_round_trip(context: TokenContext, opinion: Opinion) -> Quoted | Unread:
    buy = opinion.buy
    sale = await _quote(context, context.address, opinion.asset, buy.amount_out)
    if not isinstance(sale, Quote):
        return sale
    without_fees = sale.amount_out / (kept(buy.service_fee, sale.service_fee) or Decimal(1))
    loss = round(max(Decimal(0), 100 - share(without_fees, buy.amount_in or 1)), 6)
    return Quoted(
        sale.source, "0x", Decimal(TEST_BUY_USD), loss, _ONLY_QUOTED, includes_impact=True
    )


async def _quote(context: TokenContext, sell: str, buy: str, amount: int) -> Quote | Unread:
    try:
        with suppress(TimeoutError):
            async with asyncio.timeout(_PATIENCE_SECONDS):
                return await context.sources.client(ZeroX).quote(context.chain, sell, buy, amount)
    except UnreadableError as error:
        return error.unread
    return _LATE
