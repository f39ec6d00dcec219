"""Gives a simulated wallet the asset that a pool is quoted in."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from math import ceil

from tick.chains.evm.market import read_market
from tick.chains.evm.rpc.calls import Call, Override
from tick.chains.evm.simulation.fresh_wallets import BalanceLayout, find_balance_layout
from tick.chains.evm.simulation.wrapping import DEPOSIT
from tick.chains.evm.token_context import TokenContext
from tick.chains.evm.venues.venue import Pool
from tick.chains.shared_reads import once
from tick.domain.unread import UnreadableError


@dataclass(frozen=True)
class Purse:
    calls: Sequence[Call] = ()
    overrides: Mapping[str, Override] = field(default_factory=dict)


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


async def fund_wallet(context: TokenContext, wallet: str, traded: Pool, amount: int) -> Purse:
    asset, layouts = traded.quote, await stablecoin_layouts(context)
    if traded.pays_coin(asset):
        return Purse()
    if asset == context.chain.wrapped_native:
        return Purse([Call(asset, DEPOSIT(), wallet, amount)])
    snapshot = await context.snapshot()
    if layout := layouts[asset] if asset in layouts else await find_balance_layout(snapshot, asset):
        return Purse(overrides={asset: layout.holding(wallet, amount)})
    # Twice the price buys enough from any pool that is several times deeper than the amount.
    for pool in (await read_market(context)).coin_pools:
        if pool.quote == asset and pool.depth > 4 * amount:
            coin, cost = pool.token, ceil(2 * amount / pool.price)
            wrap = Call(coin, DEPOSIT(), wallet, cost)
            swap = pool.swap(wallet, coin, cost)
            return Purse([wrap, *pool.approvals(wallet, coin, cost), swap])
    raise UnreadableError(
        "the test wallet could not be given the asset that this token trades against",
        "Check it elsewhere before you trade.",
    )
