"""Reads of the logs that factories and pools write."""

import asyncio
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

from tick.chains.evm.abi import Event
from tick.chains.evm.snapshot import Snapshot
from tick.chains.evm.venues.provision import Change, Changes
from tick.domain.unread import Unread, UnreadableError
from tick.sources.evm_logs import LogBudget, LogQuery, LogReader, MinedLog

# A search, then the positions, then their locks must all fit in one check's deadline.
_BUDGET = LogBudget(requests=24, seconds=2, logs=10_000)


@dataclass(frozen=True)
class Events:
    found: Sequence[tuple[MinedLog, tuple[Any, ...]]]
    """Each log with its fields."""
    unread: Unread | None


def topic(value: str | int) -> bytes:
    return (value if isinstance(value, int) else int(value, 16)).to_bytes(32)


async def read_events(
    snapshot: Snapshot, logs: LogReader, emitter: str, event: Event, *indexed: bytes | None
) -> Events:
    """One event a query, since providers serve far fewer blocks for a list of topics."""
    query = LogQuery(emitter, [event.topic, *indexed])
    scan = await logs.read(query, range(snapshot.block + 1), _BUDGET)

    def decoded() -> Events:
        found = [(log, fields) for log in scan.logs if (fields := event.fields(log))]
        return Events(found, scan.cause)

    return await asyncio.to_thread(decoded)


async def logs_beside(logs: LogReader, log: MinedLog, query: LogQuery) -> list[MinedLog]:
    """Those of the same transaction. Nodes keep logs for longer than receipts."""
    scan = await logs.read(query, range(log.block, log.block + 1), _BUDGET)
    if scan.cause:
        raise UnreadableError(scan.cause.cause, scan.cause.remedy)
    return [other for other in scan.logs if other.transaction == log.transaction]


async def creations(
    snapshot: Snapshot, logs: LogReader, factory: str, event: Event, token: str, skip: int = 0
) -> Events:
    """Of the pools that have the token on either side. `skip` indexed fields precede the sides."""
    sides = await asyncio.gather(
        *(
            read_events(snapshot, logs, factory, event, *[None] * position, topic(token))
            for position in (skip, skip + 1)
        )
    )
    found = sorted((each for side in sides for each in side.found), key=lambda each: each[0].block)
    return Events(found, sides[0].unread or sides[1].unread)


def quotes_among(created: Events, quotes: Collection[str]) -> set[str]:
    return {asset for _, fields in created.found for asset in fields[:2] if asset in quotes}


def changes_of(mints: Events, burns: Events, *, token_first: bool) -> Changes:
    """From events whose last two fields are the amounts of the pool's assets."""
    side = 1 if token_first else -1
    changes = [
        Change(log.block, *(sign * amount for amount in fields[-2:][::side]))
        for sign, events in ((1, mints), (-1, burns))
        for log, fields in events.found
    ]
    return Changes(changes, mints.unread or burns.unread)
