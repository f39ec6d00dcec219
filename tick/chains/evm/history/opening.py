"""A token's first transfers, where the shared scan did not get back to them."""

import asyncio

from tick.chains.evm.history.client import history_client
from tick.chains.evm.history.launch import known_launch
from tick.chains.evm.history.moves import decode_transfers, transfer_query
from tick.chains.evm.history.scan import TransferScan, read_scan
from tick.chains.evm.rpc.logs import LogBudget
from tick.chains.evm.token_context import TokenContext
from tick.chains.shared_reads import once

_EARLY_SCAN_BUDGET = LogBudget(requests=16, seconds=1.5, logs=3_000)


@once
async def read_early_scan(context: TokenContext) -> tuple[range, TransferScan]:
    """Read the token's first transfers, if the shared scan did not reach back to them.

    Returns the blocks between the launch and the shared scan's contiguous part, and what was read
    of them. The range is empty if the launch is unknown.
    """
    launch, scan = await asyncio.gather(known_launch(context), read_scan(context))
    if launch is None:
        return range(0), TransferScan(())
    if not scan.unread:
        return range(launch.block, (await context.snapshot()).block + 1), scan
    blocks = range(launch.block, max(launch.block, scan.unread[-1].stop))
    logs = history_client(context.sources, context.chain).logs
    early = await logs.read(
        transfer_query(context.address), blocks, _EARLY_SCAN_BUDGET, oldest_first=True
    )
    return blocks, TransferScan(
        await asyncio.to_thread(decode_transfers, early.logs), early.unread, early.cause
    )
