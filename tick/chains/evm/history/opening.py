"""A token's first transfers, where the shared scan did not get back to them."""

import asyncio

from tick.chains.evm.history.client import history_client
from tick.chains.evm.history.launch import known_launch
from tick.chains.evm.history.moves import moves_in, transfers
from tick.chains.evm.history.scan import Scan, read_scan
from tick.chains.evm.rpc.logs import LogBudget
from tick.chains.evm.token_context import TokenContext
from tick.chains.shared_reads import once

_BUDGET = LogBudget(requests=16, seconds=1.5, logs=3_000)


@once
async def read_early_scan(context: TokenContext) -> tuple[range, Scan]:
    """The blocks from the launch to the shared scan's unbroken part, and what was read of them.
    No blocks where the launch is unknown."""
    launch, scan = await asyncio.gather(known_launch(context), read_scan(context))
    if launch is None:
        return range(0), Scan(())
    if not scan.unread:
        return range(launch.block, (await context.snapshot()).block + 1), scan
    blocks = range(launch.block, max(launch.block, scan.unread[-1].stop))
    logs = history_client(context.sources, context.chain).logs
    early = await logs.read(transfers(context.address), blocks, _BUDGET, oldest_first=True)
    return blocks, Scan(await asyncio.to_thread(moves_in, early.logs), early.unread, early.cause)
