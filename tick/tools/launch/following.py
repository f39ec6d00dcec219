"""Reads the balances of the wallets that matter, and their own events where a scan left a gap."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace
from operator import attrgetter

from tick.chains.base import TokenProbe
from tick.domain.history import History
from tick.domain.unread import Unread
from tick.sources.deadline import Deadline
from tick.tools.launch.rules.activity import Activity
from tick.tools.launch.rules.flow import follow
from tick.tools.launch.rules.record import Record

# The dev, a wallet that it sent tokens to, and one more.
_HOPS = 3
_MOST_BALANCES = 50
_MOST_FOLLOWED = 25


async def follow_wallets(
    probe: TokenProbe, record: Record, wallets: Sequence[str], deadline: Deadline
) -> Record:
    """`wallets`, and then whoever turns out to have got the dev's tokens."""
    asked: set[str] = set()
    for _ in range(_HOPS):
        if not (new := [wallet for wallet in dict.fromkeys(wallets) if wallet not in asked]):
            break
        asked.update(new)
        # A balance cannot show that the dev bought and sold in the gap, so its events are read.
        dev = [record.dev] if record.dev in new and record.gap else []
        balances, record = await asyncio.gather(
            deadline.read(probe.balances(new)), _filled(probe, record, dev, deadline)
        )
        if not isinstance(balances, Unread):
            record = replace(record, balances={**record.balances, **balances})
        if record.gap is None:
            break
        unexplained = [each for each in new if each not in dev and not record.is_explained(each)]
        record = await _filled(probe, record, unexplained[:_MOST_FOLLOWED], deadline)
        wallets = await asyncio.to_thread(dev_circle, record)
    return record


def dev_circle(record: Record) -> list[str]:
    """The dev, and those who should hold the most of its tokens."""
    if record.dev is None:
        return []
    carried = follow(record, [record.dev], allocations=True).carried
    return [record.dev, *(wallet for wallet, _ in carried.most_common(_MOST_BALANCES))]


async def _filled(
    probe: TokenProbe, record: Record, wallets: Sequence[str], deadline: Deadline
) -> Record:
    if not wallets:
        return record
    own = await deadline.read(probe.history_of(wallets))
    if isinstance(own, Unread):
        return record
    followed = record.followed.union(() if own.unread_between else wallets)
    activity = await asyncio.to_thread(_merged, record, own)
    return replace(record, activity=activity, followed=followed)


def _merged(record: Record, own: History) -> Activity:
    start, end = record.gap or (0, 0)
    events = record.activity.events
    known = {event for event in events if start <= event.time <= end}
    if new := [each for each in own.events if start <= each.time <= end and each not in known]:
        return Activity(sorted([*events, *new], key=attrgetter("block")), record.supply)
    return record.activity
