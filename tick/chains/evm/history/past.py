"""The ways into one chain's past, and what has been learned there that cannot change."""

from collections.abc import Sequence

from async_lru import alru_cache
from cachetools import TTLCache

from tick.chains.evm.history.moves import Move
from tick.config.chain import Chain
from tick.domain.history import Funding, Launch
from tick.domain.unread import UnreadableError
from tick.sources.blockscout import Blockscout
from tick.sources.evm_calls import ZERO_ADDRESS
from tick.sources.evm_logs import log_reader
from tick.sources.evm_node import EvmNode
from tick.sources.evm_records import EvmRecords
from tick.sources.hub import Sources
from tick.sources.on_chain import OnChain

_HOUR = 3_600
_KEPT_MOVES = 100_000
_ONE_CHECK_SECONDS = 10


class Past:
    def __init__(self, chain: Chain, sources: Sources) -> None:
        self.chain = chain
        self.logs = log_reader(sources, chain)
        self.records = EvmRecords(chain, sources)
        self.index = Blockscout(chain, sources)
        self.state = EvmNode(chain, sources.transport, old_state=True)
        """For old state, in batches of its own: a gateway may refuse a whole batch for one call."""
        self.launches: TTLCache[str, Launch] = TTLCache(maxsize=10_000, ttl=_HOUR)
        self.fundings: TTLCache[str, Funding] = TTLCache(maxsize=20_000, ttl=_HOUR)
        self.scans: TTLCache[str, tuple[int, Sequence[Move]]] = TTLCache(
            maxsize=_KEPT_MOVES, ttl=_HOUR / 6, getsizeof=lambda kept: len(kept[1]) + 1
        )
        """By token: a block, and all of the token's moves before it."""
        self.heads: TTLCache[None, int] = TTLCache(maxsize=1, ttl=_ONE_CHECK_SECONDS)
        """The head that a scan has just seen, from which a search of old state can start."""
        self.block = alru_cache(maxsize=16, ttl=_ONE_CHECK_SECONDS)(self.records.block)
        """Wallets that were funded together need the same one."""
        self.traces = alru_cache(maxsize=16, ttl=_ONE_CHECK_SECONDS)(self.records.traces)
        self.is_archive = alru_cache(ttl=_HOUR / 6)(self._is_archive)
        self._oldest_state = EvmNode(chain, sources.transport, old_state=True)

    async def _is_archive(self) -> bool:
        """Asked in no batch, as it is often refused. Pruned nodes too keep block zero."""
        try:
            await self._oldest_state.balance(ZERO_ADDRESS, 1)
        except UnreadableError:
            return False
        return True


def past_of(sources: Sources, chain: Chain) -> Past:
    return sources.client(OnChain(Past, chain.name))
