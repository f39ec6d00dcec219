"""Runs a token's trials in a way that it allows, and says what each one changed."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from decimal import Decimal
from typing import NamedTuple

from tick.chains.evm.powers.effects.engine import (
    Experiment,
    Trial,
    replay,
    run_alone,
    run_trials,
)
from tick.chains.evm.powers.effects.harness import Observation
from tick.chains.evm.powers.plan import Plan
from tick.chains.evm.simulation.clock import BlockClock
from tick.chains.evm.snapshot import Snapshot
from tick.domain.unread import UnreadableError

_DAY = 86_400
WAITS = (3 * _DAY, 400 * _DAY, 10_000 * _DAY)
# The most trials in one round: with test trades after each, and as plain wallets.
MOST_TRADED, MOST_REPLAYED = 128, 24
FEW_TRADED = 32
"""With more trials than this, a round trip that can make most of them needless is cheaper."""


class Change(NamedTuple):
    before: Observation
    after: Observation

    @property
    def raises_highest_tax(self) -> bool:
        before, after = (max(tax or 0 for tax in each.taxes.values()) for each in self)
        return after >= before + 1

    @property
    def tax_rise(self) -> Decimal:
        pairs = ((tax, self.after.taxes[each]) for each, tax in self.before.taxes.items())
        return sum(
            (new - old for old, new in pairs if old is not None and new is not None), Decimal()
        )


Changes = dict[Trial, Change | None]
"""None for a trial that failed. One that could not be run is left out."""


class Runner:
    def __init__(self, snapshot: Snapshot, plan: Plan, clock: BlockClock) -> None:
        self._snapshot, self._harness, self._clock = snapshot, plan.harness, clock
        self._buys = not (plan.inputs.is_timed and plan.harness.balance_words)
        self.as_wallets = False
        """Whether test trades work only from plain wallets, and not from stand-ins."""

    def can_trade(self, changes: Changes) -> bool:
        """Return whether the test holder's sale worked in the trial that changes nothing."""
        change = changes.get(Trial())
        return bool(change and change.before.taxes[self._harness.main_transfer] is not None)

    async def find_a_way_to_trade(self) -> bool:
        """A planted balance may not be spendable, and a token may bar contracts from selling."""
        ways = [(not self._buys, False), (self._buys, True), (not self._buys, True)]
        tries = (self.observe(self.experiment(True, buys), [Trial()], 0, own) for buys, own in ways)
        for way, changes in zip(ways, await asyncio.gather(*tries), strict=True):
            if self.can_trade(changes):
                self._buys, self.as_wallets = way
                return True
        return False

    def experiment(self, trades: bool, buys: bool | None = None) -> Experiment:
        transfers = self._harness.trades if trades else ()
        buys = (self._buys or not trades) if buys is None else buys
        return replace(self._harness.experiment(transfers, buys=buys), set_clock=self._clock.set)

    async def trade(self, trials: Sequence[Trial], later: int = 0) -> Changes:
        return await self.observe(
            self.experiment(True),
            list(dict.fromkeys(trials))[:MOST_TRADED],
            later,
            self.as_wallets,
        )

    async def observe(
        self, experiment: Experiment, trials: Sequence[Trial], later: int, as_wallets: bool
    ) -> Changes:
        with suppress(UnreadableError):
            if as_wallets:
                chosen = list(dict.fromkeys([Trial(), *trials[:MOST_REPLAYED]]))
                each = (replay(self._snapshot, experiment, trial, later) for trial in chosen)
                readings = dict(zip(chosen, await asyncio.gather(*each), strict=True))
                baseline = readings[Trial()] or ()
            else:
                baseline, readings = await run_trials(self._snapshot, experiment, trials, later)
            seen = {
                each: self._harness.observed(each)
                for each in {baseline, *readings.values()}
                if each
            }
            return {
                t: Change(seen[baseline], seen[each]) if each else None
                for t, each in readings.items()
            }
        return {}

    async def replay(self, experiment: Experiment, trial: Trial, later: int) -> Observation | None:
        with suppress(UnreadableError):
            readings = await run_alone(self._snapshot, experiment, trial, later)
            return self._harness.observed(readings) if readings else None
        return None
