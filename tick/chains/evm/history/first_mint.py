"""A token's first mint, which dates it, and before which its pools' logs need not be read."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from functools import partial

from tick.chains.evm.history.moves import Move, minted, moves_in, transfers
from tick.chains.evm.history.scan import scan_unless_busy
from tick.chains.evm.metadata import read_metadata
from tick.chains.evm.rpc.calls import ZERO_ADDRESS
from tick.chains.evm.rpc.logs import TOO_BUSY, LogBudget, LogScan, is_limit, log_reader
from tick.chains.evm.token_context import TokenContext
from tick.chains.evm.venues.pool_logs import LogStart, PoolLogs
from tick.chains.shared_reads import once
from tick.domain.unread import UnreadableError

_BUDGET = LogBudget(requests=24, seconds=1.5, logs=2_000)
_QUIET_MOVES = 1_000


@once
async def earliest_moves(context: TokenContext) -> tuple[Sequence[Move], bool]:
    """All of the token's transfers, or failing that its mints, and whether none is missing."""
    scan, token = await asyncio.gather(scan_unless_busy(context), read_metadata(context))
    if scan and not scan.unread:
        return scan.moves, True
    # A limit on blocks would stop a scan for mints at the same place.
    if scan and scan.cause != TOO_BUSY and is_limit(scan.cause):
        return [move for move in scan.moves if move.sender == ZERO_ADDRESS], False

    def has_launch(mints: LogScan) -> bool:
        return any(move.amount >= (token.supply or 0) for move in moves_in(mints.logs[:1]))

    query, blocks = (
        transfers(context.address, [ZERO_ADDRESS]),
        range((await context.snapshot()).block + 1),
    )
    reader = log_reader(context.sources, context.chain)
    mints = await reader.read(query, blocks, _BUDGET, enough=has_launch)
    return moves_in(mints.logs), not mints.unread


def pool_logs(context: TokenContext) -> PoolLogs:
    is_datable = context.scans_transfers and not context.chain.pinned_asset(context.address)
    reader = log_reader(context.sources, context.chain)
    return PoolLogs(reader, partial(_start, context) if is_datable else None)


@once
async def _start(context: TokenContext) -> LogStart:
    """The chain's first block, unless the token's is found."""
    with suppress(UnreadableError):
        (moves, all_read), token = await earliest_moves(context), await read_metadata(context)
        scan = await scan_unless_busy(context)
        if moves and (all_read or minted(moves[:1]) >= (token.supply or 1)):
            is_quiet = scan is not None and not scan.unread and len(scan.moves) < _QUIET_MOVES
            return LogStart(moves[0].block, is_quiet)
    return LogStart()
