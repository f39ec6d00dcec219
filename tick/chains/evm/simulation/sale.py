"""The sale and tax facts: from trades executed in the best pool, or failing that from 0x."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass, replace
from decimal import Decimal

from tick.chains.evm.market import Market, read_market
from tick.chains.evm.powers.uniformity import treats_holders_alike
from tick.chains.evm.rpc import erc20
from tick.chains.evm.rpc.calls import Call, SimulatedBlock
from tick.chains.evm.rpc.node import SimulationUnsupportedError
from tick.chains.evm.simulation.backend import SimulateV1Backend
from tick.chains.evm.simulation.clock import read_clock
from tick.chains.evm.simulation.fresh_wallets import fresh_wallet
from tick.chains.evm.simulation.holder_sales import prefetch_holder_sample
from tick.chains.evm.simulation.pool_choice import is_real_market, ranked_pools, unknown_hook
from tick.chains.evm.simulation.round_trip import SaleAndTax, simulate_round_trip
from tick.chains.evm.simulation.sale_by_call import round_trip_by_call
from tick.chains.evm.simulation.trade import stablecoin_layouts
from tick.chains.evm.snapshot import Snapshot
from tick.chains.evm.token_context import TokenContext
from tick.chains.evm.venues.venue import Pool
from tick.chains.shared_reads import once
from tick.domain.amounts import share
from tick.domain.quote import Quote, kept
from tick.domain.sale import (
    TEST_BUY_USD,
    BuyFailed,
    HoldersTried,
    NoPool,
    Quoted,
    RoundTrip,
    SaleFailed,
    Tax,
    Unpriced,
    Unwrapped,
)
from tick.domain.unread import Unread, UnreadableError
from tick.sources.zerox import ZeroX

_COINS = 10**18
_PATIENCE_SECONDS = 1.5
_LATE = Unread("0x did not answer in time")
_ONLY_QUOTED = Unread(
    "it trades where Tick cannot try a sale, and a price does not show that anyone can sell",
    "Check it elsewhere before you trade.",
)
_MOST_POOLS = 3
_SIMULATED = (
    "A fresh wallet's buy was simulated in the best pool at the current gas price, at several "
    "sizes. If it worked, so were a plain transfer and a sale: in the same block, soon after, an "
    "hour, a day and a month later, after another wallet's buy, and after selling a part. Recent "
    "buyers, where any were found, were made to sell too; none is the owner or was handed its "
    "tokens, but who funded them was not traced. Nothing was sent to the chain. The round-trip "
    "loss counts tax and pool fees, and no gas."
)
_BY_CALL = (
    "The node cannot simulate transactions, so a contract bought and sold within one call, at "
    "several sizes and times, and a plain wallet's transfer to the pool was tried apart. That "
    "cannot show a wait between a buy and its sale, except through real holders. Nothing was "
    "sent to the chain. The round-trip loss counts tax and pool fees, and no gas."
)
_ALIKE = " The token's code cannot tell one holder from another, so the test stands for them all."


@dataclass(frozen=True)
class AggregatorQuote:
    asset: str
    buy: Quote


@once
async def read_sale(context: TokenContext) -> SaleAndTax:
    await prepare_sale(context)
    market = await read_market(context)
    context.methods.setdefault(
        "market", f"Venues read: {', '.join(context.venue_names) or 'none'}."
    )
    if not (pools := ranked_pools(market)):
        return await _without_pool(context)
    result, opinion = await asyncio.gather(
        _first_that_trades(context, market, pools), ask_zerox(context)
    )
    sale = result.sale
    # A trap can leave a small pool open for testers, and block the one where people trade.
    if isinstance(sale, RoundTrip) and not is_real_market(market, pools[0]):
        sale = replace(sale, gap=sale.gap or market.unread)
    # Holders stay blocked after the power that blocked them is renounced.
    if isinstance(sale, RoundTrip) and isinstance(sale.holders, Unread):
        if await treats_holders_alike(context):
            context.methods["sale"] += _ALIKE
        else:
            doubt = sale.holders.with_cause("holders may have been blocked one by one")
            sale = replace(sale, gap=sale.gap or doubt)
    return SaleAndTax(sale, _with_opinion(context, result.tax, opinion))


async def prepare_sale(context: TokenContext) -> None:
    """The reads that come before the first simulation, made side by side."""
    crowd = [] if context.chain.pinned_asset(context.address) else [prefetch_holder_sample(context)]
    await asyncio.gather(
        read_market(context), stablecoin_layouts(context), read_clock(context), *crowd
    )


async def _first_that_trades(
    context: TokenContext, market: Market, pools: list[Pool]
) -> SaleAndTax:
    best, rest = await _try(context, pools[0]), pools[1:_MOST_POOLS]
    shut_in = isinstance(best.sale.holders, HoldersTried) and best.sale.holders.failed
    # A pool that takes no buy may be a stranger's, or one that is yet to open.
    if isinstance(best.sale, BuyFailed) and (unknown_hook(pools[0]) or not shut_in):
        others = await asyncio.gather(*(_try(context, pool) for pool in rest))
        return next((other for other in others if not isinstance(other.sale, BuyFailed)), best)
    # A v3 pool takes no taxed token in, which is no trap where it has a real market elsewhere.
    if isinstance(best.sale, SaleFailed) and pools[0].refuses_taxed_tokens:
        real = (pool for pool in rest if is_real_market(market, pool))
        others = await asyncio.gather(*(_try(context, pool) for pool in real))
        return next((other for other in others if other.tax.sell), best)
    return best


async def _try(context: TokenContext, pool: Pool) -> SaleAndTax:
    try:
        result = await simulate_round_trip(
            context, SimulateV1Backend(await context.snapshot(), await read_clock(context)), pool
        )
        context.methods["sale"] = _SIMULATED
    except SimulationUnsupportedError:
        result = await round_trip_by_call(context, pool)
        context.methods["sale"] = _BY_CALL
    return result


async def _without_pool(context: TokenContext) -> SaleAndTax:
    market, snapshot = await read_market(context), await context.snapshot()
    source = snapshot.source
    if context.address == context.chain.wrapped_native and await unwraps(snapshot, context.address):
        context.methods["sale"] = (
            "With no pool to sell it in, wrapping and unwrapping were simulated."
        )
        return SaleAndTax(Unwrapped(source), Tax(source, Decimal(0), Decimal(0), None))
    opinion = await ask_zerox(context)
    tax = _with_opinion(context, Tax(source, None, None, None), opinion)
    if isinstance(opinion, AggregatorQuote):
        quoted = await quoted_round_trip(context, opinion)
        if isinstance(quoted, Quoted):
            return SaleAndTax(quoted, tax)
        _tell_silence(context, quoted)
    if market.unread:
        return SaleAndTax(Unpriced(market.unread), tax)
    return SaleAndTax(NoPool(source, context.venue_names, only_empty=bool(market.pools)), tax)


def _with_opinion(context: TokenContext, tax: Tax, opinion: AggregatorQuote | Unread | None) -> Tax:
    if isinstance(opinion, Unread):
        _tell_silence(context, opinion)
    if not isinstance(opinion, AggregatorQuote):
        return tax
    context.methods["second opinion"] = (
        "0x was asked for a price and for the taxes that it knows of."
    )
    return replace(tax, reported=opinion.buy.bought_token_tax)


def _tell_silence(context: TokenContext, unread: Unread) -> None:
    context.methods["second opinion"] = (
        f"There is no price from an aggregator, which is no finding: {unread.cause}."
    )


async def unwraps(snapshot: Snapshot, wrapped: str) -> bool:
    wallet = fresh_wallet()
    balance = Call(wrapped, erc20.BALANCE_OF(wallet), wallet)
    wrap, unwrap = (
        Call(wrapped, erc20.DEPOSIT(), wallet, _COINS),
        Call(wrapped, erc20.WITHDRAW(_COINS), wallet),
    )
    (outcomes,) = await snapshot.simulate(SimulatedBlock([wrap, balance, unwrap, balance]))
    return [erc20.BALANCE_OF.result(outcome) for outcome in outcomes[1::2]] == [_COINS, 0]


async def ask_zerox(context: TokenContext) -> AggregatorQuote | Unread | None:
    """For a buy of the usual size. None where 0x is not set up, or nothing sizes the buy."""
    if not context.sources.client(ZeroX).available:
        return None
    prices = (await read_market(context)).unit_usd
    assets = (
        each for each in context.chain.quote_assets if each in prices and each != context.address
    )
    if (asset := next(assets, None)) is None:
        return None
    buy = await _zerox_quote(context, asset, context.address, round(TEST_BUY_USD / prices[asset]))
    return AggregatorQuote(asset, buy) if isinstance(buy, Quote) else buy


async def quoted_round_trip(context: TokenContext, opinion: AggregatorQuote) -> Quoted | Unread:
    buy = opinion.buy
    sale = await _zerox_quote(context, context.address, opinion.asset, buy.amount_out)
    if not isinstance(sale, Quote):
        return sale
    without_fees = sale.amount_out / (kept(buy.service_fee, sale.service_fee) or Decimal(1))
    loss = round(max(Decimal(0), 100 - share(without_fees, buy.amount_in or 1)), 6)
    return Quoted(
        sale.source, "0x", Decimal(TEST_BUY_USD), loss, _ONLY_QUOTED, includes_impact=True
    )


async def _zerox_quote(context: TokenContext, sell: str, buy: str, amount: int) -> Quote | Unread:
    try:
        with suppress(TimeoutError):
            async with asyncio.timeout(_PATIENCE_SECONDS):
                return await context.sources.client(ZeroX).quote(context.chain, sell, buy, amount)
    except UnreadableError as error:
        return error.unread
    return _LATE
