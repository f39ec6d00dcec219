"""The sale on a node without `eth_simulateV1`. A contract trades in the wallet's place, so a
token that treats contracts differently is told apart by a plain wallet's transfer to the pool."""

import asyncio
from dataclasses import replace

from tick.chains.evm.market import read_market
from tick.chains.evm.rpc import erc20
from tick.chains.evm.rpc.calls import Call, Override, SimulatedBlock
from tick.chains.evm.simulation.backend import RelayBackend
from tick.chains.evm.simulation.clock import is_self_contained, read_clock
from tick.chains.evm.simulation.fresh_wallets import find_balance_layout, fresh_wallet
from tick.chains.evm.simulation.holder_sales import HolderSample, sell_as_holders, sellers_among
from tick.chains.evm.simulation.pool_choice import sizes_for, unknown_hook
from tick.chains.evm.simulation.round_trip import (
    MONTH,
    SaleAndTax,
    read_holder_sample,
    simulate_round_trip,
)
from tick.chains.evm.token_context import TokenContext
from tick.chains.evm.venues.venue import TRADE_GAS, Pool
from tick.domain.sale import HoldersTried, RoundTrip, SaleFailed, Unpriced
from tick.domain.unread import Unread

_BETTER_NODE = "The operator can name a node that supports simulation."
_NO_SIMULATION = "the RPC node cannot simulate transactions, "
_CONTRACT_REFUSED = Unread(
    _NO_SIMULATION + "and a contract's sale in the block of its buy failed, which a guard against "
    "bots would explain as well as a trap",
    _BETTER_NODE,
)
_WALLET_UNSHOWN = Unread(
    _NO_SIMULATION + "so only a contract was seen to sell, and no plain wallet", _BETTER_NODE
)
_LATER_UNSHOWN = Unread(
    _NO_SIMULATION + "so a sale some time after the buy could not be shown", _BETTER_NODE
)
# Of the trial's tokens: under any honest limit on a transfer's size.
_SMALL_PART = 10


async def round_trip_by_call(context: TokenContext, pool: Pool) -> SaleAndTax:
    relay = RelayBackend(await context.snapshot(), await read_clock(context))
    tokens = int(sizes_for(await read_market(context), pool).usual / pool.price)
    result, wallet_can_send, lasts = await asyncio.gather(
        simulate_round_trip(context, relay, pool),
        _wallet_can_send(context, pool, tokens),
        _holders_sell_later(context, relay, pool, tokens),
    )
    sale = result.sale
    if isinstance(sale, RoundTrip):
        gap = None if lasts and relay.sets_time else _LATER_UNSHOWN
        gap = gap if wallet_can_send else _WALLET_UNSHOWN
        gap = None if await _cannot_tell(context, pool) else gap
        sale = replace(sale, by_contract=True, gap=sale.gap or gap)
        return SaleAndTax(sale, replace(result.tax, gap=sale.gap))
    if isinstance(sale, SaleFailed) and wallet_can_send is not False:
        return replace(result, sale=Unpriced(_CONTRACT_REFUSED))
    # Real holders were run as contracts too, so their failures add nothing.
    holders = None if isinstance(sale.holders, HoldersTried) else sale.holders
    return replace(result, sale=replace(sale, holders=holders))


async def _cannot_tell(context: TokenContext, pool: Pool) -> bool:
    """Whether one call is as good as a simulation: no stranger's code can tell them apart."""
    if unknown_hook(pool):
        return False
    return bool(context.chain.pinned_asset(context.address)) or is_self_contained(
        await context.code()
    )


async def _wallet_can_send(context: TokenContext, pool: Pool, tokens: int) -> bool | None:
    """To the pool, as a wallet with a planted balance or else as real holders. None for neither."""
    snapshot = await context.snapshot()
    layout, crowd = await asyncio.gather(
        find_balance_layout(snapshot, pool.token), read_holder_sample(context)
    )
    senders: dict[str, int] = {}
    planted: dict[str, Override] = {}
    if layout:
        wallet = fresh_wallet()
        senders[wallet], planted[pool.token] = tokens, layout.holding(wallet, tokens)
    elif isinstance(crowd, HolderSample):
        senders = {each.address: each.balance for each in sellers_among(crowd.buyers, tokens)}

    async def send(sender: str, held: int) -> bool:
        transfer = erc20.TRANSFER(pool.address, min(held, tokens) // _SMALL_PART or 1)
        call = Call(pool.token, transfer, sender, gas=TRADE_GAS)
        outcome = await snapshot.transact(SimulatedBlock([call], 0, planted))
        return outcome.succeeded and outcome.data != bytes(32)

    sent = await asyncio.gather(*map(send, senders, senders.values()))
    # Real holders may all be in a cooldown, so only a planted wallet's failure is proof.
    return True if any(sent) else False if layout else None


async def _holders_sell_later(
    context: TokenContext, relay: RelayBackend, pool: Pool, tokens: int
) -> bool:
    """Real holders stand in for the wait between a buy and a sale that one call cannot have."""
    crowd = await read_holder_sample(context)
    if not isinstance(crowd, HolderSample):
        return False
    now, later = await asyncio.gather(
        sell_as_holders(relay, pool, crowd.buyers, tokens),
        sell_as_holders(relay, pool, crowd.buyers, tokens, MONTH),
    )
    pairs = [(sold, later.exits[holder]) for holder, sold in now.exits.items() if sold.parted_with]
    return bool(pairs) and all(
        2 * then.fill.amount_out >= sold.fill.amount_out and (then.tax or 0) <= (sold.tax or 0) + 1
        for sold, then in pairs
    )
