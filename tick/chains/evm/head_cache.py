"""The chain's head, kept for as long as one question takes to ask for its several parts."""

from async_lru import alru_cache

from tick.chains.evm.rpc.node import EvmNode
from tick.chains.evm.snapshot import Snapshot
from tick.config.chain import Chain
from tick.sources.deadline import now
from tick.sources.transient_failures import track_request

_SECONDS = 2


class HeadCache:
    """Probes that start within one share its snapshot, and so each other's reads."""

    def __init__(self, chain: Chain, node: EvmNode) -> None:
        self.chain, self.node = chain, node
        self.end = now() + _SECONDS
        self._snapshot = alru_cache(self._read)

    async def snapshot(self) -> Snapshot:
        with track_request():
            return await self._snapshot()

    async def _read(self) -> Snapshot:
        return Snapshot(self.chain, self.node, await self.node.head())
