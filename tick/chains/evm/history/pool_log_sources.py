"""The token's pools, as the places where their events are logged."""

import asyncio
from collections.abc import Sequence

from tick.chains.evm.history.launchpads import read_launch_record
from tick.chains.evm.history.moves import TransferLog, net_amounts
from tick.chains.evm.history.pool_events import PoolLogSource
from tick.chains.evm.identify import is_wallet_code
from tick.chains.evm.market import read_whole_market
from tick.chains.evm.metadata import read_metadata
from tick.chains.evm.pooled import pools_among
from tick.chains.evm.rpc.calls import ZERO_ADDRESS
from tick.chains.evm.token_context import TokenContext
from tick.chains.evm.venues.v4_pool import V4Pool
from tick.chains.evm.venues.venue import Pool
from tick.chains.shared_reads import once
from tick.domain.unread import UnreadableError

_LOOKED_UP = 20


@once
async def read_log_sources(context: TokenContext) -> list[PoolLogSource]:
    market, record = await asyncio.gather(read_whole_market(context), read_launch_record(context))
    log_sources = [
        _log_source(pool) for pool in (*market.pools, *market.traps) if not pool.is_curve
    ]
    if record:
        # The first trades stay in the curve's logs after the token has left it.
        coin = context.chain.wrapped_native or ZERO_ADDRESS
        quote = coin if record.currency == ZERO_ADDRESS else record.currency
        return [*log_sources, PoolLogSource(record.curve, quote, token_is_first=True)]
    if market.unread and not market.pools:
        # Without its pools, the token's trades would pass for plain transfers.
        raise UnreadableError.of(market.unread)
    return log_sources


async def unlisted_log_sources(
    context: TokenContext, moves: Sequence[TransferLog]
) -> list[PoolLogSource]:
    """Find pools among the largest recipients that the market does not list.

    Liquidity added to such a pool would otherwise pass for a sale.
    """
    snapshot, supply = await context.snapshot(), (await read_metadata(context)).supply or 0
    vaults = {log_source.vault for log_source in await read_log_sources(context)}
    sent = (move for move in moves if vaults.isdisjoint((move.sender, move.recipient)))
    given = {move.recipient for move in sent if move.sender != ZERO_ADDRESS}
    largest = (await asyncio.to_thread(net_amounts, moves)).most_common(_LOOKED_UP)
    large = {each: net for each, net in largest if each in given and net * 100 >= supply}
    codes = await asyncio.gather(*map(snapshot.code_start, large))
    contracts = (each for each, code in zip(large, codes, strict=True) if not is_wallet_code(code))
    pools = await pools_among(context, {each: large[each] for each in contracts}, supply)
    return list(map(_log_source, pools.values()))


def _log_source(pool: Pool) -> PoolLogSource:
    if isinstance(pool, V4Pool):
        return PoolLogSource(
            pool.address, pool.quote, pool.key.currency0 == pool.token, pool.key.id
        )
    return PoolLogSource(pool.address, pool.quote, pool.token < pool.quote)
