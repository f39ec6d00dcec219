"""Decides which wallets to trace, within a budget, and runs the rules on what was read."""

import asyncio
import heapq
from collections.abc import Awaitable
from dataclasses import dataclass, replace

from tick.chains.base import ChainReader, TokenProbe
from tick.domain.history import History, Launch
from tick.domain.holders import Holders
from tick.domain.unread import STILL_READING, Unread
from tick.sources.deadline import Deadline
from tick.tools.launch.following import dev_circle, follow_wallets
from tick.tools.launch.rules.activity import Activity
from tick.tools.launch.rules.fresh_wallets import second_hops
from tick.tools.launch.rules.insiders import Insiders, find_insiders
from tick.tools.launch.rules.opening import find_opening
from tick.tools.launch.rules.record import PARTLY_READ, Record
from tick.tools.shared.funding_graph import FunderTrace
from tick.tools.shared.rules.definitions import part_of
from tick.tools.shared.rules.levels import Levels
from tick.tools.token.rules.scope import Scope

# Wallets whose funders are traced. Each costs a request or two for each hop.
_EARLY_BUYERS = 25
_HOLDERS = 20
_TRADERS = 25
# Time kept back from the reads, for the rules to run in.
_SECONDS_PER_EVENT = 3e-6


@dataclass(frozen=True)
class Inquiry:
    reader: ChainReader
    probe: TokenProbe
    scope: Scope
    levels: Levels
    deadline: Deadline

    async def insiders(
        self,
        supply: int,
        launch: Launch | Unread,
        history: History,
        holders: Awaitable[Holders | Unread],
    ) -> Insiders:
        """`holders` is awaited twice, so it is a task. The tracing does not wait for it."""
        deadline = Deadline(self.deadline.at - len(history.events) * _SECONDS_PER_EVENT)
        record, early = await asyncio.to_thread(_begin, supply, launch, history)
        funders = FunderTrace(self.reader, deadline)
        limit = part_of(supply, self.levels.bundle_share)
        harmless = sum(map(record.stake, early)) <= limit and record.gap is None
        if Scope.BUNDLE not in self.scope or (Scope.VERDICT_ONLY in self.scope and harmless):
            early = []
        followed = await asyncio.to_thread(dev_circle, record)
        followed += early[: 2 * _EARLY_BUYERS] if record.gap else []
        # Under a rate limit the order counts: the few balances go before the many funders.
        record, _, _ = await asyncio.gather(
            follow_wallets(self.probe, record, followed, deadline),
            funders.trace(self._first_traced(record, early)),
            self._trace_holders(funders, holders, record),
        )
        further = FunderTrace(self.reader, deadline)
        record = _with_holders(record, await holders)
        record = replace(record, funding=funders.funding, third_hops=further.funding)
        no_launch = launch if isinstance(launch, Unread) else STILL_READING
        trips = self.levels.round_trips if Scope.WASH in self.scope else None

        async def judged() -> Insiders:
            relayed = second_hops(record, early).values()
            await further.hop(each.funder for each in relayed if each.funder not in record.funding)
            return await asyncio.to_thread(find_insiders, record, no_launch, trips)

        found = await judged()
        if (more := early[_EARLY_BUYERS : 2 * _EARLY_BUYERS]) and _is_open(found, limit):
            await funders.trace(more)
            found = await judged()
        return found

    def _first_traced(self, record: Record, early: list[str]) -> list[str]:
        wallets = early[:_EARLY_BUYERS]
        if Scope.WASH in self.scope:
            activity = record.activity
            wallets += heapq.nlargest(_TRADERS, activity.first_trade, key=activity.volume)
        return [record.dev, *wallets] if record.dev and wallets else wallets

    async def _trace_holders(
        self, funders: FunderTrace, reading: Awaitable[Holders | Unread], record: Record
    ) -> None:
        if Scope.HOLDER_LINKS in self.scope and isinstance(holders := await reading, Holders):
            owners = [holder.address for holder in holders.largest if holder.kind.is_owner]
            await funders.trace([*filter(None, [record.dev]), *owners[:_HOLDERS]])


def _begin(supply: int, launch: Launch | Unread, history: History) -> tuple[Record, list[str]]:
    """With the early buyers, largest first."""
    known = launch if isinstance(launch, Launch) else None
    activity = Activity(history.events, supply)
    gap, why = history.unread_between, history.unread or PARTLY_READ
    record = Record(history.source, supply, known, activity, gap, why)
    return record, sorted(find_opening(record).bought, key=lambda buyer: -activity.bought[buyer])


def _with_holders(record: Record, holders: Holders | Unread) -> Record:
    if isinstance(holders, Unread):
        return record
    balances = {holder.address: holder.balance for holder in holders.largest}
    kinds = {holder.address: holder.kind for holder in holders.largest}
    return replace(record, balances=balances | dict(record.balances), kinds=kinds)


def _is_open(found: Insiders, limit: int) -> bool:
    """Whether tracing more buyers could change the bundle check."""
    bundles = found.bundles
    return bundles.at_most is not None and bundles.at_most > max(limit, bundles.position.total)
