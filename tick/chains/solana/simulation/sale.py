"""Whether a mint can be sold: a priced round trip, and what real wallets show."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import replace
from decimal import Decimal
from fractions import Fraction
from functools import partial

from tick.chains.solana.addresses import USDC, WRAPPED_SOL
from tick.chains.solana.discovery import VENUE_NAMES, find_pools
from tick.chains.solana.extensions import why_transfers_fail
from tick.chains.solana.market import PricedPool, ranked_pools, read_sol_price, trial_spend
from tick.chains.solana.powers import unread_extensions
from tick.chains.solana.simulation.holder_simulation import simulate_holders
from tick.chains.solana.sol_price import MICRO_DOLLARS
from tick.chains.solana.token_context import TokenContext, attempt
from tick.chains.solana.transfer_fee import TransferFee
from tick.chains.solana.venues.pool import percent
from tick.domain.amounts import share, whole_units
from tick.domain.figure import Source
from tick.domain.quote import NATIVE, Quote, compounded, kept
from tick.domain.sale import (
    TEST_BUY_USD,
    BuyFailed,
    NoPool,
    Quoted,
    RoundTrip,
    Sale,
    SimulatedBuy,
    TransfersBlocked,
    Unpriced,
)
from tick.domain.unread import Unread
from tick.sources.jupiter import Jupiter
from tick.sources.zerox import ZeroX

_Quoter = Callable[[str, str, int], Awaitable[Quote | Unread]]
_SMALLER_TRIALS = (1, 10, 100)
_NO_AGGREGATOR = Unread(
    "pricing a trade in its pool takes Jupiter or 0x, and neither is switched on",
    "The operator can give sources.jupiter a url, or set ZEROX_API_KEY.",
)
_NOTHING_QUOTED = Unread("the aggregator quoted nothing in return")


def by_formula(
    valued: PricedPool, fee: TransferFee, source: Source
) -> RoundTrip | BuyFailed | None:
    """From SOL or a stablecoin and back, as far as the pools on the way have formulas. None for
    a pool without one, or whose quote asset cannot size a trade."""
    trip, worth = _in_one_pool(valued, fee, source), valued.worth
    if not (isinstance(trip, RoundTrip) and worth and worth.pool):
        return trip
    # The quote coin's own tax is also paid into this pool and out of it.
    spend = trial_spend(valued) or 1
    taxed = share(spend - worth.tax.net(worth.tax.net(spend)), spend)
    onward = by_formula(worth.pool, worth.tax, source)
    loss, pool_fee = (
        (onward.loss, onward.pool_fee) if isinstance(onward, RoundTrip) else (taxed, None)
    )
    return replace(
        trip,
        loss=compounded(trip.loss, taxed, loss),
        pool_fee=compounded(trip.pool_fee, pool_fee),
    )


def _in_one_pool(
    valued: PricedPool, fee: TransferFee, source: Source
) -> RoundTrip | BuyFailed | None:
    pool, usual = valued.pool, trial_spend(valued)
    if usual is None or (pool.trading and pool.formula is None):
        return None
    size, coin = (Decimal(TEST_BUY_USD), None) if valued.worth else (whole_units(usual, 9), "SOL")
    # A curve that is nearly sold out has too few tokens left for the usual size.
    for part in _SMALLER_TRIALS:
        spend = usual // part
        swap = pool.formula.buy(spend) if pool.formula and pool.trading else None
        if not swap or not swap[0]:
            continue
        bought, after = swap
        returned = fee.net(fee.net(bought))
        if (back := after.sell(returned)) is None:
            return None
        impact = 1 - Fraction(bought) * pool.price * (1 + after.fee) / spend
        return RoundTrip(
            SimulatedBuy(source, pool.venue, pool.address, size / part, coin, reduced=part > 1),
            loss=share(spend - back, spend),
            tax=share(bought - returned, bought),
            pool_fee=percent(after.fee),
            price_impact=percent(max(impact, Fraction())),
            executed=False,
        )
    return BuyFailed(SimulatedBuy(source, pool.venue, pool.address, size, coin))


async def by_aggregator(context: TokenContext, backing: Fraction | None) -> Quoted | Unread:
    """Against SOL, then USDC. No route and no refusal says anything about the token.
    `backing` is the dollars in its best pool, if one is known."""
    # A reported impact may hold fees and tax too, so only what the depth explains is believed.
    most_impact = percent(TEST_BUY_USD / (backing + TEST_BUY_USD)) if backing else Decimal(0)
    jupiter, zerox = context.sources.client(Jupiter), context.sources.client(ZeroX)
    quoters: dict[str, _Quoter] = {"Jupiter": jupiter.quote} if jupiter.available else {}
    quoters |= {"0x": partial(zerox.quote, context.chain)} if zerox.available else {}
    sol = await read_sol_price(context)
    spends = (
        {NATIVE: TEST_BUY_USD // sol.per_unit} if sol and context.address != WRAPPED_SOL else {}
    )
    spends |= {USDC: TEST_BUY_USD * MICRO_DOLLARS} if context.address != USDC else {}
    gaps = []
    for asset, spend in spends.items():
        for name, quoter in quoters.items():
            quoted = await attempt(_quoted(context, name, quoter, asset, spend, most_impact))
            if isinstance(quoted, Quoted):
                return quoted
            gaps.append(quoted)
    return next(iter(gaps), _NO_AGGREGATOR)


async def _quoted(
    context: TokenContext, name: str, quoter: _Quoter, asset: str, spend: int, most_impact: Decimal
) -> Quoted | Unread:
    buy = await quoter(asset, context.address, spend)
    if isinstance(buy, Unread) or not buy.amount_out:
        return buy if isinstance(buy, Unread) else _NOTHING_QUOTED
    sale = await quoter(context.address, asset, buy.amount_out)
    if isinstance(sale, Unread) or not sale.amount_out:
        return sale if isinstance(sale, Unread) else _NOTHING_QUOTED
    # Both quotes start from the same pools, so neither reverses the other's price impact.
    impacts = (
        min(max(leg.price_impact or Decimal(0), Decimal(0)), most_impact) for leg in (buy, sale)
    )
    not_the_tokens = kept(buy.service_fee, sale.service_fee, *impacts)
    back = share(sale.amount_out, spend) / not_the_tokens
    fee = await context.transfer_fee()
    tax = share(buy.amount_out - fee.net(fee.net(buy.amount_out)), buy.amount_out)
    return Quoted(sale.source, name, Decimal(TEST_BUY_USD), max(100 - back, tax))


_Priced = RoundTrip | Quoted | BuyFailed | NoPool | Unpriced
_EMPTY_USD = 1
_QUOTE_SECONDS = 3


async def simulate_sale(context: TokenContext) -> Sale:
    extensions = (await context.mint()).extensions
    if reason := why_transfers_fail(extensions):
        return TransfersBlocked((await context.snapshot()).source, reason)
    priced, seen = await asyncio.gather(attempt(_price(context)), simulate_holders(context))
    sale = Unpriced(priced) if isinstance(priced, Unread) else priced
    if isinstance(sale, RoundTrip | Quoted):
        sale = replace(sale, gap=seen.gap or unread_extensions(extensions))
    return replace(sale, holders=seen.holders, recent_sales=seen.recent_sales)


async def _price(context: TokenContext) -> _Priced:
    ranked, source = await ranked_pools(context), (await context.snapshot()).source
    fee = await context.transfer_fee()
    live = [valued for valued in ranked if not _is_empty(valued)]
    if live and (priced := by_formula(live[0], fee, source)):
        return priced
    quoted = await attempt(
        by_aggregator(context, live[0].backing if live else None), _QUOTE_SECONDS
    )
    if isinstance(quoted, Quoted):
        return quoted
    for valued in live[1:]:
        usable = not valued.is_trap and (valued.backing or 0) >= TEST_BUY_USD
        if usable and isinstance(priced := by_formula(valued, fee, source), RoundTrip):
            return priced
    if live:
        return Unpriced(quoted)
    if unread := (await find_pools(context)).unread:
        return Unpriced(unread)
    return NoPool(source, VENUE_NAMES, only_empty=bool(ranked))


def _is_empty(valued: PricedPool) -> bool:
    """A new curve holds nothing yet, and still sells and buys back."""
    pool, backing = valued.pool, valued.backing
    if pool.is_curve:
        return False
    return pool.redeemed or not pool.quote.reserve or (backing is not None and backing < _EMPTY_USD)
