"""Who funded an EVM wallet, and what it has launched."""

import asyncio
from collections.abc import Collection, Mapping, Sequence

from tick.chains.evm.history.client import history_client
from tick.chains.evm.history.deployments import deployed_tokens
from tick.chains.evm.history.funding import FundingTrace
from tick.chains.evm.history.launchpads import launchpad_launches
from tick.chains.evm.rpc.node import EvmNode
from tick.chains.evm.snapshot import Snapshot
from tick.chains.evm.token_context import TokenContext
from tick.config.chain import Chain
from tick.domain.history import Funding, Launch
from tick.domain.unread import Unread
from tick.sources.base import Sources


async def read_funding(
    coin: TokenContext, wallets: Collection[str]
) -> Mapping[str, Funding | Unread | None]:
    """Trace `wallets`. `coin` is the wrapped native coin's context, and is closed afterwards."""
    client = history_client(coin.sources, coin.chain)
    known = {wallet: funding for wallet in wallets if (funding := client.fundings.get(wallet))}
    new = [wallet for wallet in wallets if wallet not in known]
    trace = FundingTrace(client, coin, new)
    try:
        traced = await asyncio.gather(*map(trace.first_funding, new))
    finally:
        trace.close()
        coin.close()
    return {**known, **dict(zip(new, traced, strict=True))}


async def read_launches_by(
    chain: Chain, sources: Sources, node: EvmNode, deployer: str
) -> Sequence[Launch]:
    """Return the deployer's launches, newest first."""
    client, snapshot = history_client(sources, chain), Snapshot(chain, node, await node.head())
    deployed, launched = await asyncio.gather(
        deployed_tokens(client, snapshot, deployer),
        launchpad_launches(client, snapshot.block, deployer),
    )
    return sorted([*deployed, *launched], key=lambda launch: -launch.block)
