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
from tick.chains.evm.token_context import Look
from tick.chains.evm.venues.pool_logs import LogStart, PoolLogs
from tick.chains.shared_reads import once
from tick.domain.unread import UnreadableError

_BUDGET = LogBudget(requests=24, seconds=1.5, logs=2_000)
_QUIET_MOVES = 1_000


@once
async def earliest_moves(look: Look) -> tuple[Sequence[Move], bool]:
    """All of the token's transfers, or failing that its mints, and whether none is missing."""
    scan, token = await asyncio.gather(scan_unless_busy(look), read_metadata(look))
    if scan and not scan.unread:
        return scan.moves, True
    # A limit on blocks would stop a scan for mints at the same place.
    if scan and scan.cause != TOO_BUSY and is_limit(scan.cause):
        return [move for move in scan.moves if move.sender == ZERO_ADDRESS], False

    def has_launch(mints: LogScan) -> bool:
        return any(move.amount >= (token.supply or 0) for move in moves_in(mints.logs[:1]))

    query, blocks = (
        transfers(look.address, [ZERO_ADDRESS]),
        range((await look.snapshot()).block + 1),
    )
    reader = log_reader(look.sources, look.chain)
    mints = await reader.read(query, blocks, _BUDGET, enough=has_launch)
    return moves_in(mints.logs), not mints.unread


def pool_logs(look: Look) -> PoolLogs:
    is_datable = look.scans_transfers and not look.chain.pinned_asset(look.address)
    reader = log_reader(look.sources, look.chain)
    return PoolLogs(reader, partial(_start, look) if is_datable else None)


@once
async def _start(look: Look) -> LogStart:
    """The chain's first block, unless the token's is found."""
    with suppress(UnreadableError):
        (moves, all_read), token = await earliest_moves(look), await read_metadata(look)
        scan = await scan_unless_busy(look)
        if moves and (all_read or minted(moves[:1]) >= (token.supply or 1)):
            is_quiet = scan is not None and not scan.unread and len(scan.moves) < _QUIET_MOVES
            return LogStart(moves[0].block, is_quiet)
    return LogStart()
