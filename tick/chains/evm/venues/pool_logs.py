"""Reads of the logs that factories and pools write."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from cachetools import TTLCache

from tick.chains.evm.abi import Event
from tick.chains.evm.snapshot import Snapshot
from tick.chains.evm.venues.provision import Change, Changes
from tick.domain.unread import Unread, UnreadableError
from tick.sources.evm_logs import (
    UNSETTLED_BLOCKS,
    LogBudget,
    LogQuery,
    LogReader,
    MinedLog,
    is_limit,
)

# A search, then the positions, then their locks must all fit in one check's deadline.
_BUDGET = LogBudget(requests=24, seconds=2, logs=10_000)
_KEPT_TOKENS, _KEPT_EACH, _KEPT_SECONDS = 256, 100, 3_600


@dataclass(frozen=True)
class Events:
    found: Sequence[tuple[MinedLog, tuple[Any, ...]]]
    """Each log with its fields."""
    unread: Unread | None

    def before(self, block: int) -> "Events":
        return Events([each for each in self.found if each[0].block < block], self.unread)


def topic(value: str | int) -> bytes:
    return (value if isinstance(value, int) else int(value, 16)).to_bytes(32)


async def read_events(
    snapshot: Snapshot,
    logs: LogReader,
    emitter: str,
    event: Event,
    *indexed: bytes | None,
    start: int = 0,
) -> Events:
    """One event a query, since providers serve far fewer blocks for a list of topics."""
    query = LogQuery(emitter, (event.topic, *indexed))
    scan = await snapshot.scan(logs, query, range(start, snapshot.block + 1), _BUDGET)

    def decoded() -> Events:
        found = [(log, fields) for log in scan.logs if (fields := event.fields(log))]
        return Events(found, scan.cause)

    return await asyncio.to_thread(decoded)


async def logs_beside(
    snapshot: Snapshot, logs: LogReader, log: MinedLog, emitter: str, *topics: bytes
) -> list[MinedLog]:
    """Those of the same transaction. Nodes keep logs for longer than receipts."""
    query = LogQuery(emitter, topics)
    scan = await snapshot.scan(logs, query, range(log.block, log.block + 1), _BUDGET)
    if scan.cause:
        raise UnreadableError(scan.cause.cause, scan.cause.remedy)
    return [other for other in scan.logs if other.transaction == log.transaction]


@dataclass
class _Settled:
    events: Events
    stop: int = 0
    """The first block that they do not cover."""


class Creations:
    """A factory's logs of new pools. They cannot change, so only new blocks are read again."""

    def __init__(self, factory: str, event: Event, skip: int = 0) -> None:
        """`skip` indexed fields precede the pool's two assets."""
        self._factory, self._event, self._skip = factory, event, skip
        self._settled: TTLCache[str, _Settled] = TTLCache(_KEPT_TOKENS, _KEPT_SECONDS)

    async def of(self, snapshot: Snapshot, logs: LogReader, token: str) -> Events:
        """Those with the token on either side, oldest first."""
        settled = self._settled.setdefault(token, _Settled(Events((), None)))
        if settled.stop > snapshot.block:
            # The chain has been wound back, as a development node's can be.
            settled.events, settled.stop = Events((), None), 0
        old, start = settled.events, settled.stop
        topics = ([*[None] * (self._skip + side), topic(token)] for side in (0, 1))
        reads = (
            read_events(snapshot, logs, self._factory, self._event, *indexed, start=start)
            for indexed in topics
        )
        parts = [old, *await asyncio.gather(*reads)]
        found = sorted((each for part in parts for each in part.found), key=lambda e: e[0].block)
        causes = [part.unread for part in parts if part.unread]
        whole, stop = Events(found, next(iter(causes), None)), snapshot.block - UNSETTLED_BLOCKS
        # What a node does not serve, it would not serve to a second scan either.
        if stop > start and len(found) <= _KEPT_EACH and all(map(is_limit, causes)):
            settled.events, settled.stop = whole.before(stop), stop
        return whole.before(snapshot.block + 1)


def changes_of(mints: Events, burns: Events, *, token_first: bool) -> Changes:
    """From events whose last two fields are the amounts of the pool's assets."""
    side = 1 if token_first else -1
    changes = [
        Change(log.block, *(sign * amount for amount in fields[-2:][::side]))
        for sign, events in ((1, mints), (-1, burns))
        for log, fields in events.found
    ]
    return Changes(changes, mints.unread or burns.unread)
