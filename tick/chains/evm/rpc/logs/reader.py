"""Logs over any range of blocks, from a chain's nodes and Blockscout, within a budget.

scan = await log_reader(sources, chain).read(LogQuery(token, [topic]), range(head + 1))
"""

from collections.abc import Callable
from contextlib import suppress

from tick.chains.evm.rpc.logs.blockscout_logs import BlockscoutLogs
from tick.chains.evm.rpc.logs.coverage import Coverage
from tick.chains.evm.rpc.logs.node import LogNode
from tick.chains.evm.rpc.logs.query import (
    LogBudget,
    LogQuery,
    LogScan,
)
from tick.chains.evm.rpc.logs.scanner import Scanner
from tick.config.chain import Chain
from tick.sources.base import PerChain, Sources
from tick.sources.errors import UpstreamError

_BUDGET = LogBudget()


class LogReader:
    def __init__(self, chain: Chain, sources: Sources) -> None:
        self._index = BlockscoutLogs(chain, sources)
        self._nodes = [LogNode(chain, sources.transport, url) for url in chain.rpc_url]

    async def read(
        self,
        query: LogQuery,
        blocks: range,
        budget: LogBudget = _BUDGET,
        *,
        oldest_first: bool = False,
        enough: Callable[[LogScan], bool] | None = None,
    ) -> LogScan:
        """Newest blocks first, by default. It never raises for a failed read: look at `unread`.
        `enough` is shown the scan so far, and may end it."""
        self._note_block(blocks.stop - 1)
        coverage = Coverage(blocks, oldest_first=oldest_first)
        return await Scanner(self._nodes, self._index, query, coverage, budget).run(enough)

    def span(self, query: LogQuery) -> int | None:
        """Return the most blocks that one call of this shape may cover, if a limit is known."""
        spans = [node.span(query.shape) for node in self._nodes if not node.serves_no_logs]
        return None if None in spans else max(filter(None, spans), default=None)

    async def oldest_block(self, head: int) -> int:
        """Return the oldest block whose logs can be had: zero unless a node has shown an end."""
        self._note_block(head)
        if self._index.client.available:
            return 0
        histories = [node.history for node in self._nodes if not node.serves_no_logs]
        for history in histories:
            if history.oldest and not history.is_measured:
                with suppress(UpstreamError):
                    await history.measure()
        return min((history.oldest for history in histories), default=0)

    @property
    def drops_history(self) -> bool:
        """Whether a node is known to drop old logs, and so old receipts."""
        return any(node.history.depth is not None for node in self._nodes)

    def _note_block(self, block: int) -> None:
        for node in self._nodes:
            node.history.head = max(node.history.head, block)


def log_reader(sources: Sources, chain: Chain) -> LogReader:
    """One for each chain, so that what it learns of the nodes is shared."""
    return sources.client(PerChain(LogReader, chain.name))
