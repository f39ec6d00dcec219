"""Every trade of the test in one pool, in two round trips, and the facts that they give."""

import asyncio
from collections.abc import Awaitable, Mapping
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import TypeVar

from tick.chains.evm.market import read_market
from tick.chains.evm.rpc.calls import SimulatedBlock
from tick.chains.evm.simulation import trade
from tick.chains.evm.simulation.backend import SimulationBackend
from tick.chains.evm.simulation.fresh_wallets import fresh_wallet
from tick.chains.evm.simulation.holder_sales import (
    HolderSales,
    HolderSample,
    sample_holders,
    sell_as_holders,
)
from tick.chains.evm.simulation.pool_choice import avoided_hook, sizes_for, trial_of, unknown_hook
from tick.chains.evm.simulation.trade import Purchase, SellResult
from tick.chains.evm.token_context import TokenContext
from tick.chains.evm.venues.venue import Pool
from tick.chains.shared_reads import once
from tick.domain.amounts import rounded, share
from tick.domain.quote import compounded
from tick.domain.sale import (
    LATER,
    BuyFailed,
    NoPool,
    Quoted,
    RoundTrip,
    SaleFailed,
    Scenario,
    ScenarioResult,
    ScenarioTax,
    SimulatedBuy,
    Tax,
    Unpriced,
    Unwrapped,
)
from tick.domain.unread import TIMED_OUT, Unread, UnreadableError

_HOUR = 3_600
MONTH = 30 * 24 * _HOUR
_WAITS = {Scenario.HOUR: _HOUR, Scenario.DAY: 24 * _HOUR, Scenario.MONTH: MONTH}
T = TypeVar("T")
# Raw units. A tax on fewer indivisible tokens rounds to nothing.
_FEWEST_UNITS = 250
# Percent of a position. A token that lets less out, or leaves less in the wallet, is a trap.
_DUST_SHARE = 10
_NEARLY_ALL = 90


@dataclass(frozen=True)
class SaleAndTax:
    sale: RoundTrip | Quoted | SaleFailed | BuyFailed | NoPool | Unpriced | Unwrapped
    tax: Tax


@dataclass(frozen=True)
class ScenarioSale:
    exit: SellResult
    held: int
    spent: int | None
    """None where an earlier trade moved the price, so that the loss shows nothing."""
    buy_tax: Decimal | None = None


@dataclass(frozen=True)
class _Trades:
    purchase: Purchase
    usual: SellResult
    same_block: SellResult
    transfer_tax: Decimal | None
    attempts: dict[Scenario, ScenarioSale]
    gap: Unread | None = None


async def simulate_round_trip(
    context: TokenContext, bench: SimulationBackend, pool: Pool
) -> SaleAndTax:
    market, source = await read_market(context), (await context.snapshot()).source
    sizes = sizes_for(market, pool)
    amounts = [*filter(None, [sizes.larger]), sizes.usual, *sizes.smaller]
    crowd, purchases = await asyncio.gather(
        read_holder_sample(context),
        asyncio.gather(*(trade.buy(context, bench, pool, each) for each in amounts)),
    )
    larger = purchases.pop(0) if sizes.larger else None
    purchase = next(filter(None, purchases), None)
    trial = trial_of(context, market, pool, purchase.spent if purchase else sizes.usual, source)
    tokens = int((purchase.spent if purchase else sizes.usual) / pool.price)
    trades, holders = await asyncio.gather(
        _trades(context, purchase, larger), _holder_sales(bench, pool, crowd, tokens)
    )
    sale = _sale(trial, trades) if trades else BuyFailed(trial)
    if isinstance(sale, RoundTrip) and crowd == TIMED_OUT:
        # A failed sale needs no real holder, so only one that worked waits on for them.
        crowd = await _or_unread(sample_holders(context, patiently=True))
        holders = await _holder_sales(bench, pool, crowd, tokens)
    if isinstance(sale, RoundTrip):
        sale = replace(sale, hook=unknown_hook(pool), avoided_hook=avoided_hook(market, pool))
    if isinstance(crowd, HolderSample):
        sale = replace(sale, recent_sales=crowd.sales)
    if not isinstance(holders, HolderSales):
        return SaleAndTax(replace(sale, holders=holders), _tax(trial, trades, None))
    tried = holders.tried(source, trades.usual if trades else None)
    return SaleAndTax(replace(sale, holders=tried), _tax(trial, trades, holders.tax))


@once
async def read_holder_sample(context: TokenContext) -> HolderSample | Unread | None:
    """None for an issuer's asset: whom an issuer blocks says nothing of other holders."""
    if context.chain.pinned_asset(context.address):
        return None
    return await _or_unread(sample_holders(context))


async def _holder_sales(
    bench: SimulationBackend, pool: Pool, crowd: HolderSample | Unread | None, tokens: int
) -> HolderSales | Unread | None:
    if not isinstance(crowd, HolderSample):
        return crowd
    return await _or_unread(sell_as_holders(bench, pool, crowd.buyers, tokens))


async def _or_unread(reading: Awaitable[T]) -> T | Unread:
    """So that a further trial's failure cannot hide what the first one proved."""
    try:
        return await reading
    except UnreadableError as error:
        return error.unread


async def _trades(
    context: TokenContext, purchase: Purchase | None, larger: Purchase | None
) -> _Trades | None:
    if purchase is None:
        return None
    position = purchase.position
    usual, same_block, transfer_tax, attempts = await asyncio.gather(
        trade.sell(position),
        trade.sell(position, 0, [_NEARLY_ALL]),
        trade.transfer_tax(position),
        _or_unread(sell_in_scenarios(context, purchase, larger)),
    )
    if isinstance(attempts, Unread):
        return _Trades(purchase, usual, same_block, transfer_tax, {}, attempts)
    return _Trades(purchase, usual, same_block, transfer_tax, attempts)


async def sell_in_scenarios(
    context: TokenContext, usual: Purchase, larger: Purchase | None
) -> dict[Scenario, ScenarioSale]:
    attempts = {occasion: _after_waiting(usual, seconds) for occasion, seconds in _WAITS.items()}
    attempts[Scenario.ANOTHER_BUY] = _after_another_buy(context, usual)
    attempts[Scenario.REPEATED] = _repeated(usual)
    if larger:
        attempts[Scenario.LARGER] = _after_waiting(larger, trade.HOLD_SECONDS)
    return dict(zip(attempts, await asyncio.gather(*attempts.values()), strict=True))


async def _after_waiting(purchase: Purchase, seconds: int) -> ScenarioSale:
    sold = await trade.sell(purchase.position, seconds)
    return ScenarioSale(sold, purchase.position.held, purchase.spent, purchase.tax)


async def _after_another_buy(context: TokenContext, purchase: Purchase) -> ScenarioSale:
    position = purchase.position
    theirs = await trade.buying_block(context, position.pool, fresh_wallet(), purchase.spent)
    return ScenarioSale(await trade.sell(position.after(theirs)), position.held, None)


async def _repeated(purchase: Purchase) -> ScenarioSale:
    """Long after the first, since an honest token may allow one sale a day."""
    position, part = purchase.position, purchase.position.held // 5
    pool, wallet = position.pool, position.wallet
    first = [*pool.approvals(wallet, pool.token, part), pool.swap(wallet, pool.token, part)]
    # Twice the part, for a tax that is charged on top.
    rest = position.after(SimulatedBlock(first, trade.HOLD_SECONDS), 2 * part)
    return ScenarioSale(await trade.sell(rest, MONTH), rest.held, None)


def _judged_exit(trades: _Trades) -> SellResult:
    """A cooldown of up to an hour is a delay, and no trap."""
    later = trades.attempts.get(Scenario.HOUR)
    is_delay = later and later.exit.parted_with and not trades.usual.parted_with
    return later.exit if later and is_delay else trades.usual


def _sale(trial: SimulatedBuy, trades: _Trades) -> RoundTrip | SaleFailed:
    purchase, sold = trades.purchase, _judged_exit(trades)
    pool, loss = purchase.position.pool, sold.loss(purchase.spent)
    left_share = rounded(share(sold.left, purchase.position.held or 1), 6)
    if not purchase.position.held:
        return SaleFailed(trial, "the wallet was left with no tokens to sell")
    if left_share < _DUST_SHARE:
        return SaleFailed(trial, "the tokens then vanished from the wallet")
    if loss is None and trades.same_block.parted_with:
        return SaleFailed(trial, "selling worked only in the same block, where testers try it")
    if loss is None:
        return SaleFailed(trial, "selling the same tokens failed")
    if sold.sold_share < _DUST_SHARE:
        return SaleFailed(trial, "only a sliver of the tokens could be sold")
    delayed = sold is not trades.usual
    # The cooldown fails every other trial that did not wait for it.
    retrials = [
        each for each in _scenario_results(trades.attempts) if each.scenario in LATER or not delayed
    ]
    return RoundTrip(
        trial,
        loss=loss,
        tax=compounded(purchase.tax, sold.tax) if None not in (purchase.tax, sold.tax) else None,
        levy=compounded(purchase.fill.levy, sold.fill.levy),
        pool_fee=pool.fee,
        price_impact=pool.price_impact(pool.quote, purchase.fill),
        sold_share=sold.sold_share,
        left_share=left_share,
        transfer_failed=trades.transfer_tax is None and not delayed,
        scenarios=tuple(retrials),
        delayed=delayed,
        gap=trades.gap,
        same_block_failed=sold.sold_share >= _NEARLY_ALL and not trades.same_block.parted_with,
    )


def _tax(trial: SimulatedBuy, trades: _Trades | None, holders_tax: Decimal | None) -> Tax:
    if trades is None or trades.purchase.fill.amount_out < _FEWEST_UNITS:
        return Tax(trial.source, None, None, None)
    purchase, sold = trades.purchase, _judged_exit(trades)
    others = _scenario_rates(trades.attempts)
    if holders_tax is not None:
        others.append(ScenarioTax(Scenario.HOLDERS, holders_tax))
    return Tax(
        trial.source,
        purchase.tax,
        sold.tax,
        trades.transfer_tax,
        buy_levy=purchase.fill.levy,
        sell_levy=sold.fill.levy,
        others=tuple(others),
        gap=trades.gap,
    )


def _scenario_results(attempts: Mapping[Scenario, ScenarioSale]) -> tuple[ScenarioResult, ...]:
    return tuple(
        ScenarioResult(
            occasion,
            left_share=rounded(share(attempt.exit.left, attempt.held or 1), 6),
            sold_share=attempt.exit.sold_share,
            loss=attempt.exit.loss(attempt.spent) if attempt.spent else None,
        )
        for occasion, attempt in attempts.items()
    )


def _scenario_rates(attempts: Mapping[Scenario, ScenarioSale]) -> list[ScenarioTax]:
    return [
        ScenarioTax(occasion, rate)
        for occasion, attempt in attempts.items()
        for rate in (attempt.buy_tax, attempt.exit.tax)
        if rate is not None
    ]
