"""Reads the logs of factories and pools: pool creation, deposits and withdrawals."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from cachetools import TTLCache

from tick.chains.evm.rpc.abi import Event
from tick.chains.evm.rpc.logs.query import (
    UNSETTLED_BLOCKS,
    LogBudget,
    LogQuery,
    LogScan,
    MinedLog,
    is_limit,
)
from tick.chains.evm.rpc.logs.reader import LogReader
from tick.chains.evm.snapshot import Snapshot
from tick.domain.unread import Unread, UnreadableError

# Finding the pools, then their positions, then their locks must all fit in one check's deadline.
_BUDGET = LogBudget(requests=24, seconds=2, logs=10_000)
_CALLS_IF_TOO_LONG = 24
"""If the node's range limit makes a scan impossible to finish, read only the newest blocks."""
# A v2 pool logs twice for each swap.
WHOLE_POOL_BUDGET = LogBudget(requests=32, seconds=2, logs=30_000)
# A pool can be created before its token, so a search for pools starts this many ranges earlier.
_LEAD_CALLS = 3
_KEPT_TOKENS, _KEPT_EACH, _KEPT_SECONDS = 256, 100, 3_600


class LogStart(NamedTuple):
    """The block from which to read a token's pool logs."""

    block: int = 0
    is_quiet: bool = False
    """Whether the token has so few transfers that all of a pool's logs cost no more than one
    event's."""


@dataclass(frozen=True)
class PoolLogs:
    """A log reader that starts at the token's creation block, if that can be found."""

    reader: LogReader
    find_start: Callable[[], Awaitable[LogStart]] | None = None

    async def start(self) -> LogStart:
        return await self.find_start() if self.find_start else LogStart()

    def from_genesis(self) -> "PoolLogs":
        return PoolLogs(self.reader)

    def waiting_at_most(self, seconds: float) -> "PoolLogs":
        """Return a reader that starts at genesis if the creation block is not found in time."""

        async def start() -> LogStart:
            with suppress(TimeoutError):
                return await asyncio.wait_for(self.start(), seconds)
            return LogStart()

        return PoolLogs(self.reader, start)


@dataclass(frozen=True)
class DecodedLogs:
    found: Sequence[tuple[MinedLog, tuple[Any, ...]]]
    """Each log with its decoded fields."""
    unread: Unread | None

    def before(self, block: int) -> "DecodedLogs":
        return DecodedLogs([each for each in self.found if each[0].block < block], self.unread)


@dataclass(frozen=True)
class LpChange:
    """A deposit into a pool in raw units, or a withdrawal if they are negative."""

    block: int
    tokens: int
    quote: int


@dataclass(frozen=True)
class LpChanges:
    changes: Sequence[LpChange] = ()
    unread: Unread | None = None


def topic(value: str | int) -> bytes:
    return (value if isinstance(value, int) else int(value, 16)).to_bytes(32)


def whole_pool(emitters: tuple[str, ...], pool_id: bytes | None = None) -> LogQuery:
    """Return a query for every log of these pools, or of the pool with this id in a vault."""
    return LogQuery(emitters, (None, pool_id) if pool_id else ())


async def read_pool_events(
    snapshot: Snapshot, logs: PoolLogs, emitter: str, event: Event, pool_id: bytes | None = None
) -> DecodedLogs:
    """Read one event of a pool. For a quiet token, reuse the scan that reads its history."""
    start = await logs.start()
    if not start.is_quiet:
        return await read_events(snapshot, logs, emitter, event, *filter(None, [pool_id]))
    query, blocks = whole_pool((emitter,), pool_id), range(start.block, snapshot.block + 1)
    return await _decoded(event, await snapshot.scan(logs.reader, query, blocks, WHOLE_POOL_BUDGET))


async def read_events(
    snapshot: Snapshot,
    logs: PoolLogs,
    emitter: str,
    event: Event,
    *indexed: bytes | None,
    start: int | None = None,
) -> DecodedLogs:
    """Read one event per query, since providers allow far fewer blocks for a list of topics."""
    query = LogQuery(emitter, (event.topic, *indexed))
    blocks = range((await logs.start()).block if start is None else start, snapshot.block + 1)
    span = logs.reader.span(query)
    is_too_long = span is not None and len(blocks) > span * _BUDGET.calls
    budget = replace(_BUDGET, calls=_CALLS_IF_TOO_LONG) if is_too_long else _BUDGET
    return await _decoded(event, await snapshot.scan(logs.reader, query, blocks, budget))


async def _decoded(event: Event, scan: LogScan) -> DecodedLogs:
    def decode() -> DecodedLogs:
        found = [(log, fields) for log in scan.logs if (fields := event.fields(log))]
        return DecodedLogs(found, scan.cause)

    return await asyncio.to_thread(decode)


async def logs_in_transaction(
    snapshot: Snapshot, logs: PoolLogs, log: MinedLog, emitter: str, *topics: bytes
) -> list[MinedLog]:
    """Return an emitter's logs in the same transaction as `log`. This avoids receipts, which nodes
    prune sooner than logs."""
    query = LogQuery(emitter, topics)
    scan = await snapshot.scan(logs.reader, query, range(log.block, log.block + 1), _BUDGET)
    if scan.cause:
        raise UnreadableError.of(scan.cause)
    return [other for other in scan.logs if other.transaction == log.transaction]


@dataclass
class _CachedLogs:
    events: DecodedLogs
    start: int
    stop: int
    """The first block that the logs do not cover."""

    def covers(self, start: int) -> bool:
        """A scan that ran out of budget is not reused for a later start, where a new one may
        finish."""
        return self.start == start or (self.start < start and not self.events.unread)


class FactoryLogs:
    """A factory's pool-created logs. Old logs cannot change, so only new blocks are read again."""

    def __init__(self, factory: str, event: Event, skip: int = 0) -> None:
        """`skip` is the number of indexed fields that come before the pool's two assets."""
        self._factory, self._event, self._skip = factory, event, skip
        self._cache: TTLCache[str, _CachedLogs] = TTLCache(_KEPT_TOKENS, _KEPT_SECONDS)

    async def of(self, snapshot: Snapshot, logs: PoolLogs, token: str) -> DecodedLogs:
        """Return the logs of pools that have the token on either side, oldest first."""
        created = (await logs.start()).block
        span = logs.reader.span(LogQuery(self._factory, (self._event.topic,)))
        first = max(0, created - _LEAD_CALLS * span) if span else 0
        cached = self._cache.get(token)
        # A development node's chain can be reverted to an earlier block.
        if cached is None or cached.stop > snapshot.block or not cached.covers(first):
            cached = self._cache[token] = _CachedLogs(DecodedLogs((), None), first, first)
        old, start = cached.events, cached.stop
        topics = ([*[None] * (self._skip + side), topic(token)] for side in (0, 1))
        reads = (
            read_events(snapshot, logs, self._factory, self._event, *indexed, start=start)
            for indexed in topics
        )
        parts = [old, *await asyncio.gather(*reads)]
        found = sorted((each for part in parts for each in part.found), key=lambda e: e[0].block)
        causes = [part.unread for part in parts if part.unread]
        whole, stop = (
            DecodedLogs(found, next(iter(causes), None)),
            snapshot.block - UNSETTLED_BLOCKS,
        )
        # A gap due to the node's limits is cached too, since a second scan would meet it again.
        if stop > start and len(found) <= _KEPT_EACH and all(map(is_limit, causes)):
            cached.events, cached.stop = whole.before(stop), stop
        return whole.before(snapshot.block + 1)


def changes_of(mints: DecodedLogs, burns: DecodedLogs, *, token_first: bool) -> LpChanges:
    """Convert Mint and Burn events, whose last two fields are the amounts of the pool's assets."""
    side = 1 if token_first else -1
    changes = [
        LpChange(log.block, *(sign * amount for amount in fields[-2:][::side]))
        for sign, events in ((1, mints), (-1, burns))
        for log, fields in events.found
    ]
    return LpChanges(changes, mints.unread or burns.unread)
