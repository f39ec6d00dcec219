"""Reads of the logs that factories and pools write."""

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

# A search, then the positions, then their locks must all fit in one check's deadline.
_BUDGET = LogBudget(requests=24, seconds=2, logs=10_000)
_CALLS_IF_HOPELESS = 24
"""For the newest blocks of a range that the node serves in too many pieces to finish."""
# A v2 pool logs twice for each swap.
WHOLE_POOL_BUDGET = LogBudget(requests=32, seconds=2, logs=30_000)
# A pool can be opened before its token exists, so a search for pools starts this many calls sooner.
_LEAD_CALLS = 3
_KEPT_TOKENS, _KEPT_EACH, _KEPT_SECONDS = 256, 100, 3_600


class LogStart(NamedTuple):
    block: int = 0
    is_quiet: bool = False
    """The token has few transfers, so that all of a pool's logs take no more calls than a few."""


@dataclass(frozen=True)
class PoolLogs:
    """A chain's logs, from the block in which a token was made if that can be found."""

    reader: LogReader
    find_start: Callable[[], Awaitable[LogStart]] | None = None

    async def start(self) -> LogStart:
        return await self.find_start() if self.find_start else LogStart()

    def from_genesis(self) -> "PoolLogs":
        return PoolLogs(self.reader)

    def waiting_at_most(self, seconds: float) -> "PoolLogs":
        """From genesis, if the start is not found in that time."""

        async def start() -> LogStart:
            with suppress(TimeoutError):
                return await asyncio.wait_for(self.start(), seconds)
            return LogStart()

        return PoolLogs(self.reader, start)


@dataclass(frozen=True)
class DecodedLogs:
    found: Sequence[tuple[MinedLog, tuple[Any, ...]]]
    """Each log with its fields."""
    unread: Unread | None

    def before(self, block: int) -> "DecodedLogs":
        return DecodedLogs([each for each in self.found if each[0].block < block], self.unread)


@dataclass(frozen=True)
class LpChange:
    """Raw units, negative for a withdrawal."""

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
    """Every log of these pools, or of the one with this id in a vault."""
    return LogQuery(emitters, (None, pool_id) if pool_id else ())


async def read_pool_events(
    snapshot: Snapshot, logs: PoolLogs, emitter: str, event: Event, pool_id: bytes | None = None
) -> DecodedLogs:
    """For a quiet token they are picked from the scan that its history makes."""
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
    """One event a query, since providers serve far fewer blocks for a list of topics."""
    query = LogQuery(emitter, (event.topic, *indexed))
    blocks = range((await logs.start()).block if start is None else start, snapshot.block + 1)
    span = logs.reader.span(query)
    is_hopeless = span is not None and len(blocks) > span * _BUDGET.calls
    budget = replace(_BUDGET, calls=_CALLS_IF_HOPELESS) if is_hopeless else _BUDGET
    return await _decoded(event, await snapshot.scan(logs.reader, query, blocks, budget))


async def _decoded(event: Event, scan: LogScan) -> DecodedLogs:
    def decode() -> DecodedLogs:
        found = [(log, fields) for log in scan.logs if (fields := event.fields(log))]
        return DecodedLogs(found, scan.cause)

    return await asyncio.to_thread(decode)


async def logs_in_transaction(
    snapshot: Snapshot, logs: PoolLogs, log: MinedLog, emitter: str, *topics: bytes
) -> list[MinedLog]:
    """Those of the same transaction. Nodes keep logs for longer than receipts."""
    query = LogQuery(emitter, topics)
    scan = await snapshot.scan(logs.reader, query, range(log.block, log.block + 1), _BUDGET)
    if scan.cause:
        raise UnreadableError.of(scan.cause)
    return [other for other in scan.logs if other.transaction == log.transaction]


@dataclass
class _Settled:
    events: DecodedLogs
    start: int
    stop: int
    """The first block that they do not cover."""

    def serves(self, start: int) -> bool:
        """A scan that ran out on a long range may finish on a shorter one."""
        return self.start == start or (self.start < start and not self.events.unread)


class FactoryLogs:
    """A factory's logs of new pools. They cannot change, so only new blocks are read again."""

    def __init__(self, factory: str, event: Event, skip: int = 0) -> None:
        """`skip` indexed fields precede the pool's two assets."""
        self._factory, self._event, self._skip = factory, event, skip
        self._settled: TTLCache[str, _Settled] = TTLCache(_KEPT_TOKENS, _KEPT_SECONDS)

    async def of(self, snapshot: Snapshot, logs: PoolLogs, token: str) -> DecodedLogs:
        """Those with the token on either side, oldest first."""
        made = (await logs.start()).block
        span = logs.reader.span(LogQuery(self._factory, (self._event.topic,)))
        first = max(0, made - _LEAD_CALLS * span) if span else 0
        settled = self._settled.get(token)
        # A development node's chain can be wound back.
        if settled is None or settled.stop > snapshot.block or not settled.serves(first):
            settled = self._settled[token] = _Settled(DecodedLogs((), None), first, first)
        old, start = settled.events, settled.stop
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
        # What a node does not serve, it would not serve to a second scan either.
        if stop > start and len(found) <= _KEPT_EACH and all(map(is_limit, causes)):
            settled.events, settled.stop = whole.before(stop), stop
        return whole.before(snapshot.block + 1)


def changes_of(mints: DecodedLogs, burns: DecodedLogs, *, token_first: bool) -> LpChanges:
    """From events whose last two fields are the amounts of the pool's assets."""
    side = 1 if token_first else -1
    changes = [
        LpChange(log.block, *(sign * amount for amount in fields[-2:][::side]))
        for sign, events in ((1, mints), (-1, burns))
        for log, fields in events.found
    ]
    return LpChanges(changes, mints.unread or burns.unread)
