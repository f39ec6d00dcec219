"""The blocks that a scan has read so far, and the logs found in them."""

import asyncio
from bisect import bisect_right
from collections.abc import Iterable
from operator import ge, lt
from typing import Any

from tick.chains.evm.rpc.logs.query import LogScan, MinedLog, mined_in
from tick.domain.unread import Unread
from tick.sources.jsonrpc import NODE
from tick.sources.transport import malformed_reply

# A thread costs more than decoding so few, and would part scans that could share a batch.
_FEW_LOGS = 200
_PIECES = (4, 16, 64)


class Coverage:
    def __init__(self, blocks: range, *, oldest_first: bool) -> None:
        self.blocks, self.oldest_first = blocks, oldest_first
        self.counts: dict[range, int] = {}
        """How many logs each range that was answered has."""
        self._found: list[tuple[range, asyncio.Future[list[MinedLog] | None]]] = []
        self._cuts: set[int] = set()
        """Blocks at which a range must start, since a wider one had too many logs."""
        self._too_busy: list[range] = []

    @property
    def is_complete(self) -> bool:
        return not _without(self.blocks, self.counts)

    def pending(self, asked: Iterable[range]) -> list[range]:
        """Return the ranges that are neither read nor `asked` for, in the order of reading."""
        pending = []
        for gap in _without(self.blocks, [*self.counts, *self._too_busy, *asked]):
            edges = sorted({gap.start, gap.stop, *(cut for cut in self._cuts if cut in gap)})
            pending += list(map(range, edges, edges[1:]))
        return pending if self.oldest_first else pending[::-1]

    def cut(self, blocks: range, suggested_last: int | None) -> None:
        """Divide a range with too many logs. The smallest piece is at the end that is read first,
        so that it yields logs in few round trips."""
        if len(blocks) == 1:
            self._too_busy.append(blocks)
        elif self.oldest_first and suggested_last is not None and suggested_last in blocks[:-1]:
            self._cuts |= {blocks.start, suggested_last + 1, blocks.stop}
        else:
            sizes = (max(1, len(blocks) // share) for share in _PIECES)
            cuts = (blocks.start + n if self.oldest_first else blocks.stop - n for n in sizes)
            self._cuts |= {blocks.start, *cuts, blocks.stop}

    def logs_before(self, blocks: range) -> int:
        """Count the logs in hand against reading these blocks too. Those beyond them count half,
        so that a hole near the end that matters is still filled."""
        is_nearer = lt if self.oldest_first else ge
        nearer = (n for read, n in self.counts.items() if is_nearer(read.start, blocks.start))
        return max(sum(nearer), sum(self.counts.values()) // 2)

    def add_raw(self, answered: range, asked: range, raw: list[Any]) -> None:
        """Take in a node's logs for `asked`, which are all that there are for `answered`.
        Many are decoded off the event loop, and outside the scan's time."""
        decoded: asyncio.Future[list[MinedLog] | None]
        if len(raw) > _FEW_LOGS:
            decoded = asyncio.create_task(asyncio.to_thread(mined_in, asked, raw))
        else:
            decoded = asyncio.Future()
            decoded.set_result(mined_in(asked, raw))
        self._add(answered, len(raw), decoded)

    def add(self, answered: range, logs: list[MinedLog]) -> None:
        decoded: asyncio.Future[list[MinedLog] | None] = asyncio.Future()
        decoded.set_result(logs)
        self._add(answered, len(logs), decoded)

    def _add(self, blocks: range, count: int, logs: asyncio.Future[list[MinedLog] | None]) -> None:
        self._found.append((blocks, logs))
        if blocks:
            self.counts[blocks] = count

    async def scan(self, cause: Unread | None) -> LogScan:
        decoded = [(blocks, await logs) for blocks, logs in list(self._found)]
        unread = _without(self.blocks, (blocks for blocks, logs in decoded if logs is not None))
        if any(logs is None for _, logs in decoded):
            cause = malformed_reply(NODE).unread
        # Answers overlap where a slow call was made again.
        found = {
            (log.block, log.index, log.transaction): log
            for _, logs in decoded
            for log in logs or ()
        }
        edges = [edge for gap in unread for edge in (gap.start, gap.stop)]
        read: list[MinedLog] = []
        partial: list[MinedLog] = []
        for key in sorted(found):
            (partial if bisect_right(edges, key[0]) % 2 else read).append(found[key])
        return LogScan(read, tuple(unread), cause if unread else None, partial)


def _without(blocks: range, taken: Iterable[range]) -> list[range]:
    """Return what is left of `blocks`, oldest first. The `taken` ranges may overlap."""
    left, start = [], blocks.start
    for each in sorted(filter(None, taken), key=lambda each: each.start):
        left.append(range(start, min(each.start, blocks.stop)))
        start = max(start, each.stop)
    return [each for each in (*left, range(start, blocks.stop)) if each]
