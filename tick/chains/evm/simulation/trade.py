"""A buy, a plain transfer and a sale in one pool, executed read-only."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal
from math import ceil

from tick.chains.evm.market import read_market
from tick.chains.evm.rpc import erc20
from tick.chains.evm.rpc.calls import Call, Outcome, Override, SimulatedBlock
from tick.chains.evm.simulation.backend import ExecutedSwap, SimulationBackend, SwapMeasurement
from tick.chains.evm.simulation.fresh_wallets import (
    BalanceLayout,
    find_balance_layout,
    fresh_wallet,
)
from tick.chains.evm.simulation.tax_rate import delivered, tax_rate
from tick.chains.evm.token_context import TokenContext, balance_in
from tick.chains.evm.venues.venue import TRADE_GAS, Fill, Pool
from tick.chains.shared_reads import once
from tick.domain.amounts import rounded, share
from tick.domain.unread import UnreadableError

# No person buys sooner after asking, and a launch's charge on snipers is over by then.
BUY_SECONDS = 10
# Past the usual cooldowns against bots, which an honest token may have.
HOLD_SECONDS = 90
# For a cooldown in blocks, kept by another contract than the token.
_IDLE_BLOCKS = (SimulatedBlock(()),) * 4
# Tokens keep a last unit in each wallet, charge their tax on top, or limit a sale's size.
_PERCENTS_TO_SELL = (100, 99, 90, 50, 20, 1)


@dataclass(frozen=True)
class WalletPosition:
    """A wallet with tokens to sell. A simulation's outputs cannot feed its inputs, so whatever
    follows replays the blocks that led here."""

    bench: SimulationBackend
    pool: Pool
    wallet: str
    held: int
    past: tuple[SimulatedBlock, ...] = ()

    def after(self, block: SimulatedBlock, parting_with: int = 0) -> "WalletPosition":
        return WalletPosition(
            self.bench, self.pool, self.wallet, self.held - parting_with, (*self.past, block)
        )

    def balance(self, holder: str | None = None) -> Call:
        return Call(self.pool.token, erc20.BALANCE_OF(holder or self.wallet), self.wallet)

    def approvals(self) -> list[Call]:
        # Twice the amount, as some tokens count a tax on top against the allowance.
        return self.pool.approvals(self.wallet, self.pool.token, min(2 * self.held, 2**256 - 1))

    async def then(self, seconds: int, *blocks: Sequence[Call]) -> list[list[Outcome]]:
        """With no wait, the first of the blocks is the end of the last one past."""
        past, coming = list(self.past), [SimulatedBlock(calls) for calls in blocks]
        if seconds:
            past += _IDLE_BLOCKS
            coming[0] = replace(coming[0], seconds_later=seconds)
        else:
            last = past.pop()
            coming[0] = replace(last, calls=[*last.calls, *blocks[0]])
        outcomes = (await self.bench.run(self.wallet, [*past, *coming]))[len(past) :]
        return [outcomes[0][-len(blocks[0]) :], *outcomes[1:]]


@dataclass(frozen=True)
class Purchase:
    """A buy that worked."""

    position: WalletPosition
    spent: int
    fill: Fill
    tax: Decimal | None


@dataclass(frozen=True)
class SellResult:
    """An attempt to sell. Nothing is parted with where every size failed."""

    left: int
    """What the wallet still had of its position."""
    parted_with: int = 0
    fill: Fill = Fill(0, 0)  # noqa: RUF009 - frozen
    tax: Decimal | None = None

    @property
    def sold_share(self) -> Decimal:
        return round(share(min(self.parted_with, self.left), self.left or 1), 6)

    def loss(self, spent: int) -> Decimal | None:
        """As if all that was left had sold at the price of the part that did."""
        if not self.parted_with:
            return None
        sold = min(self.parted_with, self.left) or 1
        recovered = share(self.fill.amount_out * self.left, spent * sold)
        return rounded(max(Decimal(0), 100 - recovered), 6)


@dataclass(frozen=True)
class WalletFunding:
    calls: Sequence[Call] = ()
    overrides: Mapping[str, Override] = field(default_factory=dict)


async def buy(
    context: TokenContext, bench: SimulationBackend, pool: Pool, amount: int
) -> Purchase | None:
    """Spends `amount` of the quote asset from a fresh wallet. None if the buy fails."""
    empty = WalletPosition(bench, pool, fresh_wallet(), 0)
    block = await buying_block(context, pool, empty.wallet, amount)
    readings = [empty.balance(), *bench.gauges(pool, empty.wallet)]
    measured = replace(block, calls=[*block.calls[:-1], *readings, block.calls[-1], *readings])
    (outcomes,) = await bench.run(empty.wallet, [measured])
    before, outcome, after = _around(outcomes, len(readings))
    if not outcome.succeeded:
        return None
    measure = bench.measure(pool, ExecutedSwap(pool.quote, amount, outcome, before[1:], after[1:]))
    paid_out = measure.fill.amount_out
    arrived = max(0, balance_in(after[0]) - balance_in(before[0]))
    if paid_out <= 0 and not arrived:
        return None
    net = delivered(pool.token, pool.address, empty.wallet, paid_out, arrived, outcome.logs)
    position = replace(empty, held=arrived, past=(block,))
    return Purchase(position, amount, measure.fill, _tax(measure, paid_out - net, paid_out))


async def sell(
    position: WalletPosition,
    seconds: int = HOLD_SECONDS,
    percents: Sequence[int] = _PERCENTS_TO_SELL,
) -> SellResult:
    """Sells the whole position after that long, or failing that the largest part that will go."""
    pool, wallet = position.pool, position.wallet
    amounts = [position.held * percent // 100 for percent in percents]
    readings = [position.balance(), *position.bench.gauges(pool, wallet)]
    # A block each, or a token that burns all gas would use up a block's and fail the request.
    tries = [[*readings, pool.swap(wallet, pool.token, part), *readings] for part in amounts]
    blocks = await position.then(seconds, [*position.approvals(), *tries[0]], *tries[1:])
    attempts = [_around(outcomes, len(readings)) for outcomes in blocks]
    left = min(position.held, balance_in(attempts[0][0][0]))
    for amount, (before, outcome, after) in zip(amounts, attempts, strict=True):
        if not (outcome.succeeded and amount):
            continue
        swap = ExecutedSwap(pool.token, amount, outcome, before[1:], after[1:])
        measure = position.bench.measure(pool, swap)
        debited = max(amount, balance_in(before[0]) - balance_in(after[0]))
        arrived = measure.fill.amount_in
        net = delivered(pool.token, wallet, pool.address, debited, arrived, outcome.logs)
        return SellResult(left, debited, measure.fill, _tax(measure, debited - net, amount))
    return SellResult(left)


async def transfer_tax(position: WalletPosition) -> Decimal | None:
    """On sending half of the position to another fresh wallet. None if that fails."""
    token, wallet, friend = position.pool.token, position.wallet, fresh_wallet()
    amount = (position.held + 1) // 2
    balances = [position.balance(), position.balance(friend)]
    send = Call(token, erc20.TRANSFER(friend, amount), wallet, gas=TRADE_GAS)
    (outcomes,) = await position.then(HOLD_SECONDS, [*balances, send, *balances])
    before, sent, after = _around(outcomes, len(balances))
    if not sent.succeeded:
        return None
    mine, theirs, mine_after, theirs_after = map(balance_in, [*before, *after])
    # An older token may refuse by returning false.
    if (mine, theirs) == (mine_after, theirs_after):
        return None
    debited = max(amount, mine - mine_after)
    net = delivered(token, wallet, friend, debited, theirs_after - theirs, sent.logs)
    return tax_rate(debited - net, amount)


async def buying_block(
    context: TokenContext, pool: Pool, wallet: str, amount: int
) -> SimulatedBlock:
    """Its last call is the swap."""
    purse = await fund_wallet(context, wallet, pool, amount)
    approvals = pool.approvals(wallet, pool.quote, amount)
    calls = [*purse.calls, *approvals, pool.swap(wallet, pool.quote, amount)]
    return SimulatedBlock(calls, BUY_SECONDS, purse.overrides)


@once
async def stablecoin_layouts(context: TokenContext) -> dict[str, BalanceLayout | None]:
    snapshot = await context.snapshot()
    stablecoins = context.chain.stablecoins
    found = await asyncio.gather(
        *(find_balance_layout(snapshot, stablecoin) for stablecoin in stablecoins),
        # A node that refuses overrides here may still simulate.
        return_exceptions=True,
    )
    return {
        stablecoin: layout if isinstance(layout, BalanceLayout) else None
        for stablecoin, layout in zip(stablecoins, found, strict=True)
    }


async def fund_wallet(
    context: TokenContext, wallet: str, traded: Pool, amount: int
) -> WalletFunding:
    asset, layouts = traded.quote, await stablecoin_layouts(context)
    if traded.pays_coin(asset):
        return WalletFunding()
    if asset == context.chain.wrapped_native:
        return WalletFunding([Call(asset, erc20.DEPOSIT(), wallet, amount)])
    snapshot = await context.snapshot()
    if layout := layouts[asset] if asset in layouts else await find_balance_layout(snapshot, asset):
        return WalletFunding(overrides={asset: layout.holding(wallet, amount)})
    # Twice the price buys enough from any pool that is several times deeper than the amount.
    for pool in (await read_market(context)).coin_pools:
        if pool.quote == asset and pool.depth > 4 * amount:
            coin, cost = pool.token, ceil(2 * amount / pool.price)
            wrap = Call(coin, erc20.DEPOSIT(), wallet, cost)
            swap = pool.swap(wallet, coin, cost)
            return WalletFunding([wrap, *pool.approvals(wallet, coin, cost), swap])
    raise UnreadableError(
        "the test wallet could not be given the asset that this token trades against",
        "Check it elsewhere before you trade.",
    )


def _around(outcomes: list[Outcome], readings: int) -> tuple[list[Outcome], Outcome, list[Outcome]]:
    """A block's last calls: readings, what they measure, and the readings again."""
    middle = len(outcomes) - readings - 1
    return outcomes[middle - readings : middle], outcomes[middle], outcomes[middle + 1 :]


def _tax(measure: SwapMeasurement, kept: int, amount: int) -> Decimal | None:
    return tax_rate(kept, amount) if measure.shows_tax else None
