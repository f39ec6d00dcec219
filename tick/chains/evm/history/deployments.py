"""Lists the tokens that a wallet launched, by its own transactions or through a launchpad."""

import asyncio
from collections.abc import Sequence

from tick.chains.evm.history.client import HistoryClient, history_client
from tick.chains.evm.history.creation import (
    created_address,
    creation_at_first_transfer,
    creation_by_index,
    creation_by_state,
)
from tick.chains.evm.history.launch import launch_in
from tick.chains.evm.history.transfer_logs import (
    TransferLog,
    as_topic,
    decode_transfers,
    transfer_query,
)
from tick.chains.evm.rpc import erc20
from tick.chains.evm.rpc.abi import Event
from tick.chains.evm.rpc.calls import ZERO_ADDRESS
from tick.chains.evm.rpc.logs.query import LogBudget, LogQuery, MinedLog
from tick.chains.evm.rpc.node import EvmNode
from tick.chains.evm.snapshot import Snapshot
from tick.config.chain import Chain, PonsEntry
from tick.domain.history import Launch
from tick.domain.unread import Unread, UnreadableError
from tick.sources.base import Sources

_LAUNCHED = Event(
    "TokenLaunched(address indexed,address indexed,address indexed,address,uint256,uint256)"
)
_LAUNCHPAD_BUDGET = LogBudget(requests=24, seconds=2, logs=100)
_MOST_LAUNCHES = 100
_LATEST_NONCES = 200
_MOST_TOKENS = 20
_BUDGET = LogBudget(requests=24, seconds=2, logs=2_000)
_UNDATED = Unread(
    "the dev has made other tokens, whose launches could not be read",
    "The operator can name an archive node.",
)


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


async def deployed_tokens(client: HistoryClient, snapshot: Snapshot, deployer: str) -> list[Launch]:
    """Find tokens at the CREATE addresses of the deployer's latest nonces. This needs no index."""
    count = await client.state.nonce(deployer, snapshot.block)
    nonces = range(count)[::-1][:_LATEST_NONCES]
    addresses = [created_address(deployer, nonce) for nonce in nonces]
    supplies = await asyncio.gather(
        *(snapshot.view(each, erc20.TOTAL_SUPPLY) for each in addresses)
    )
    supplied = [
        each for each, supply in zip(addresses, supplies, strict=True) if supply is not None
    ]
    # NFT collections have a total supply too, but no `allowance`.
    allowances = await asyncio.gather(
        *(snapshot.view(each, erc20.ALLOWANCE, deployer, deployer) for each in supplied)
    )
    tokens = [
        each for each, allowance in zip(supplied, allowances, strict=True) if allowance is not None
    ]
    tokens = tokens[:_MOST_TOKENS]
    mints: list[TransferLog] = []
    if new := [token for token in tokens if token not in client.launches]:
        query = transfer_query(new, [ZERO_ADDRESS])
        mints = decode_transfers(
            (await client.logs.read(query, range(snapshot.block + 1), _BUDGET)).logs
        )
    return await asyncio.gather(
        *(_launch(client, snapshot, token, deployer, mints) for token in tokens)
    )


async def _launch(
    client: HistoryClient,
    snapshot: Snapshot,
    token: str,
    deployer: str,
    mints: Sequence[TransferLog],
) -> Launch:
    if launch := client.launches.get(token):
        return launch
    own = [mint for mint in mints if mint.token == token]
    receipt = (
        await creation_at_first_transfer(client, own, 0, snapshot.block, all_read=False)
        or await creation_by_state(client, token, snapshot.block, snapshot.block)
        or await creation_by_index(client, token)
    )
    if receipt is None:
        unread = client.index.offered_for(_UNDATED)
        raise UnreadableError.of(unread)
    return await launch_in(client, token, receipt, deployer)


async def launchpad_launches(client: HistoryClient, head: int, deployer: str) -> list[Launch]:
    """Return the deployer's latest launches. Forks copy the event, so only known factories
    count."""
    if not (factories := _factories(client.chain)):
        return []
    query = LogQuery(factories, [_LAUNCHED.topic, None, None, as_topic(deployer)])
    scan = await client.logs.read(query, range(head + 1), _LAUNCHPAD_BUDGET)
    if scan.cause and len(scan.logs) < _MOST_LAUNCHES:
        raise UnreadableError.of(scan.cause)

    async def launch(log: MinedLog, token: str) -> Launch:
        time = log.time or await client.records.time(log.block)
        client.launches[token] = made = Launch(log.transaction, log.block, time, token, deployer)
        return made

    latest = scan.logs[-_MOST_LAUNCHES:]
    return await asyncio.gather(
        *(launch(log, fields[0]) for log in latest if (fields := _LAUNCHED.fields(log)))
    )


def _factories(chain: Chain) -> list[str]:
    return [entry.factory for entry in chain.venues if isinstance(entry, PonsEntry)]
