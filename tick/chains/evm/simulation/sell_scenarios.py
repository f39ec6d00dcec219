"""The sale on the occasions that traps wait for: later, larger, again, after another's buy."""

import asyncio
from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal

from tick.chains.evm.rpc.calls import SimulatedBlock
from tick.chains.evm.simulation import trade
from tick.chains.evm.simulation.fresh_wallets import fresh_wallet
from tick.chains.evm.simulation.trade import Exit, Purchase
from tick.chains.evm.token_context import TokenContext
from tick.domain.amounts import rounded, share
from tick.domain.sale import Scenario, ScenarioResult, ScenarioTax

_HOUR = 3_600
MONTH = 30 * 24 * _HOUR
_WAITS = {Scenario.HOUR: _HOUR, Scenario.DAY: 24 * _HOUR, Scenario.MONTH: MONTH}


@dataclass(frozen=True)
class Attempt:
    exit: Exit
    held: int
    spent: int | None
    """None where an earlier trade moved the price, so that the loss shows nothing."""
    buy_tax: Decimal | None = None


async def retry_sale(
    context: TokenContext, usual: Purchase, larger: Purchase | None
) -> dict[Scenario, Attempt]:
    attempts = {occasion: _after(usual, seconds) for occasion, seconds in _WAITS.items()}
    attempts[Scenario.ANOTHER_BUY] = _after_another_buy(context, usual)
    attempts[Scenario.REPEATED] = _repeated(usual)
    if larger:
        attempts[Scenario.LARGER] = _after(larger, trade.HOLD_SECONDS)
    return dict(zip(attempts, await asyncio.gather(*attempts.values()), strict=True))


def retrials_of(attempts: Mapping[Scenario, Attempt]) -> tuple[ScenarioResult, ...]:
    return tuple(
        ScenarioResult(
            occasion,
            left_share=rounded(share(attempt.exit.left, attempt.held or 1), 6),
            sold_share=attempt.exit.sold_share,
            loss=attempt.exit.loss(attempt.spent) if attempt.spent else None,
        )
        for occasion, attempt in attempts.items()
    )


def rates_of(attempts: Mapping[Scenario, Attempt]) -> list[ScenarioTax]:
    return [
        ScenarioTax(occasion, rate)
        for occasion, attempt in attempts.items()
        for rate in (attempt.buy_tax, attempt.exit.tax)
        if rate is not None
    ]


async def _after(purchase: Purchase, seconds: int) -> Attempt:
    sold = await trade.sell(purchase.position, seconds)
    return Attempt(sold, purchase.position.held, purchase.spent, purchase.tax)


async def _after_another_buy(context: TokenContext, purchase: Purchase) -> Attempt:
    position = purchase.position
    theirs = await trade.buying_block(context, position.pool, fresh_wallet(), purchase.spent)
    return Attempt(await trade.sell(position.after(theirs)), position.held, None)


async def _repeated(purchase: Purchase) -> Attempt:
    """Long after the first, since an honest token may allow one sale a day."""
    position, part = purchase.position, purchase.position.held // 5
    pool, wallet = position.pool, position.wallet
    first = [*pool.approvals(wallet, pool.token, part), pool.swap(wallet, pool.token, part)]
    # Twice the part, for a tax that is charged on top.
    rest = position.after(SimulatedBlock(first, trade.HOLD_SECONDS), 2 * part)
    return Attempt(await trade.sell(rest, MONTH), rest.held, None)
