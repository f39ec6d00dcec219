"""Searches for powers by their effects: runs a plan's trials, and goes deeper where it must.

A call that harms holders is a proof. A state that harms them is a candidate, until calls are found
that bring it about. A setter is ruled out only if all its states were tried and did no harm.
"""

import asyncio
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from decimal import Decimal
from itertools import combinations, islice, permutations, product
from typing import NamedTuple

from tick.chains.evm.identify import DELEGATION_PREFIX, is_wallet_code
from tick.chains.evm.powers.bytecode.flow import FlowGraph
from tick.chains.evm.powers.bytecode.storage_layout import locate
from tick.chains.evm.powers.bytecode.terms import ORIGIN, leaves
from tick.chains.evm.powers.candidate import Candidate
from tick.chains.evm.powers.contract import BLOCK, TIME, calls_in
from tick.chains.evm.powers.effects.engine import (
    Experiment,
    Trial,
    in_turn,
    replay,
    run_alone,
    run_trials,
)
from tick.chains.evm.powers.effects.harms import (
    BLOCKS,
    DRAINS_POOL,
    HINDERS,
    MINTS,
    MOST_POOL_BURN,
    REBASES,
    SELLS_NEW,
    TAXES,
    UPGRADES,
    USUAL_HARM,
    Harm,
    burns_pool,
    harms,
    trade_harms,
)
from tick.chains.evm.powers.effects.harness import Observation
from tick.chains.evm.powers.finders.settings import Setter
from tick.chains.evm.powers.plan import Attempt, Entry, Plan
from tick.chains.evm.rpc.calls import Override
from tick.chains.evm.simulation.clock import BlockClock
from tick.chains.evm.snapshot import Snapshot
from tick.domain.power import PowerKind
from tick.domain.unread import UnreadableError

_DAY = 86_400
_WAITS = (3 * _DAY, 400 * _DAY, 10_000 * _DAY)
_MOST_DEADLINES = 4
# The most trials in one round: with test trades after each, without, and as plain wallets.
_MOST_TRADED, _MOST_UNTRADED, _MOST_REPLAYED = 128, 300, 24
_FIRST_ATTEMPTS, _FIRST_PAIRS = 4, 6
_REPEATS = (3, 12)
_BY_ITSELF = ", as time passes or wallets trade"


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


class Search:
    def __init__(self, snapshot: Snapshot, plan: Plan, clock: BlockClock) -> None:
        self._snapshot, self._plan, self._harness, self._clock = snapshot, plan, plan.harness, clock
        self.proofs: dict[tuple[Harm, str, FlowGraph], Attempt] = {}
        """A call sequence for each harm, caller and function."""
        self.refusers: set[str] = set()
        """The wallets that were shown to stop sales by refusing a payment."""
        self.stood_in = False
        """Whether a proof rests on contracts that stood in for the callers."""
        self._suspected: dict[tuple[Harm, FlowGraph | None], Candidate] = {}
        self._tried: dict[Attempt, Change | None] = {}
        self._planted: Changes = {}
        self._confirmed: set[tuple[Harm, str, FlowGraph]] = set()
        self._deepened: set[tuple[FlowGraph, ...]] = set()
        self._buys = not (plan.inputs.is_timed and plan.harness.balance_words)
        self._as_wallets = False

    async def run(self) -> None:
        plan = self._plan
        attempts = [some for entry in plan.entries.values() for some in entry.attempts.values()]
        first = [
            some[:_FIRST_ATTEMPTS] if some[0].entry.affects_trades else some
            for some in attempts
            if some
        ]
        # No finder bounds what these do to other balances, so every argument is tried.
        first += [
            [each._replace(trades=False) for each in some[_FIRST_ATTEMPTS:]]
            for some in attempts
            if some and (entry := some[0].entry).affects_trades
            if entry.rescales or entry.flow in plan.settings.conversions
        ]

        # One conversion undoes another, so it works only after that one.
        for earlier, later in permutations(plan.settings.conversions, 2):
            before, after = (plan.entries[each].attempts for each in (earlier, later))
            for caller in before.keys() & after.keys():
                pairs = islice(zip(before[caller], after[caller], strict=False), _FIRST_PAIRS)
                first.append([_chained([a], b)._replace(trades=False) for a, b in pairs])

        async def first_round() -> None:
            await asyncio.gather(self._try_states(), self._try(in_turn(first)))

        paid = dict.fromkeys(each.account for each in plan.suspicions.candidates if each.account)
        await asyncio.gather(first_round(), self._let_time_pass(), *map(self._try_refusal, paid))
        if not self._can_trade() and await self._find_a_way_to_trade():
            self._planted, self._tried = {}, {}
            await first_round()
        await asyncio.gather(self._try_states_together(), self._try_more_rates(), self._go_deeper())
        await self._go_deeper()
        await self._confirm()

    def candidates(self, *, is_stuck: bool) -> Iterator[Candidate]:
        """Yield what states showed, and the setters that trials could not rule out."""
        plan, can_trade = self._plan, self._can_trade()
        yield from (c for key, c in self._suspected.items() if not self.is_overcharge(*key))
        shown = {(harm.kind, flow) for harm, flow in self._suspected}
        shown |= {(harm.kind, flow) for harm, _, flow in self.proofs}
        known = {flow for _, flow in shown}
        can_trade &= bool(self._harness.pool or not plan.inputs.tells_recipients)
        for setter in plan.states:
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
        succeeded = {attempt.entry.flow for attempt, change in self._tried.items() if change}
        for flow in plan.settings.conversions - known - succeeded:
            if not plan.entries[flow].site.is_open and plan.entries[flow].callers:
                yield Candidate(PowerKind.SEIZE, plan.entries[flow].site)
        for flow, entry in plan.entries.items():
            is_unbounded = entry.rescales and (
                flow not in succeeded or plan.model.resets_scale(flow)
            )
            if is_unbounded and not entry.site.is_open:
                yield Candidate(PowerKind.SEIZE, entry.site)

    def _not_ruled_out(
        self, setter: Setter, can_trade: bool, is_stuck: bool
    ) -> Iterator[PowerKind]:
        plan = self._plan
        if can_trade:
            if self._is_tried(setter) and plan.settings.is_predictable(setter):
                yield from plan.settings.untried_harms(setter)
                return
        elif (
            setter.is_routine
            or plan.inputs.used_fields.isdisjoint(plan.settings.written(setter))
            or (plan.site_of(setter).is_open and all(each.location.keys for each in setter.writes))
        ):
            return
        if can_trade and setter.flow.written <= plan.model.balance_slots:
            yield PowerKind.SEIZE
        elif self._sets_only_rates(setter.flow):
            yield PowerKind.RAISE_TAX
        elif not is_stuck:
            yield PowerKind.RESTRICT

    def _is_tried(self, setter: Setter) -> bool:
        is_tried = all(state in self._planted for state in self._plan.states[setter])
        return is_tried or (setter.is_routine and setter.is_timestamp)

    def _can_trade(self) -> bool:
        """Return whether the test holder's sale works today, without which no trial shows harm."""
        change = self._planted.get(Trial())
        return bool(change and change.before.taxes[self._harness.main_transfer] is not None)

    async def _find_a_way_to_trade(self) -> bool:
        """A planted balance may not be spendable, and a token may bar contracts from selling."""
        if Trial() not in self._planted:
            return False
        ways = [(not self._buys, False), (self._buys, True), (not self._buys, True)]
        tries = (
            self._observe(self._experiment(True, buys), [Trial()], 0, own) for buys, own in ways
        )
        for way, changes in zip(ways, await asyncio.gather(*tries), strict=True):
            change = changes.get(Trial())
            if change and change.before.taxes[self._harness.main_transfer] is not None:
                self._buys, self._as_wallets = way
                return True
        return False

    async def _try_states(self) -> None:
        plan = self._plan
        timed = {s: some for s, some in plan.states.items() if self._is_timed(s)}
        # A buy leaves its time behind, which is no harm until time has passed.
        now = [some for s, some in plan.states.items() if not (s.is_routine and s.is_timestamp)]
        waits = _WAITS[:2] if any(timed.values()) else ()
        present, *future = await asyncio.gather(
            self._trade([Trial(), *in_turn([*now, plan.signals])]),
            *(self._trade(in_turn(list(timed.values())), wait) for wait in waits),
        )
        for changes in *future, present:
            self._note(changes)
        for signal in plan.signals:
            shown = trade_harms(self._harness, *seen) if (seen := present.get(signal)) else ()
            # A token may spend a gift of coins on its own tokens, which the pool is paid for.
            bought = DRAINS_POOL if signal.calls else None
            self._suspect((h for h in shown if not h.limited and h is not bought), None)
        if (today := present.get(Trial())) and burns_pool(today.before):
            self._suspect([DRAINS_POOL], None)

    async def _try_more_rates(self) -> None:
        """Try the rates for which the first round had no room, unless a high tax is known."""
        plan = self._plan
        if self._can_trade() and all(h is not TAXES for h, *_ in (*self._suspected, *self.proofs)):
            rates = (some for s, some in plan.states.items() if plan.settings.sets_a_rate(s))
            if left := [each for each in in_turn(rates) if each not in self._planted]:
                self._note(await self._trade(left))

    def _note(self, changes: Changes) -> None:
        self._planted |= changes
        for setter, states in self._plan.states.items():
            for change in filter(None, map(changes.get, states)):
                shown = harms(self._harness, *change)
                if setter.is_routine and not change.raises_highest_tax:
                    # One trade leaves its own rate behind, as a sale's, for the next to overwrite.
                    shown = [each for each in shown if each is not TAXES]
                self._suspect(shown, setter)

    def _is_timed(self, setter: Setter) -> bool:
        return not self._plan.inputs.timed_fields.isdisjoint(self._plan.settings.written(setter))

    async def _try_states_together(self) -> None:
        """Try harmless states of different setters in pairs, and those of all setters at once."""
        found = {harm for harm, *_ in (*self._suspected, *self.proofs)}
        if {BLOCKS, TAXES} <= found or not self._can_trade():
            return
        usable: dict[Setter, list[Trial]] = {}
        for setter, states in self._plan.states.items():
            changes = {each: change for each in states if (change := self._planted.get(each))}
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
        chosen = in_turn(joint)[:_MOST_TRADED]
        results = await self._trade([trial for _, trial in chosen]) if chosen else {}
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

    async def _let_time_pass(self) -> None:
        """Have the test holder buy, wait, and trade, with no call by anyone else."""
        plan, harness = self._plan, self._harness
        if not plan.inputs.is_timed:
            return
        experiment = self._experiment(True, buys=True)
        waits = sorted({*_WAITS, *plan.inputs.deadlines[:_MOST_DEADLINES]})
        # A burn that is due now is made by these, so that one a minute later shows its pace.
        spent = Trial(extras=()), Trial(tuple(harness.round_trip))
        tries = [(spent[0], 60), *((spent[0], wait) for wait in waits)]
        tries += [(spent[1], 60)] * plan.suspicions.burns_pool
        results = await asyncio.gather(*(self._replay(experiment, *each) for each in tries))
        soon, *later = results[: len(waits) + 1]
        for seen in filter(None, later) if soon else ():
            assert soon
            self._suspect((h for h in harms(harness, soon, seen) if h is not REBASES), None)
            soon = soon._replace(
                taxes={t: seen.taxes[t] if n is None else n for t, n in soon.taxes.items()}
            )
        if plan.suspicions.burns_pool and (
            None in results[:-1]
            or any(burns_pool(seen) for seen in results if seen)
            or (results[-1] and results[-1].pool_burns)
        ):
            self._suspect([DRAINS_POOL], None)
        elif None in results[: len(waits) + 1] and plan.inputs.deadlines:
            self._suspect([BLOCKS], None)

    async def _try_refusal(self, wallet: str) -> None:
        """Have a wallet delegate, by EIP-7702, to code that accepts payments and to code that does
        not. On a chain without EIP-7702 both refuse, which proves nothing."""
        experiment, stubs = self._experiment(True), self._harness.wallets

        async def delegated_to(stub: str) -> Observation | None:
            own = {wallet: Override(code=DELEGATION_PREFIX + bytes.fromhex(stub[2:]))}
            changed = replace(experiment, overrides={**experiment.overrides, **own})
            return await self._replay(changed, Trial(), 0)

        with suppress(UnreadableError):
            if not is_wallet_code(await self._snapshot.code(wallet)):
                return
            accepting, refusing = await asyncio.gather(
                delegated_to(stubs.fake_implementation), delegated_to(stubs.reverter)
            )
            if accepting and refusing and BLOCKS in harms(self._harness, accepting, refusing):
                self.refusers.add(wallet)

    def _suspect(
        self, shown: Iterable[Harm], setter: Setter | None, partners: Sequence[Setter] = ()
    ) -> None:
        for harm in shown:
            if setter is None or (setter.is_routine and self._plan.site_of(setter).is_open):
                candidate = Candidate(harm.kind, None, harm.action + _BY_ITSELF, harm.limited)
            else:
                flows = tuple(dict.fromkeys(each.flow for each in partners if not each.is_routine))
                site = self._plan.site_of(setter)

                candidate = Candidate(harm.kind, site, harm.action, harm.limited, partners=flows)
            self._suspected.setdefault(
                (harm, candidate.site.flow if candidate.site else None), candidate
            )

    def is_overcharge(self, harm: Harm, flow: FlowGraph | None, *, is_proved: bool = False) -> bool:
        """A rate of over 100% also stops sales, but is reported as the tax that it is. A tax that
        is only suspected does not stand for a proof."""
        is_taxing = any(shown is TAXES and by is flow for shown, _, by in self.proofs)
        is_taxing |= not is_proved and (TAXES, flow) in self._suspected
        is_blocking = harm.kind is PowerKind.RESTRICT
        return bool(flow and is_taxing and is_blocking and self._sets_only_rates(flow))

    def _sets_only_rates(self, flow: FlowGraph) -> bool:
        if PowerKind.RAISE_TAX in self._plan.entries[flow].kinds:
            # Another contract's setter, which may set a switch beside the rate.
            return len(flow.written) == 1 and len(flow.words) <= 1
        plan = self._plan
        written = {f for s in plan.states if s.flow is flow for f in plan.settings.written(s)}
        return (
            bool(written & plan.inputs.rates)
            and written & plan.inputs.used_fields <= plan.inputs.rates
        )

    async def _try(
        self, attempts: Sequence[Attempt], later: int = 0, *, as_wallets: bool = False
    ) -> None:
        async def run(trades: bool, most: int) -> None:
            some = [each for each in attempts if each.trades == trades][:most]
            own = as_wallets or (trades and self._as_wallets)
            trials = [each.trial for each in some]
            changes = (
                await self._observe(self._experiment(trades), trials, later, own) if some else {}
            )
            for attempt in (each for each in some if each.trial in changes):
                self._tried[attempt] = changes[attempt.trial]
                for harm in self._harms(attempt, changes[attempt.trial]):
                    key = harm, attempt.caller.address, attempt.entry.flow
                    if own:
                        self._confirmed.add(key)
                    if own or key not in self._confirmed:
                        self.proofs.setdefault(key, attempt)

        await asyncio.gather(run(True, _MOST_TRADED), run(False, _MOST_UNTRADED))

    def _harms(self, attempt: Attempt, change: Change | None) -> list[Harm]:
        plan, entry, pool = self._plan, attempt.entry, self._harness.pool or ""
        if change is None:
            return []
        shown = harms(self._harness, *change, attempt.caller.address)
        if entry.flow in plan.model.transfers and (
            attempt.caller.is_anyone or plan.inputs.is_timed
        ):
            # The next trade, or a short wait, is likely to undo it.
            shown = [HINDERS if each is BLOCKS else each for each in shown]
        if shown and PowerKind.UPGRADE in entry.kinds:
            return [UPGRADES]
        if entry.flow in plan.suspicions.paid_mints and (MINTS in shown or REBASES in shown):
            return [SELLS_NEW] * (PowerKind.MINT in entry.kinds)
        if (
            DRAINS_POOL in shown
            and plan.suspicions.burns_pool
            and PowerKind.SEIZE not in entry.kinds
        ):
            had, has = (each.balances[pool] or 0 for each in change)
            shown = [
                h for h in shown if h is not DRAINS_POOL or 100 * (had - has) > MOST_POOL_BURN * had
            ]
        return shown

    async def _go_deeper(self) -> None:
        """For each candidate that has no proof, try more arguments, and other calls before it."""
        groups, delayed, as_wallets = [], [], []
        for each in (*self._plan.suspicions.candidates, *self._suspected.values()):
            if not each.site or self._is_settled(each, each.site.flow):
                continue
            if (key := (each.site.flow, *each.partners)) not in self._deepened:
                self._deepened.add(key)
                entry = self._plan.entries[each.site.flow]
                singles = in_turn(list(entry.attempts.values()))
                pairs = list(self._pairs(entry, each.partners))
                groups += [
                    [a for a in singles if a not in self._tried],
                    [_chained(*p) for p in pairs],
                ]
                if _reads(entry.flow, TIME.op, BLOCK.op):
                    delayed += [_chained(*pair, waits=True) for pair in pairs[:4]]
                as_wallets += singles[:3] if _notices_stand_ins(entry.flow) else []
        await asyncio.gather(
            self._try(in_turn(groups)),
            self._try(delayed, _WAITS[1], as_wallets=True),
            self._try(as_wallets, as_wallets=True),
            self._confirm(),
        )

    def _is_settled(self, candidate: Candidate, flow: FlowGraph) -> bool:
        """Return whether as grave a power is proved, of this function or of all who can call it."""
        proofs = [
            (caller, by)
            for harm, caller, by in self.proofs
            if harm.kind is candidate.kind and harm.limited <= candidate.limited
        ]
        callers = {each.address for each in self._plan.entries[flow].callers}
        return (
            any(by is flow for _, by in proofs)
            or (bool(callers) and callers <= {caller for caller, _ in proofs})
            or self.is_overcharge(USUAL_HARM[candidate.kind], flow)
        )

    def _pairs(
        self, entry: Entry, partners: Sequence[FlowGraph]
    ) -> Iterator[tuple[Sequence[Attempt], Attempt]]:
        """Yield calls that prepare for a function, each with a call to it."""
        entries = self._plan.entries
        lasts = self._likeliest(entry, 4)
        if partners:
            yield from product(
                [[a for flow in partners for a in self._likeliest(entries[flow], 1)]], lasts
            )
        before = [entries[flow] for flow in partners] or [
            other
            for other in entries.values()
            if other is not entry
            and other.site.contract is entry.site.contract
            and other.flow not in self._plan.model.transfers
            and other.flow.written
            & entry.flow.read - {f.variable[0] for f in self._plan.model.balances}
        ]
        firsts = in_turn([self._likeliest(other, 6) for other in before])
        firsts = [each for each in firsts if not self._harms(each, self._tried.get(each))]
        yield from (
            ([last] * count, last)
            for count in _REPEATS
            for last in lasts[:2]
            if self._tried.get(last)
        )
        for first, last in sorted(
            product(enumerate(firsts), enumerate(lasts)), key=lambda p: p[0][0] + p[1][0]
        ):
            yield [first[1]], last[1]

    def _likeliest(self, entry: Entry, count: int) -> list[Attempt]:
        """Return calls that may succeed, those that raised the tax most first."""
        attempts = in_turn(list(entry.attempts.values()))
        usable = [each for each in attempts if self._tried.get(each, True)] or attempts
        return sorted(
            usable, key=lambda a: -change.tax_rise if (change := self._tried.get(a)) else 0
        )[:count]

    async def _confirm(self) -> None:
        """Repeat the proofs as plain wallets, if the code can tell those from the stand-ins."""
        plan = self._plan
        if not any(
            entry.site.contract is not plan.token or _notices_stand_ins(entry.flow)
            for entry in plan.entries.values()
        ):
            return

        async def confirm(harm: Harm, attempt: Attempt) -> None:
            experiment = self._experiment(attempt.trades)
            changes = await self._observe(experiment, [attempt.trial], 0, as_wallets=True)
            if attempt.trial not in changes:
                self.stood_in = True
            elif harm not in self._harms(attempt, changes[attempt.trial]):
                del self.proofs[harm, attempt.caller.address, attempt.entry.flow]

        waiting = {
            key: attempt for key, attempt in self.proofs.items() if key not in self._confirmed
        }
        self._confirmed.update(waiting)
        chosen = list(waiting.items())[:_MOST_REPLAYED]
        await asyncio.gather(*(confirm(key[0], attempt) for key, attempt in chosen))

    def _experiment(self, trades: bool, buys: bool | None = None) -> Experiment:
        transfers = self._harness.trades if trades else ()
        buys = (self._buys or not trades) if buys is None else buys
        return replace(self._harness.experiment(transfers, buys=buys), set_clock=self._clock.set)

    async def _trade(self, trials: Sequence[Trial], later: int = 0) -> Changes:
        return await self._observe(
            self._experiment(True),
            list(dict.fromkeys(trials))[:_MOST_TRADED],
            later,
            self._as_wallets,
        )

    async def _observe(
        self, experiment: Experiment, trials: Sequence[Trial], later: int, as_wallets: bool
    ) -> Changes:
        with suppress(UnreadableError):
            if as_wallets:
                chosen = list(dict.fromkeys([Trial(), *trials[:_MOST_REPLAYED]]))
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

    async def _replay(self, experiment: Experiment, trial: Trial, later: int) -> Observation | None:
        with suppress(UnreadableError):
            readings = await run_alone(self._snapshot, experiment, trial, later)
            return self._harness.observed(readings) if readings else None
        return None


def _chained(firsts: Sequence[Attempt], last: Attempt, *, waits: bool = False) -> Attempt:
    calls, own = tuple(call for each in firsts for call in each.trial.calls), last.trial
    trial = Trial(calls, own.calls + own.extras) if waits else Trial(calls + own.calls, own.extras)
    # Anyone's call that needs a privileged one before it is the privileged caller's power.
    caller = next((a.caller for a in (last, *firsts) if not a.caller.is_anyone), last.caller)
    return Attempt(last.entry, caller, trial, last.trades)


def _reads(flow: FlowGraph, *ops: str) -> bool:
    return any(leaves(branch.condition, *ops) for branch in flow.branches)


def _notices_stand_ins(flow: FlowGraph) -> bool:
    """Return whether a function reads the origin, or the code of an account it does not call."""
    callees = {call.target for call in calls_in(flow)}
    return any(
        leaf is ORIGIN
        or (leaf.op == "load" and ORIGIN in locate(leaf.args[0]).keys)
        or (leaf.op in ("extcodesize", "extcodehash") and leaf.args[0] not in callees)
        for leaf in {leaf for branch in flow.branches for leaf in leaves(branch.condition)}
    )
