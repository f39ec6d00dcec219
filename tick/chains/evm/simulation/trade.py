"""Builds and measures one simulated buy, sale or plain transfer, from a funded test wallet."""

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

# No person buys sooner than this after asking, and by then a launch's anti-sniper fee has ended.
BUY_SECONDS = 10
# Longer than the anti-bot cooldowns that an honest token may have.
HOLD_SECONDS = 90
# Empty blocks let a cooldown pass that another contract than the token counts in blocks.
_IDLE_BLOCKS = (SimulatedBlock(()),) * 4
# Smaller parts are tried because some tokens keep a last unit in each wallet, charge their tax on
# top, or limit the size of a sale.
_PERCENTS_TO_SELL = (100, 99, 90, 50, 20, 1)


@dataclass(frozen=True)
class WalletPosition:
    """A wallet with tokens to sell.

    The node keeps nothing between simulations, and a call cannot use an earlier call's result. So
    each later trade replays `history`, the blocks that led to this position.
    """

    backend: SimulationBackend
    pool: Pool
    wallet: str
    held: int
    history: tuple[SimulatedBlock, ...] = ()

    def after(self, block: SimulatedBlock, tokens_sold: int = 0) -> "WalletPosition":
        return WalletPosition(
            self.backend, self.pool, self.wallet, self.held - tokens_sold, (*self.history, block)
        )

    def balance(self, holder: str | None = None) -> Call:
        return Call(self.pool.token, erc20.BALANCE_OF(holder or self.wallet), self.wallet)

    def approvals(self) -> list[Call]:
        # Some tokens count a tax on top against the allowance, and others refuse an allowance above
        # the balance. If the second approval fails, the first stands.
        amounts = self.held, min(2 * self.held, 2**256 - 1)
        calls = (self.pool.approvals(self.wallet, self.pool.token, each) for each in amounts)
        return [call for some in calls for call in some]

    async def run_after(self, seconds: int, *blocks: Sequence[Call]) -> list[list[Outcome]]:
        """Run these blocks of calls that many seconds after the position's history. With no wait,
        the first of them joins the history's last block."""
        history, coming = list(self.history), [SimulatedBlock(calls) for calls in blocks]
        if seconds:
            history += _IDLE_BLOCKS
            coming[0] = replace(coming[0], seconds_later=seconds)
        else:
            last = history.pop()
            coming[0] = replace(last, calls=[*last.calls, *blocks[0]])
        outcomes = (await self.backend.run(self.wallet, [*history, *coming]))[len(history) :]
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
    """The result of trying to sell a position."""

    left: int
    """How much of the position was still in the wallet when the sale began."""
    tokens_sold: int = 0
    """Zero if the sale failed at every size."""
    fill: Fill = Fill(0, 0)  # noqa: RUF009 - frozen
    tax: Decimal | None = None

    @property
    def sold_share(self) -> Decimal:
        return round(share(min(self.tokens_sold, self.left), self.left or 1), 6)

    def loss(self, spent: int) -> Decimal | None:
        """Return the percentage lost, as if all that was left had sold at the same price."""
        if not self.tokens_sold:
            return None
        sold = min(self.tokens_sold, self.left) or 1
        recovered = share(self.fill.amount_out * self.left, spent * sold)
        return rounded(max(Decimal(0), 100 - recovered), 6)


@dataclass(frozen=True)
class WalletFunding:
    """The calls and state overrides that give a test wallet the quote asset."""

    calls: Sequence[Call] = ()
    overrides: Mapping[str, Override] = field(default_factory=dict)


async def buy(
    context: TokenContext, backend: SimulationBackend, pool: Pool, amount: int
) -> Purchase | None:
    """Spend `amount` of the quote asset from a fresh wallet. Return None if the buy fails."""
    empty = WalletPosition(backend, pool, fresh_wallet(), 0)
    block = await buying_block(context, pool, empty.wallet, amount)
    probes = [empty.balance(), *backend.balance_probes(pool, empty.wallet)]
    measured = replace(block, calls=[*block.calls[:-1], *probes, block.calls[-1], *probes])
    (outcomes,) = await backend.run(empty.wallet, [measured])
    before, outcome, after = _split_probes(outcomes, len(probes))
    if not outcome.succeeded:
        return None
    measure = backend.measure(
        pool, ExecutedSwap(pool.quote, amount, outcome, before[1:], after[1:])
    )
    paid_out = measure.fill.amount_out
    arrived = max(0, balance_in(after[0]) - balance_in(before[0]))
    if paid_out <= 0 and not arrived:
        return None
    net = delivered(pool.token, pool.address, empty.wallet, paid_out, arrived, outcome.logs)
    position = replace(empty, held=arrived, history=(block,))
    return Purchase(position, amount, measure.fill, _tax(measure, paid_out - net, paid_out))


async def sell(
    position: WalletPosition,
    seconds: int = HOLD_SECONDS,
    percents: Sequence[int] = _PERCENTS_TO_SELL,
) -> SellResult:
    """Wait, then sell the whole position, or else the largest part that can be sold."""
    pool, wallet = position.pool, position.wallet
    amounts = [position.held * percent // 100 for percent in percents]
    probes = [position.balance(), *position.backend.balance_probes(pool, wallet)]
    # Each try gets its own block. A token that burns all gas would otherwise exceed the block's gas
    # limit, and fail the whole request.
    tries = [[*probes, pool.swap(wallet, pool.token, part), *probes] for part in amounts]
    blocks = await position.run_after(seconds, [*position.approvals(), *tries[0]], *tries[1:])
    attempts = [_split_probes(outcomes, len(probes)) for outcomes in blocks]
    left = min(position.held, balance_in(attempts[0][0][0]))
    for amount, (before, outcome, after) in zip(amounts, attempts, strict=True):
        if not (outcome.succeeded and amount):
            continue
        swap = ExecutedSwap(pool.token, amount, outcome, before[1:], after[1:])
        measure = position.backend.measure(pool, swap)
        debited = max(amount, balance_in(before[0]) - balance_in(after[0]))
        arrived = measure.fill.amount_in
        net = delivered(pool.token, wallet, pool.address, debited, arrived, outcome.logs)
        return SellResult(left, debited, measure.fill, _tax(measure, debited - net, amount))
    return SellResult(left)


async def transfer_tax(position: WalletPosition) -> Decimal | None:
    """Return the tax on sending half of the position to a fresh wallet, or None if that fails."""
    token, wallet, recipient = position.pool.token, position.wallet, fresh_wallet()
    amount = (position.held + 1) // 2
    balances = [position.balance(), position.balance(recipient)]
    send = Call(token, erc20.TRANSFER(recipient, amount), wallet, gas=TRADE_GAS)
    (outcomes,) = await position.run_after(HOLD_SECONDS, [*balances, send, *balances])
    before, sent, after = _split_probes(outcomes, len(balances))
    if not sent.succeeded:
        return None
    mine, theirs, mine_after, theirs_after = map(balance_in, [*before, *after])
    # An older token may refuse by returning false.
    if (mine, theirs) == (mine_after, theirs_after):
        return None
    debited = max(amount, mine - mine_after)
    net = delivered(token, wallet, recipient, debited, theirs_after - theirs, sent.logs)
    return tax_rate(debited - net, amount)


async def buying_block(
    context: TokenContext, pool: Pool, wallet: str, amount: int
) -> SimulatedBlock:
    """Return a block that funds the wallet and buys. Its last call is the swap."""
    funding = await fund_wallet(context, wallet, pool, amount)
    approvals = pool.approvals(wallet, pool.quote, amount)
    calls = [*funding.calls, *approvals, pool.swap(wallet, pool.quote, amount)]
    return SimulatedBlock(calls, BUY_SECONDS, funding.overrides)


@once
async def stablecoin_layouts(context: TokenContext) -> dict[str, BalanceLayout | None]:
    """Find where each stablecoin stores balances, so that an override can fund a wallet."""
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
    """Give the wallet the pool's quote asset: by wrapping, by an override, or else by a swap."""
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


def _split_probes(
    outcomes: list[Outcome], probes: int
) -> tuple[list[Outcome], Outcome, list[Outcome]]:
    """Split a block's last outcomes into the probes before a call, the call, and those after."""
    middle = len(outcomes) - probes - 1
    return outcomes[middle - probes : middle], outcomes[middle], outcomes[middle + 1 :]


def _tax(measure: SwapMeasurement, kept: int, amount: int) -> Decimal | None:
    return tax_rate(kept, amount) if measure.shows_tax else None
