"""The keys of a token's v4 pools, without the logs of their creation."""

import asyncio
import re
from collections.abc import Sequence
from contextlib import suppress

from tick.chains.evm.rpc.abi import Function
from tick.chains.evm.rpc.calls import ZERO_ADDRESS
from tick.chains.evm.rpc.logs.query import MinedLog
from tick.chains.evm.snapshot import Snapshot
from tick.chains.evm.venues.pool_logs import PoolLogs, logs_beside, topic
from tick.chains.evm.venues.pool_search import hookless_v4_keys, latest_v4_nfts
from tick.chains.evm.venues.v4_key import KEY, PoolKey
from tick.chains.evm.venues.v4_pool import KEY_OF_NFT
from tick.chains.evm.venues.venue import Leads, ask
from tick.config.chain import V4Entry
from tick.domain.unread import UnreadableError

POOL_KEYS = Function("poolKeys(bytes25)", KEY)
"""The position manager keeps the key of each pool in which it has minted an NFT."""
_POOL_ID = re.compile("0x[0-9a-fA-F]{64}")
_MOST_TRADES = 6


async def named_keys(
    snapshot: Snapshot, logs: PoolLogs, entry: V4Entry, leads: Leads
) -> list[PoolKey]:
    """Those that the leads name. Some may be other tokens', or of no pool."""
    traded = await _traded_ids(snapshot, logs, entry.pool_manager, leads.transfers)
    listed = (topic(each) for each in leads.listed if _POOL_ID.fullmatch(each))
    ids = dict.fromkeys([*traded, *listed])
    records = (ask(snapshot, entry.position_manager, POOL_KEYS, each[:25]) for each in ids)
    return [PoolKey(*key) for key in await asyncio.gather(*records)]


async def searched_keys(snapshot: Snapshot, entry: V4Entry, token: str) -> list[PoolKey]:
    """Those of the newest NFTs, and hookless ones against the usual assets."""

    async def of_latest_nfts() -> list[PoolKey]:
        nfts = await latest_v4_nfts(snapshot, entry.position_manager, token)
        records = (ask(snapshot, entry.position_manager, KEY_OF_NFT, nft) for nft in nfts)
        return [PoolKey(*key) for key, _ in await asyncio.gather(*records)]

    usual = [ZERO_ADDRESS, *snapshot.chain.quote_assets]
    found = await asyncio.gather(
        of_latest_nfts(),
        *(hookless_v4_keys(snapshot, entry.state_view, token, each) for each in usual),
    )
    return list(dict.fromkeys(key for keys in found for key in keys))


async def _traded_ids(
    snapshot: Snapshot, logs: PoolLogs, vault: str, transfers: Sequence[MinedLog]
) -> list[bytes]:
    """The pools that the vault's own logs name in the latest transactions that moved the token."""
    moved = {log.transaction: log for log in transfers if topic(vault) in log.topics[1:]}
    beside = (logs_beside(snapshot, logs, log, vault) for log in [*moved.values()][-_MOST_TRADES:])
    with suppress(UnreadableError):
        named = (log.topics[1:2] for found in await asyncio.gather(*beside) for log in found)
        return [each for ids in named for each in ids]
    return []
