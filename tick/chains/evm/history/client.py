"""The ways into one chain's past, and what has been learned there that cannot change."""

from collections.abc import Sequence

from async_lru import alru_cache
from cachetools import TTLCache

from tick.chains.evm.history.moves import Move
from tick.chains.evm.history.search import LEAST_DEPTH, NO_OLD_STATE, Test, oldest_answered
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
_KEPT_MOVES = 100_000
_ONE_CHECK_SECONDS = 10
_ANY_DEPTH = 2**64


class HistoryClient:
    def __init__(self, chain: Chain, sources: Sources) -> None:
        self.chain = chain
        self.logs = log_reader(sources, chain)
        self.records = EvmRecords(chain, sources)
        self.index = Blockscout(chain, sources)
        self.state = EvmNode(chain, sources.transport, old_state=True)
        """For old state, in batches of its own: a gateway may refuse a whole batch for one call."""
        self.latest = EvmNode(chain, sources.transport)
        self.launches: TTLCache[str, Launch] = TTLCache(maxsize=10_000, ttl=_HOUR)
        self.fundings: TTLCache[str, Funding] = TTLCache(maxsize=20_000, ttl=_HOUR)
        self.scans: TTLCache[str, tuple[int, Sequence[Move]]] = TTLCache(
            maxsize=_KEPT_MOVES, ttl=_HOUR / 6, getsizeof=lambda kept: len(kept[1]) + 1
        )
        """By token: a block, and all of the token's moves before it."""
        self.heads: TTLCache[None, int] = TTLCache(maxsize=1, ttl=_ONE_CHECK_SECONDS)
        """The head that a scan has just seen, from which a search of old state can start."""
        self.time = alru_cache(maxsize=1_024, ttl=_ONE_CHECK_SECONDS)(self.records.time)
        """Of a block. The sale, the launch and the history need the same ones."""
        self.block = alru_cache(maxsize=16, ttl=_ONE_CHECK_SECONDS)(self.records.block)
        """Wallets that were funded together need the same one."""
        self.traces = alru_cache(maxsize=16, ttl=_ONE_CHECK_SECONDS)(self.records.traces)
        self._refused_depth: TTLCache[None, int] = TTLCache(maxsize=1, ttl=_HOUR / 6)
        self._kept_depth: TTLCache[None, int] = TTLCache(maxsize=1, ttl=_HOUR / 6)

    def unless_refused(self, test: Test, head: int) -> Test:
        """A test of old state that makes no request for a depth that the node has refused."""

        async def guarded(block: int) -> bool:
            depth = head - block
            if depth >= self._refused_depth.get(None, depth + 1):
                raise UnreadableError.of(NO_OLD_STATE)
            try:
                return await test(block)
            except UnreadableError as error:
                # A backend that lags refuses the newest blocks.
                if error.lasting and depth >= LEAST_DEPTH:
                    self._refused_depth[None] = min(depth, self._refused_depth.get(None, depth))
                raise

        return guarded

    async def oldest_state(self, head: int) -> int:
        """About the oldest block whose state the node keeps. Zero on an archive node."""
        if (depth := self._kept_depth.get(None)) is None:

            async def has_balance(block: int) -> bool:
                return bool(await self.state.balance(ZERO_ADDRESS, block))

            oldest = await oldest_answered(self.unless_refused(has_balance, head), head)
            depth = head - oldest if oldest else _ANY_DEPTH
            if not oldest or None in self._refused_depth:
                self._kept_depth[None] = depth
        return max(0, head - depth)


def history_client(sources: Sources, chain: Chain) -> HistoryClient:
    return sources.client(PerChain(HistoryClient, chain.name))
