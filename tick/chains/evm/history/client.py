"""Access to one chain's history: its clients, its caches, and searches of old state."""

import asyncio
from bisect import bisect_left
from collections.abc import Awaitable, Callable, Mapping, Sequence

from async_lru import alru_cache
from cachetools import TTLCache

from tick.chains.evm.history.transfer_logs import TransferLog
from tick.chains.evm.rpc.blockscout import Blockscout
from tick.chains.evm.rpc.calls import ZERO_ADDRESS
from tick.chains.evm.rpc.logs.reader import log_reader
from tick.chains.evm.rpc.node import EvmNode
from tick.chains.evm.rpc.records import EvmRecords
from tick.config.chain import Chain
from tick.domain.history import Funding, Launch
from tick.domain.unread import Unread, UnreadableError
from tick.sources.base import PerChain, Sources
from tick.sources.jsonrpc import NODE

_HOUR = 3_600
_CACHED_TRANSFERS = 100_000
_ONE_CHECK_SECONDS = 10
_ANY_DEPTH = 2**64

BlockPredicate = Callable[[int], Awaitable[bool]]

NO_OLD_STATE = Unread(f"{NODE} does not keep old state", "The operator can name an archive node.")
_ROUNDS = 12
_AGE_STEP = 4
_LEAST_DEPTH = 8
"""Every node keeps the state of at least this many recent blocks."""
_FINE_STEP, _FINE_PROBES = 1.37, 24

_EVEN_SAMPLES = 24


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


async def result_at(test: BlockPredicate, block: int) -> bool | None:
    """Return the result of `test` at `block`, or None if the node does not answer."""
    try:
        return await test(block)
    except UnreadableError:
        return None


async def first_block(test: BlockPredicate, head: int, probes: int) -> int | None:
    """Find the first block at which `test` holds, given that it holds from there up to `head`.

    Each round trip tests `probes` blocks. Returns None if the node lacks the state needed.
    """
    low, high, is_low_known = -1, head, True
    # Most of what Tick looks for is recent, so the first probes are densest near the head.
    blocks = {max(0, head - _AGE_STEP**power) for power in range(head.bit_length() // 2 + 2)}
    for round_ in range(_ROUNDS):
        asked = sorted(block for block in blocks if low < block < high)
        replies = await asyncio.gather(*(result_at(test, block) for block in asked))
        answers = dict(zip(asked, replies, strict=True))
        high = min((block for block in asked if answers[block]), default=high)
        before = [block for block in asked if block < high]
        if denied := [block for block in before if answers[block] is False]:
            low, is_low_known = denied[-1], True
        elif before and (low < 0 or not is_low_known):
            low, is_low_known = before[-1], False
        elif before and len(before) == len(asked):
            return None
        if high - low == 1 or (round_ and not is_low_known):
            return high if is_low_known else None
        blocks = {low + (high - low) * step // (probes + 1) for step in range(1, probes + 1)}
    return None


async def _oldest_answered(test: BlockPredicate, head: int) -> int:
    """Return roughly the oldest block at which `test` gets an answer, or zero if all do.

    One batch finds the usual pruning windows, and a second finds a deeper one.
    """
    oldest = head
    for powers in (range(_FINE_PROBES), range(_FINE_PROBES, 2 * _FINE_PROBES)):
        depths = (int(_LEAST_DEPTH * _FINE_STEP**power) for power in powers)
        # Block one is the test, because even pruned nodes keep the state of block zero.
        blocks = sorted({1, *(head - depth for depth in depths if depth < head)})
        answers = await asyncio.gather(*(result_at(test, block) for block in blocks))
        kept = [block for block, told in zip(blocks, answers, strict=True) if told is not None]
        if 1 in kept:
            return 0
        oldest = min(kept, default=oldest)
        if len(kept) < max(1, len(blocks) - 1):
            break
    return oldest


async def block_times(records: EvmRecords, blocks: Mapping[int, int | None]) -> dict[int, int]:
    """Return the timestamp of each of `blocks`, which maps blocks to timestamps already known.

    Missing ones are interpolated between a sample that is read. The sample is densest at the start,
    where the seconds after a launch matter.
    """
    times = {block: time for block, time in blocks.items() if time}
    missing = sorted(blocks.keys() - times.keys())
    count = len(missing)
    places = {count - 1, *range(0, count, count // (2 * _EVEN_SAMPLES) * 2 + 1)}
    places |= {int(1.5**power) for power in range(_EVEN_SAMPLES)}
    sample = [missing[place] for place in places if 0 <= place < count]
    times |= zip(sample, await asyncio.gather(*map(records.time, sample)), strict=True)
    known = sorted(times)
    for block in missing:
        if block not in times:
            place = bisect_left(known, block)
            before, after = known[place - 1], known[place]
            passed = (times[after] - times[before]) * (block - before) // (after - before)
            times[block] = times[before] + passed
    return times
