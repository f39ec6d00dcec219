"""Logs from Blockscout, which takes no lists in a query and gives a thousand logs a page."""

import asyncio
from collections.abc import AsyncIterator

from tick.chains.evm.rpc.blockscout import LOGS_PER_PAGE, Blockscout
from tick.chains.evm.rpc.logs.query import TOO_BUSY, LogQuery, MinedLog
from tick.config.chain import Chain
from tick.domain.unread import UnreadableError
from tick.sources.base import Sources
from tick.sources.errors import UpstreamError

_MOST_PAGES = 5
_MOST_ADDRESSES = 3
_LAG_ATTEMPTS, _LAG_SECONDS = 3, 0.5


class BlockscoutLogs:
    def __init__(self, chain: Chain, sources: Sources) -> None:
        self.client = Blockscout(chain, sources)
        self._indexed = -1
        self._asking_head: asyncio.Task[int | UnreadableError] | None = None

    def can_serve(self, query: LogQuery, requests: int) -> bool:
        """Return whether, given a key, the query fits in this many requests."""
        has_filter = query.address or any(query.topic_choices)
        if not has_filter or query.topic_combinations > requests:
            return False
        return len(_parts(query)) <= requests

    async def pages(
        self, query: LogQuery, blocks: range, requests: int
    ) -> AsyncIterator[tuple[range, list[MinedLog], int]]:
        """Yield blocks that are now fully read, oldest first, the logs just found, and the
        requests they took. Raise if it stops short of the end, unless the index is only behind."""
        blocks = range(blocks.start, min(blocks.stop, await self._reaching(blocks) + 1))
        emitters = set(query.addresses)
        due = [(part, blocks.start) for part in _parts(query)]
        for _ in range(_MOST_PAGES):
            if len(due) > requests:
                break
            requests -= len(due)
            pages = await asyncio.gather(*(self._page(p, range(s, blocks.stop)) for p, s in due))
            found = [log for page in pages for log in page if log.block in blocks]
            # A full page may end inside a block, so the next starts with that block again.
            full = [
                (part, start, max(log.block for log in page))
                for (part, start), page in zip(due, pages, strict=True)
                if len(page) >= LOGS_PER_PAGE
            ]
            stop = min([blocks.stop, *(last for _, _, last in full)])
            wanted = [log for log in found if not emitters or log.address in emitters]
            yield range(blocks.start, stop), wanted, len(due)
            if not full:
                return
            if any(last <= start and len(part.addresses) < 2 for part, start, last in full):
                break
            due = [
                (one, last) for part, _, last in full for one in part.split(1, single_topics=True)
            ]
        raise UnreadableError.of(TOO_BUSY)

    async def _page(self, part: LogQuery, blocks: range) -> list[MinedLog]:
        unnamed = LogQuery(None, part.topics)
        return await self.client.logs(unnamed if len(part.addresses) > 1 else part, blocks)

    async def _reaching(self, blocks: range) -> int:
        """Return the index's head, since it answers for blocks beyond it with no logs."""
        if self._indexed >= blocks[-1]:
            return self._indexed
        for attempt in range(_LAG_ATTEMPTS):
            await asyncio.sleep(attempt * _LAG_SECONDS)
            if not self._asking_head or self._asking_head.done():
                self._asking_head = asyncio.create_task(self._head())
            if isinstance(head := await asyncio.shield(self._asking_head), UnreadableError):
                raise head
            self._indexed = head
            if head >= blocks.start:
                return head
        raise UpstreamError("Blockscout has not indexed the newest blocks yet")

    async def _head(self) -> int | UnreadableError:
        try:
            return await self.client.head()
        except UnreadableError as error:
            return error


def _parts(query: LogQuery) -> list[LogQuery]:
    """One request each. Many addresses stay together, to be asked for as any and filtered here."""
    together = query.is_selective and len(query.addresses) > _MOST_ADDRESSES
    return query.split(None if together else 1, single_topics=True)
