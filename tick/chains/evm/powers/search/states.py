"""Tries the states that setters can leave, by writing them to storage, to rule each setter out."""

import asyncio
from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations, product

from tick.chains.evm.powers.bytecode.cpu_budget import compute
from tick.chains.evm.powers.bytecode.flow import FlowGraph
from tick.chains.evm.powers.candidate import Candidate
from tick.chains.evm.powers.effects.engine import (
    Trial,
    in_turn,
)
from tick.chains.evm.powers.effects.harms import (
    BLOCKS,
    DRAINS_POOL,
    HINDERS,
    JAMS,
    TAXES,
    Harm,
    burns_pool,
    harms,
    trade_harms,
)
from tick.chains.evm.powers.finders.settings import Setter
from tick.chains.evm.powers.plan import Plan
from tick.chains.evm.powers.search.calls import CallSearch
from tick.chains.evm.powers.search.runner import (
    MOST_TRADED,
    WAITS,
    Changes,
    Runner,
)
from tick.domain.power import Controller, ControllerKind, PowerKind

_BY_ITSELF = ", as time passes or wallets trade"


class StateSearch:
    def __init__(self, plan: Plan, runner: Runner, calls: CallSearch) -> None:
        self._plan, self._harness, self._runner, self._calls = plan, plan.harness, runner, calls
        self.suspected: dict[tuple[Harm, FlowGraph | None], Candidate] = {}
        self.planted: Changes = {}
        self._waited: set[Setter] = set()

    @property
    def taxing(self) -> set[FlowGraph]:
        """The functions with a state that showed a high tax."""
        return {flow for harm, flow in self.suspected if flow and harm is TAXES}

    def candidates(self, *, is_stuck: bool) -> Iterator[Candidate]:
        """Yield what states showed, and the setters that they could not rule out."""
        plan, can_trade = self._plan, self.can_trade()
        yield from (
            c
            for key, c in self.suspected.items()
            if not self._calls.is_overcharge(*key, is_suspected=key[1] in self.taxing)
        )
        shown = {(harm.kind, flow) for harm, flow in self.suspected}
        shown |= {(harm.kind, flow) for harm, _, flow in self._calls.proofs}
        known = {flow for _, flow in shown}
        can_trade &= bool(self._harness.pool or not plan.inputs.tells_recipients)
        for setter in filter(self._matters, plan.setters):
            site, kinds = plan.site_of(setter), self._not_ruled_out(setter, can_trade, is_stuck)
            if setter.flow not in known:
                yield from (Candidate(kind, site) for kind in kinds)
            # Another harm of the same function does not rule out a tax.
            elif (
                (PowerKind.RAISE_TAX, setter.flow) not in shown
                and plan.settings.sets_a_rate(setter)
                and (PowerKind.RAISE_TAX in kinds or not self._is_tried(setter))
            ):
                yield Candidate(PowerKind.RAISE_TAX, site)

    def _not_ruled_out(
        self, setter: Setter, can_trade: bool, is_stuck: bool
    ) -> Iterator[PowerKind]:
        plan = self._plan
        if can_trade:
            if self._is_tried(setter) and plan.settings.is_predictable(setter):
                yield from plan.settings.untried_harms(setter, self._calls.unproved(setter.flow))
                return
        elif (
            setter.is_routine
            or plan.inputs.used_fields.isdisjoint(plan.settings.written(setter))
            or (plan.site_of(setter).is_open and all(each.location.keys for each in setter.writes))
        ):
            return
        if can_trade and setter.flow.written <= plan.model.balance_slots:
            yield PowerKind.SEIZE
        elif self._plan.sets_only_rates(setter.flow):
            yield PowerKind.RAISE_TAX
        elif not is_stuck:
            yield PowerKind.RESTRICT

    def _matters(self, setter: Setter) -> bool:
        """Return whether a setter may show more than is proved."""
        return bool(self._calls.unproved(setter.flow)) or self._plan.settings.moves_tokens(setter)

    def _is_tried(self, setter: Setter) -> bool:
        states = self._plan.states.get(setter)
        is_tried = states is not None and all(state in self.planted for state in states)
        if self._is_timed(setter) and self._calls.unproved(setter.flow):
            # A proof that made the wait needless may since have failed as plain wallets.
            is_tried &= setter in self._waited
        return is_tried or (setter.is_routine and setter.is_timestamp)

    def can_trade(self) -> bool:
        """Return whether the test holder's sale works today, without which no trial shows harm."""
        return self._runner.can_trade(self.planted)

    async def try_states(self) -> None:
        plan = self._plan
        await compute(plan.plant, list(filter(self._matters, plan.setters)))
        timed = {
            s: some
            for s, some in plan.states.items()
            if self._calls.unproved(s.flow) and self._is_timed(s)
        }
        # A buy leaves its time behind, which is no harm until time has passed.
        now = [some for s, some in plan.states.items() if not (s.is_routine and s.is_timestamp)]
        self._waited.update(timed)
        waits = WAITS[:2] if any(timed.values()) else ()
        present, *future = await asyncio.gather(
            self._runner.trade([Trial(), *in_turn([*now, plan.signals])]),
            *(self._runner.trade(in_turn(list(timed.values())), wait) for wait in waits),
        )
        for changes in *future, present:
            self._note(changes)
        for signal in plan.signals:
            shown = trade_harms(self._harness, *seen) if (seen := present.get(signal)) else ()
            for harm in (each for each in shown if not each.limited):
                if signal.calls and harm is BLOCKS:
                    anyone = Controller(ControllerKind.ANYONE)
                    self.suspected[JAMS, None] = Candidate(
                        JAMS.kind, None, JAMS.action, JAMS.limited, shown_by=anyone
                    )
                # A token may spend a gift of coins on its own tokens, which the pool is paid for.
                elif not (signal.calls and harm is DRAINS_POOL):
                    self._suspect([harm], None)
        if (today := present.get(Trial())) and burns_pool(today.before):
            self._suspect([DRAINS_POOL], None)

    async def try_more_rates(self) -> None:
        """Try the rates for which the first round had no room, unless a high tax is known."""
        plan = self._plan
        if self.can_trade() and all(
            h is not TAXES for h, *_ in (*self.suspected, *self._calls.proofs)
        ):
            rates = (some for s, some in plan.states.items() if plan.settings.sets_a_rate(s))
            if left := [each for each in in_turn(rates) if each not in self.planted]:
                self._note(await self._runner.trade(left))

    def _note(self, changes: Changes) -> None:
        self.planted |= changes
        for setter, states in self._plan.states.items():
            for change in filter(None, map(changes.get, states)):
                shown = harms(self._harness, *change)
                if setter.is_routine and not change.raises_highest_tax:
                    # One trade leaves its own rate behind, as a sale's, for the next to overwrite.
                    shown = [each for each in shown if each is not TAXES]
                if setter.is_routine and change.tax_rise < 0:
                    # With less tax more arrives, which a limit on wallets may refuse.
                    shown = [each for each in shown if each is not HINDERS]
                self._suspect(shown, setter)

    def _is_timed(self, setter: Setter) -> bool:
        return not self._plan.inputs.timed_fields.isdisjoint(self._plan.settings.written(setter))

    async def try_states_together(self) -> None:
        """Try harmless states of different setters in pairs, and those of all setters at once."""
        found = {harm for harm, *_ in (*self.suspected, *self._calls.proofs)}
        if {BLOCKS, TAXES} <= found or not self.can_trade():
            return
        usable: dict[Setter, list[Trial]] = {}
        for setter, states in self._plan.states.items():
            changes = {each: change for each in states if (change := self.planted.get(each))}
            quiet = [
                e for e, c in changes.items() if c.tax_rise >= 0 and not harms(self._harness, *c)
            ]
            quiet.sort(
                key=lambda each: (changes[each].tax_rise, [w.word for w in each.writes]),
                reverse=True,
            )
            if quiet and not (setter.is_routine and setter.is_timestamp):
                usable[setter] = list(dict.fromkeys([*quiet[:2], quiet[-1]]))
        rates = [
            each
            for each in usable
            if self._plan.inputs.rates & {*self._plan.settings.written(each)}
        ]
        groups = [g for g in combinations(usable, 2) if not all(each.is_routine for each in g)]
        # One transfer can restore several rates at once.
        restored = ([e for e in rates if e.is_routine and e.flow is f] for f in self._plan.entries)
        groups = [g for g in groups if BLOCKS not in found or {*g} & {*rates}]
        settable = [each for each in usable if not each.is_routine]
        wholes = [
            g
            for g in ([e for e in rates if not e.is_routine], settable, list(usable))
            if len(g) > 2
        ]
        wholes += (g for g in restored if len(g) > 1)
        joint = [[(g, self._joined([usable[each][0] for each in g]))] for g in map(tuple, wholes)]
        joint += [
            [(g, self._joined(some)) for some in product(*map(usable.__getitem__, g))]
            for g in groups
        ]
        chosen = in_turn(joint)[:MOST_TRADED]
        results = await self._runner.trade([trial for _, trial in chosen]) if chosen else {}
        for group, trial in sorted(chosen, key=lambda each: len(each[0])):
            shown = harms(self._harness, *result) if (result := results.get(trial)) else ()
            last, *others = sorted(group, key=lambda each: each.is_routine)
            self._suspect((each for each in shown if each not in found), last, others)
            found.update(shown)

    def _joined(self, states: Sequence[Trial]) -> Trial:
        """Merge states bit by bit, since small variables share a slot."""
        words: dict[int, int] = {}
        for write in (write for state in states for write in state.writes):
            old = self._plan.token.slots.get(write.slot, 0)
            changed = write.word ^ old
            words[write.slot] = words.get(write.slot, old) & ~changed | write.word & changed
        return Trial(
            writes=tuple(states[0].writes[0]._replace(slot=s, word=w) for s, w in words.items())
        )

    def _suspect(
        self, shown: Iterable[Harm], setter: Setter | None, partners: Sequence[Setter] = ()
    ) -> None:
        for harm in shown:
            if setter is None or (setter.is_routine and self._plan.site_of(setter).is_open):
                candidate = by_itself(harm)
            else:
                flows = tuple(dict.fromkeys(each.flow for each in partners if not each.is_routine))
                site = self._plan.site_of(setter)

                candidate = Candidate(harm.kind, site, harm.action, harm.limited, partners=flows)
            self.suspected.setdefault(
                (harm, candidate.site.flow if candidate.site else None), candidate
            )


def by_itself(harm: Harm) -> Candidate:
    return Candidate(harm.kind, None, harm.action + _BY_ITSELF, harm.limited)
