"""What a launchpad's own records say of a token, and of a deployer."""

import asyncio

from tick.chains.evm.history.client import HistoryClient
from tick.chains.evm.history.moves import as_topic
from tick.chains.evm.rpc.abi import Event
from tick.chains.evm.rpc.logs import LogBudget, LogQuery, MinedLog
from tick.chains.evm.token_context import TokenContext
from tick.chains.evm.venues.pons import LaunchRecord, Pons
from tick.chains.shared_reads import once
from tick.config.chain import Chain, PonsEntry
from tick.domain.history import Launch
from tick.domain.unread import UnreadableError

_LAUNCHED = Event(
    "TokenLaunched(address indexed,address indexed,address indexed,address,uint256,uint256)"
)
_LAUNCHPAD_BUDGET = LogBudget(requests=24, seconds=2, logs=100)
_MOST_LAUNCHES = 100


@once
async def read_launch_record(context: TokenContext) -> LaunchRecord | None:
    """Return what a launchpad's factory has recorded about the token, if any has."""
    snapshot = await context.snapshot()
    asked = (
        venue.record_of(snapshot, context.address)
        for venue in context.venues
        if isinstance(venue, Pons)
    )
    return next(filter(None, await asyncio.gather(*asked)), None)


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
