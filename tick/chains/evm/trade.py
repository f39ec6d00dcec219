"""A buy, a plain transfer and a sale in one pool, executed read-only as a plain wallet."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal

from tick.chains.evm import erc20
from tick.chains.evm.balances import balance_in
from tick.chains.evm.look import Look
from tick.chains.evm.purse import fill_purse
from tick.chains.evm.snapshot import Snapshot
from tick.chains.evm.tax_rate import delivered, tax_rate
from tick.chains.evm.venues.venue import TRADE_GAS, Fill, Pool
from tick.chains.evm.wallets import fresh_wallet
from tick.domain.unread import UnreadableError
from tick.sources.evm_calls import Call, Outcome, SimulatedBlock

# Past the usual cooldowns against bots, which an honest token may have.
_HOLD_SECONDS = 90
# Some tokens keep a last unit in each wallet, or charge their tax on top of the amount.
_PERCENTS_TO_SELL = (100, 99, 90)


@dataclass(frozen=True)
class Purchase:
    """A buy that worked. A simulation's outputs cannot feed its inputs, so whatever follows a
    buy replays its block."""

    snapshot: Snapshot
    pool: Pool
    wallet: str
    block: SimulatedBlock
    fill: Fill
    tax: Decimal
    held: int
    """What is left of the tokens when the wallet comes to sell them."""

    async def then(self, calls: Sequence[Call]) -> list[Outcome]:
        later = SimulatedBlock(calls, _HOLD_SECONDS)
        return (await self.snapshot.simulate(self.block, later))[-1]


@dataclass(frozen=True)
class Disposal:
    """A sale that worked."""

    parted_with: int
    proceeds: int
    tax: Decimal


async def buy(look: Look, pool: Pool, amount: int) -> Purchase | None:
    """Spends `amount` of the quote asset from a fresh wallet. None if the buy fails."""
    wallet = fresh_wallet()
    snapshot, purse = await asyncio.gather(
        look.snapshot(), fill_purse(look, wallet, pool.quote, amount)
    )
    balance = _balance_call(pool.token, wallet, wallet)
    approvals = pool.approvals(wallet, pool.quote, amount)
    calls = [*purse.calls, *approvals, balance, pool.swap(wallet, pool.quote, amount), balance]
    block = SimulatedBlock(calls, overrides=purse.overrides)
    (*_, before, swap, after), (later,) = await snapshot.simulate(
        block, SimulatedBlock([balance], _HOLD_SECONDS)
    )
    fill = pool.fill(pool.quote, swap.logs)
    if not swap.succeeded:
        return None
    if fill is None or not fill.amount_out:
        raise _no_swap_seen()
    arrived = balance_in(after) - balance_in(before)
    net = delivered(pool.token, pool.address, wallet, fill.amount_out, arrived, swap.logs)
    tax = tax_rate(fill.amount_out - net, fill.amount_out)
    held = max(0, balance_in(later) - balance_in(before))
    return Purchase(snapshot, pool, wallet, block, fill, tax, held)


async def sell(purchase: Purchase) -> Disposal | None:
    """Sells all that was bought, or failing that nearly all. None if the sale fails."""
    pool, wallet = purchase.pool, purchase.wallet
    amounts = [purchase.held * percent // 100 for percent in _PERCENTS_TO_SELL]
    balance = _balance_call(pool.token, wallet, wallet)
    # Twice the amount, as some tokens count a tax on top against the allowance.
    allowance = min(2 * purchase.held, 2**256 - 1)
    opening = [*pool.approvals(wallet, pool.token, allowance), balance]
    tries = [call for part in amounts for call in (pool.swap(wallet, pool.token, part), balance)]
    outcomes = (await purchase.then([*opening, *tries]))[len(opening) - 1 :]
    for amount, swap, after in zip(amounts, outcomes[1::2], outcomes[2::2], strict=True):
        if not swap.succeeded:
            continue
        fill = pool.fill(pool.token, swap.logs)
        if fill is None:
            raise _no_swap_seen()
        debited = max(amount, balance_in(outcomes[0]) - balance_in(after))
        net = delivered(pool.token, wallet, pool.address, debited, fill.amount_in, swap.logs)
        return Disposal(debited, fill.amount_out, tax_rate(debited - net, amount))
    return None


async def transfer_tax(purchase: Purchase) -> Decimal | None:
    """On sending half of what was bought to another fresh wallet. None if that fails."""
    token, wallet, friend = purchase.pool.token, purchase.wallet, fresh_wallet()
    amount = (purchase.held + 1) // 2
    balances = [_balance_call(token, holder, wallet) for holder in (wallet, friend)]
    send = Call(token, erc20.TRANSFER(friend, amount), wallet, gas=TRADE_GAS)
    outcomes = await purchase.then([*balances, send, *balances])
    sent = outcomes.pop(len(balances))
    if not sent.succeeded:
        return None
    mine, theirs, mine_after, theirs_after = map(balance_in, outcomes)
    # An older token may refuse by returning false.
    if (mine, theirs) == (mine_after, theirs_after):
        return None
    debited = max(amount, mine - mine_after)
    net = delivered(token, wallet, friend, debited, theirs_after - theirs, sent.logs)
    return tax_rate(debited - net, amount)


def _balance_call(token: str, holder: str, sender: str) -> Call:
    return Call(token, erc20.BALANCE_OF(holder), sender)


def _no_swap_seen() -> UnreadableError:
    return UnreadableError(
        "the simulated trade left no record in the pool",
        "The operator should check the venue's router and the RPC node.",
    )
