"""Reads a token's launch: when it was created, by whom, and its first transfers."""

import asyncio
from contextlib import suppress

from tick.chains.evm.history.client import HistoryClient, history_client
from tick.chains.evm.history.creation import (
    creation_at_first_transfer,
    creation_by_index,
    creation_by_state,
)
from tick.chains.evm.history.deployer import deployer_in
from tick.chains.evm.history.first_mint import earliest_transfers
from tick.chains.evm.history.launchpads import read_launch_record
from tick.chains.evm.history.scan import scan_unless_busy
from tick.chains.evm.metadata import read_metadata
from tick.chains.evm.rpc.logs import NO_OLD_LOGS
from tick.chains.evm.rpc.records import Receipt
from tick.chains.evm.token_context import TokenContext
from tick.chains.shared_reads import once
from tick.domain.history import Launch
from tick.domain.unread import Unread, UnreadableError

_NOT_FOUND = Unread(
    "the token's creation could not be found", "The operator can name an archive node."
)


@once
async def read_launch(context: TokenContext) -> Launch:
    client = history_client(context.sources, context.chain)
    if launch := client.launches.get(context.address):
        return launch
    try:
        receipt, record = await asyncio.gather(
            _creation(context, client), read_launch_record(context)
        )
    except UnreadableError:
        if launch := await _at_first_transfer(context, client):
            return launch
        raise
    return await launch_in(client, context.address, receipt, record.deployer if record else None)


async def known_launch(context: TokenContext) -> Launch | None:
    """Return the launch, or None if it cannot be read."""
    with suppress(UnreadableError):
        return await read_launch(context)
    return None


async def launch_in(
    client: HistoryClient, token: str, receipt: Receipt, deployer: str | None
) -> Launch:
    """Build and cache the launch from its receipt, reading the deployer unless it is given."""

    async def read_deployer() -> str:
        return deployer or await deployer_in(receipt, token, client.latest)

    async def read_time() -> int:
        logged = receipt.logs[0].time if receipt.logs else None
        return logged or await client.time(receipt.block_number)

    who, when = await asyncio.gather(read_deployer(), read_time())
    client.launches[token] = Launch(
        receipt.transaction_hash, receipt.block_number, when, token, who
    )
    return client.launches[token]


async def _creation(context: TokenContext, client: HistoryClient) -> Receipt:
    unread = client.index.offered_for(_NOT_FOUND)
    for find in (_by_index, _by_logs, _by_state):
        try:
            if receipt := await find(context, client):
                return receipt
        except UnreadableError as error:
            unread = client.index.offered_for(error.unread)
    raise UnreadableError.of(unread)


async def _by_index(context: TokenContext, client: HistoryClient) -> Receipt | None:
    return await creation_by_index(client, context.address)


async def _by_logs(context: TokenContext, client: HistoryClient) -> Receipt | None:
    supply = (await read_metadata(context)).supply or 0
    head = (await context.snapshot()).block
    moves, all_read = await earliest_transfers(context)
    return await creation_at_first_transfer(client, moves, supply, head, all_read=all_read)


async def _by_state(context: TokenContext, client: HistoryClient) -> Receipt | None:
    head, scan = (await context.snapshot()).block, await scan_unless_busy(context)
    if scan and not scan.moves and scan.cause and scan.cause.cause == NO_OLD_LOGS.cause:
        # The token is older than the node's logs, and a node keeps logs for longer than state.
        return None
    seen = scan.moves[0].block if scan and scan.moves else head
    return await creation_by_state(client, context.address, head, seen)


async def _at_first_transfer(context: TokenContext, client: HistoryClient) -> Launch | None:
    """Date the launch by the first transfer, if no mint was logged and old state is missing."""
    scan = await scan_unless_busy(context)
    if not (scan and scan.first_sender_deployed):
        return None
    first = scan.moves[0]
    time = first.time or await client.time(first.block)
    context.methods["launch"] = "It logged no mint, so its age counts from its first transfer."
    return Launch(
        first.transaction, first.block, time, context.address, first.sender, is_exact=False
    )
