"""Access to one chain's history: its clients, its caches, and searches of old state."""

from collections.abc import Sequence

from async_lru import alru_cache
from cachetools import TTLCache

from tick.chains.evm.history.moves import TransferLog
from tick.chains.evm.history.search import (
    _LEAST_DEPTH,
    NO_OLD_STATE,
    BlockPredicate,
    _oldest_answered,
)
from tick.chains.evm.rpc.blockscout import Blockscout
from tick.chains.evm.rpc.calls import ZERO_ADDRESS
from tick.chains.evm.rpc.logs import log_reader
from tick.chains.evm.rpc.node import EvmNode
from tick.chains.evm.rpc.records import EvmRecords
from tick.config.chain import Chain
from tick.domain.history import Funding, Launch
from tick.domain.unread import UnreadableError
from tick.sources.base import PerChain, Sources

_HOUR = 3_600
_CACHED_TRANSFERS = 100_000
_ONE_CHECK_SECONDS = 10
_ANY_DEPTH = 2**64


class HistoryClient:
    """One chain's log, archive and Blockscout clients, with caches of facts that cannot change."""

    def __init__(self, chain: Chain, sources: Sources) -> None:
        self.chain = chain
        self.logs = log_reader(sources, chain)
        self.records = EvmRecords(chain, sources)
        self.index = Blockscout(chain, sources)
        self.state = EvmNode(chain, sources.transport, old_state=True)
        """Reads old state in separate batches: a gateway may refuse a whole batch for one call."""
        self.latest = EvmNode(chain, sources.transport)
        self.launches: TTLCache[str, Launch] = TTLCache(maxsize=10_000, ttl=_HOUR)
        self.fundings: TTLCache[str, Funding] = TTLCache(maxsize=20_000, ttl=_HOUR)
        self.scans: TTLCache[str, tuple[int, Sequence[TransferLog]]] = TTLCache(
            maxsize=_CACHED_TRANSFERS, ttl=_HOUR / 6, getsizeof=lambda kept: len(kept[1]) + 1
        )
        """For each token, a block number and all of the token's transfers before it."""
        self.heads: TTLCache[None, int] = TTLCache(maxsize=1, ttl=_ONE_CHECK_SECONDS)
        """The head that a scan has just seen, from which a search of old state can start."""
        self.time = alru_cache(maxsize=1_024, ttl=_ONE_CHECK_SECONDS)(self.records.time)
        """Returns a block's timestamp. The sale, the launch and the history need the same ones."""
        self.block = alru_cache(maxsize=16, ttl=_ONE_CHECK_SECONDS)(self.records.block)
        """Cached because wallets that were funded together need the same block."""
        self.traces = alru_cache(maxsize=16, ttl=_ONE_CHECK_SECONDS)(self.records.traces)
        self._refused_depth: TTLCache[None, int] = TTLCache(maxsize=1, ttl=_HOUR / 6)
        self._kept_depth: TTLCache[None, int] = TTLCache(maxsize=1, ttl=_HOUR / 6)

    def unless_refused(self, test: BlockPredicate, head: int) -> BlockPredicate:
        """Wrap `test` so that it makes no request at a depth that the node has already refused."""

        async def guarded(block: int) -> bool:
            depth = head - block
            if depth >= self._refused_depth.get(None, depth + 1):
                raise UnreadableError.of(NO_OLD_STATE)
            try:
                return await test(block)
            except UnreadableError as error:
                # A backend that lags refuses the newest blocks.
                if error.lasting and depth >= _LEAST_DEPTH:
                    self._refused_depth[None] = min(depth, self._refused_depth.get(None, depth))
                raise

        return guarded

    async def oldest_state(self, head: int) -> int:
        """Return roughly the oldest block whose state the node keeps, or zero on an archive
        node."""
        if (depth := self._kept_depth.get(None)) is None:

            async def has_balance(block: int) -> bool:
                return bool(await self.state.balance(ZERO_ADDRESS, block))

            oldest = await _oldest_answered(self.unless_refused(has_balance, head), head)
            depth = head - oldest if oldest else _ANY_DEPTH
            if not oldest or None in self._refused_depth:
                self._kept_depth[None] = depth
        return max(0, head - depth)


def history_client(sources: Sources, chain: Chain) -> HistoryClient:
    return sources.client(PerChain(HistoryClient, chain.name))
