"""Runs of blocks in which both a token's transfers and its pools' events were all read."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from tick.chains.evm.history.moves import Move
from tick.chains.evm.history.pool_events import Book, PoolEvent, pool_events, queries_for
from tick.chains.evm.history.scan import Scan
from tick.chains.evm.rpc.logs import LogReader
from tick.chains.evm.snapshot import Snapshot
from tick.chains.evm.venues.pool_logs import WHOLE_POOL_BUDGET
from tick.domain.unread import Unread


@dataclass(frozen=True)
class Stretch:
    blocks: range
    moves: Sequence[Move] = ()
    events: Sequence[PoolEvent] = ()
    cause: Unread | None = None
    """Why it is shorter than was asked for."""


async def read_stretch(
    snapshot: Snapshot,
    logs: LogReader,
    books: Sequence[Book],
    scan: Scan,
    blocks: range,
    *,
    oldest_first: bool,
) -> Stretch:
    """The part of `blocks` that is unbroken from its newest, or its oldest, end."""
    blocks = unbroken(blocks, scan.unread, oldest_first=oldest_first)
    moves = [move for move in scan.moves if move.block in blocks]
    active = range(moves[0].block, blocks.stop) if moves else range(0)
    # The liquidity check shares a scan that starts at the newest block.
    read_all = (
        partial(logs.read, oldest_first=True) if oldest_first else partial(snapshot.scan, logs)
    )
    pool_scans = await asyncio.gather(
        *(read_all(query, active, WHOLE_POOL_BUDGET) for query in queries_for(books))
    )
    gaps = [gap for each in pool_scans for gap in each.unread]
    blocks = unbroken(blocks, gaps, oldest_first=oldest_first)
    read = (log for each in pool_scans for log in each.logs if log.block in blocks)
    return Stretch(
        blocks,
        [move for move in moves if move.block in blocks],
        await asyncio.to_thread(pool_events, books, read),
        next((each.cause for each in pool_scans if each.cause), scan.cause),
    )


def unbroken(blocks: range, gaps: Sequence[range], *, oldest_first: bool) -> range:
    if oldest_first:
        return range(blocks.start, min((gap.start for gap in gaps), default=blocks.stop))
    return range(max((gap.stop for gap in gaps), default=blocks.start), blocks.stop)
