"""Orders the trials in rounds, so that each round leaves out what an earlier one has settled."""

import asyncio
from collections.abc import Iterator

from tick.chains.evm.powers.candidate import Candidate
from tick.chains.evm.powers.effects.engine import (
    Trial,
)
from tick.chains.evm.powers.effects.harms import (
    Harm,
)
from tick.chains.evm.powers.plan import Plan
from tick.chains.evm.powers.search.calls import CallSearch
from tick.chains.evm.powers.search.outside import let_time_pass, try_refusal
from tick.chains.evm.powers.search.runner import (
    FEW_TRADED,
    MOST_TRADED,
    Runner,
)
from tick.chains.evm.powers.search.states import StateSearch
from tick.chains.evm.simulation.clock import BlockClock
from tick.chains.evm.snapshot import Snapshot
from tick.domain.power import PowerKind


class Search:
    def __init__(self, snapshot: Snapshot, plan: Plan, clock: BlockClock) -> None:
        self._snapshot, self._plan, self._runner = snapshot, plan, Runner(snapshot, plan, clock)
        self.calls = CallSearch(plan, self._runner)
        self._states = StateSearch(plan, self._runner, self.calls)
        self.refusers: dict[str, Harm] = {}
        """The wallets that were shown to stop sales by refusing a call that the token makes."""

    async def run(self) -> None:
        calls, states = self.calls, self._states
        called = {each.account for each in self._plan.suspicions.candidates if each.account}
        await asyncio.gather(self._first_round(), self._wait(), *map(self._try_refusal, called))
        is_refused = Trial() in states.planted and not states.can_trade()
        if is_refused and await self._runner.find_a_way_to_trade():
            states.planted, calls.tried = {}, {}
            await self._first_round()
        await asyncio.gather(
            states.try_states_together(), states.try_more_rates(), self._go_deeper(FEW_TRADED)
        )
        refuted = calls.refuted
        await self._go_deeper(MOST_TRADED)
        await calls.confirm(every=True)
        if calls.refuted > refuted:
            # A proof that failed as plain wallets had made other tries seem needless.
            await self._go_deeper(FEW_TRADED)
            await calls.confirm(every=True)

    def candidates(self, *, is_stuck: bool) -> Iterator[Candidate]:
        """Yield what states showed, and the functions that trials could not rule out."""
        yield from self._states.candidates(is_stuck=is_stuck)
        plan = self._plan
        known = {key[-1] for key in (*self._states.suspected, *self.calls.proofs)}
        succeeded = {attempt.entry.flow for attempt, change in self.calls.tried.items() if change}
        for flow in plan.settings.conversions - known - succeeded:
            if not plan.entries[flow].site.is_open and plan.entries[flow].callers:
                yield Candidate(PowerKind.SEIZE, plan.entries[flow].site)
        for flow, entry in plan.entries.items():
            is_unbounded = entry.rescales and (
                flow not in succeeded or plan.model.resets_scale(flow)
            )
            if is_unbounded and not entry.site.is_open:
                yield Candidate(PowerKind.SEIZE, entry.site)

    async def _first_round(self) -> None:
        attempts = self.calls.first_attempts()
        if sum(each.trades for each in attempts) <= FEW_TRADED:
            await asyncio.gather(self._states.try_states(), self.calls.make(attempts))
        else:
            await self.calls.make(attempts)
            await self._states.try_states()

    async def _go_deeper(self, most: int) -> None:
        candidates = [*self._plan.suspicions.candidates, *self._states.suspected.values()]
        await self.calls.go_deeper(candidates, self._states.taxing, most)

    async def _wait(self) -> None:
        found = await let_time_pass(self._plan, self._runner)
        self._states.suspected |= {(harm, None): each for harm, each in found.items()}

    async def _try_refusal(self, wallet: str) -> None:
        if harm := await try_refusal(self._snapshot, self._plan, self._runner, wallet):
            self.refusers[wallet] = harm
