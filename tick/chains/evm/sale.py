"""Chooses where and how much to trade, and turns the trade into the sale and tax facts."""

import asyncio
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction

from tick.chains.evm import trade
from tick.chains.evm.look import Look
from tick.chains.evm.market import NATIVE_DECIMALS, Market, read_market
from tick.chains.evm.purse import stablecoin_layouts
from tick.chains.evm.venues.venue import Pool
from tick.chains.shared_reads import once
from tick.domain.amounts import share, whole_units
from tick.domain.sale import TRIAL_USD, BuyFailed, NoPool, RoundTrip, Sale, SaleFailed, Trial
from tick.domain.tax import Tax

_UNPRICED_TRIAL = 5 * 10 ** (NATIVE_DECIMALS - 2)
# A larger buy would take so much of the supply that it trips an honest token's size limits.
_MOST_OF_POOL = Fraction(1, 10)
# As a part of the usual trial. Below it a pool is what remains after a withdrawal.
_DUST = Fraction(1, 100)
# Raw units. A tax on a handful of indivisible tokens rounds to nothing, so such a buy is enlarged.
_AMPLE_UNITS, _FEWEST_UNITS = 1_000, 250


@dataclass(frozen=True)
class SaleAndTax:
    sale: Sale
    tax: Tax


async def prepare_sale(look: Look) -> None:
    """The reads that come before the first simulation, made side by side."""
    await asyncio.gather(read_market(look), stablecoin_layouts(look))


@once
async def read_sale(look: Look) -> SaleAndTax:
    source = (await look.snapshot()).source
    await prepare_sale(look)
    market = await read_market(look)
    venues = tuple(dict.fromkeys(venue.name for venue in look.venues))
    look.methods["market"] = (
        f"Venues read, against the native coin and the stablecoins: {', '.join(venues) or 'none'}."
    )
    pool = max(market.pools, key=lambda pool: _trials_deep(market, pool), default=None)
    if pool is None or _trials_deep(market, pool) < _DUST:
        no_pool = NoPool(source, venues, only_empty=pool is not None)
        return SaleAndTax(no_pool, Tax(source, None, None, None))

    usual = _usual_amount(market, pool.quote)
    amount = min(max(usual, int(_AMPLE_UNITS * pool.price)), int(pool.depth * _MOST_OF_POOL))
    usd = market.usd(pool.quote, amount)
    trial = Trial(
        source,
        pool.venue,
        pool.address,
        size=whole_units(amount, NATIVE_DECIMALS) if usd is None else round(usd, 2),
        coin=look.chain.native_symbol if usd is None else None,
        reduced=amount < usual,
    )
    result = await _round_trip(look, pool, amount, trial)
    look.methods["sale"] = (
        "A fresh wallet's buy was simulated in the deepest pool at the current gas price and, "
        "if it worked, a plain transfer and a sale in a later block. Nothing was sent to the "
        "chain. The round-trip loss counts tax and pool fees, and no gas."
    )
    if usd is None:
        look.methods["sale"] += " No stablecoin prices the native coin, so it sized the trade."
    return result


async def _round_trip(look: Look, pool: Pool, amount: int, trial: Trial) -> SaleAndTax:
    purchase = await trade.buy(look, pool, amount)
    if purchase is None:
        return SaleAndTax(BuyFailed(trial), Tax(trial.source, None, None, None))
    if not purchase.held:
        failed = SaleFailed(trial, "the wallet was left with no tokens to sell")
        return SaleAndTax(failed, Tax(trial.source, purchase.tax, None, None))
    sold, transfer_tax = await asyncio.gather(trade.sell(purchase), trade.transfer_tax(purchase))
    tax = Tax(trial.source, purchase.tax, sold.tax if sold else None, transfer_tax)
    if purchase.fill.amount_out < _FEWEST_UNITS:
        tax = Tax(trial.source, None, None, None)
    if sold is None:
        return SaleAndTax(SaleFailed(trial, "selling the same tokens failed"), tax)
    parted_with = min(sold.parted_with, purchase.held)
    recovered = share(sold.proceeds * purchase.held, amount * parted_with)
    sale = RoundTrip(
        trial,
        loss=round(max(Decimal(0), 100 - recovered), 6),
        tax=100 - (100 - purchase.tax) * (100 - sold.tax) / 100,
        pool_fee=pool.fee,
        price_impact=pool.price_impact(pool.quote, purchase.fill),
        sold_share=round(share(parted_with, purchase.held), 6),
        transfer_failed=transfer_tax is None,
    )
    return SaleAndTax(sale, tax)


def _usual_amount(market: Market, asset: str) -> int:
    unit_usd = market.unit_usd.get(asset)
    return max(1, round(TRIAL_USD / unit_usd)) if unit_usd else _UNPRICED_TRIAL


def _trials_deep(market: Market, pool: Pool) -> Fraction:
    """A measure of depth that also compares a priced asset with an unpriced one."""
    return Fraction(pool.depth, _usual_amount(market, pool.quote))
