"""Runs of blocks in which both a token's transfers and its pools' events were all read."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from tick.chains.evm.history.moves import TransferLog
from tick.chains.evm.history.pool_events import (
    PoolEvent,
    PoolLogSource,
    decode_pool_events,
    pool_queries,
)
from tick.chains.evm.history.scan import TransferScan
from tick.chains.evm.rpc.logs import LogReader
from tick.chains.evm.snapshot import Snapshot
from tick.chains.evm.venues.pool_logs import WHOLE_POOL_BUDGET
from tick.domain.unread import Unread


@dataclass(frozen=True)
class _Segment:
    """A block range in which both the token's transfers and its pools' events were all read."""

    blocks: range
    moves: Sequence[TransferLog] = ()
    events: Sequence[PoolEvent] = ()
    cause: Unread | None = None
    """Why the range is shorter than was asked for."""


async def _read_segment(
    snapshot: Snapshot,
    logs: LogReader,
    log_sources: Sequence[PoolLogSource],
    scan: TransferScan,
    blocks: range,
    *,
    oldest_first: bool,
) -> _Segment:
    """Read the part of `blocks` that has no gaps, from its newest or its oldest end."""
    blocks = contiguous_blocks(blocks, scan.unread, oldest_first=oldest_first)
    moves = [move for move in scan.moves if move.block in blocks]
    active = range(moves[0].block, blocks.stop) if moves else range(0)
    # The liquidity check shares a scan that starts at the newest block.
    read_all = (
        partial(logs.read, oldest_first=True) if oldest_first else partial(snapshot.scan, logs)
    )
    pool_scans = await asyncio.gather(
        *(read_all(query, active, WHOLE_POOL_BUDGET) for query in pool_queries(log_sources))
    )
    gaps = [gap for each in pool_scans for gap in each.unread]
    blocks = contiguous_blocks(blocks, gaps, oldest_first=oldest_first)
    read = (log for each in pool_scans for log in each.logs if log.block in blocks)
    return _Segment(
        blocks,
        [move for move in moves if move.block in blocks],
        await asyncio.to_thread(decode_pool_events, log_sources, read),
        next((each.cause for each in pool_scans if each.cause), scan.cause),
    )


def contiguous_blocks(blocks: range, gaps: Sequence[range], *, oldest_first: bool) -> range:
    """Return the part of `blocks` before the first gap, seen from its oldest or newest end."""
    if oldest_first:
        return range(blocks.start, min((gap.start for gap in gaps), default=blocks.stop))
    return range(max((gap.stop for gap in gaps), default=blocks.start), blocks.stop)
