"""A token's first mint, which dates it, and before which its pools' logs need not be read."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from functools import partial

from tick.chains.evm.history.moves import TransferLog, decode_transfers, minted, transfer_query
from tick.chains.evm.history.scan import scan_unless_busy
from tick.chains.evm.metadata import read_metadata
from tick.chains.evm.rpc.calls import ZERO_ADDRESS
from tick.chains.evm.rpc.logs import TOO_BUSY, LogBudget, LogScan, is_limit, log_reader
from tick.chains.evm.token_context import TokenContext
from tick.chains.evm.venues.pool_logs import LogStart, PoolLogs
from tick.chains.shared_reads import once
from tick.domain.unread import UnreadableError

_MINTS_BUDGET = LogBudget(requests=24, seconds=1.5, logs=2_000)
_QUIET_TRANSFERS = 1_000


@once
async def earliest_transfers(context: TokenContext) -> tuple[Sequence[TransferLog], bool]:
    """Return all of the token's transfers, or else its mints, and whether the list is complete."""
    scan, token = await asyncio.gather(scan_unless_busy(context), read_metadata(context))
    if scan and not scan.unread:
        return scan.moves, True
    # The node's limit on block ranges would stop a scan for mints at the same place.
    if scan and scan.cause != TOO_BUSY and is_limit(scan.cause):
        return [move for move in scan.moves if move.sender == ZERO_ADDRESS], False

    def has_launch(mints: LogScan) -> bool:
        return any(move.amount >= (token.supply or 0) for move in decode_transfers(mints.logs[:1]))

    query, blocks = (
        transfer_query(context.address, [ZERO_ADDRESS]),
        range((await context.snapshot()).block + 1),
    )
    reader = log_reader(context.sources, context.chain)
    mints = await reader.read(query, blocks, _MINTS_BUDGET, enough=has_launch)
    return decode_transfers(mints.logs), not mints.unread


def pool_logs(context: TokenContext) -> PoolLogs:
    """Return a reader of pool logs that skips the blocks before the token's first mint."""
    is_datable = context.scans_transfers and not context.chain.pinned_asset(context.address)
    reader = log_reader(context.sources, context.chain)
    return PoolLogs(reader, partial(_log_start, context) if is_datable else None)


@once
async def _log_start(context: TokenContext) -> LogStart:
    """Return the block of the token's first mint, or the chain's first block if that is unknown."""
    with suppress(UnreadableError):
        (moves, all_read), token = await earliest_transfers(context), await read_metadata(context)
        scan = await scan_unless_busy(context)
        if moves and (all_read or minted(moves[:1]) >= (token.supply or 1)):
            is_quiet = scan is not None and not scan.unread and len(scan.moves) < _QUIET_TRANSFERS
            return LogStart(moves[0].block, is_quiet)
    return LogStart()
