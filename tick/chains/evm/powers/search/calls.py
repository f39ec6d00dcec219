"""Proves powers by calling a token's functions, alone and one after another."""

import asyncio
from collections.abc import Iterable, Iterator, Sequence, Set
from itertools import islice, permutations, product

from tick.chains.evm.powers.bytecode.flow import FlowGraph
from tick.chains.evm.powers.bytecode.storage_layout import fields, locate
from tick.chains.evm.powers.bytecode.terms import ORIGIN, leaves
from tick.chains.evm.powers.candidate import Candidate
from tick.chains.evm.powers.contract import BLOCK, TIME, calls_in
from tick.chains.evm.powers.effects.engine import (
    Trial,
    in_turn,
)
from tick.chains.evm.powers.effects.harms import (
    BLOCKS,
    DRAINS_POOL,
    HINDERS,
    MINTS,
    MOST_POOL_BURN,
    REBASES,
    SELLS_NEW,
    SHAVES,
    TAXES,
    UPGRADES,
    USUAL_HARM,
    Harm,
    harms,
    shaves,
)
from tick.chains.evm.powers.plan import Attempt, Entry, Plan
from tick.chains.evm.powers.search.runner import (
    MOST_REPLAYED,
    MOST_TRADED,
    WAITS,
    Change,
    Runner,
)
from tick.domain.power import PowerKind

_MOST_UNTRADED = 300
_FIRST_ATTEMPTS, _FIRST_PAIRS = 4, 6
_REPEATS = (3, 12)
_TRADE_HARMS = {PowerKind.RESTRICT, PowerKind.RAISE_TAX}


class CallSearch:
    def __init__(self, plan: Plan, runner: Runner) -> None:
        self._plan, self._harness, self._runner = plan, plan.harness, runner
        self.proofs: dict[tuple[Harm, str, FlowGraph], Attempt] = {}
        """A call sequence for each harm, caller and function."""
        self.stood_in = False
        """Whether a proof rests on contracts that stood in for the callers."""
        self.refuted = 0
        """How many proofs have failed as plain wallets."""
        self.tried: dict[Attempt, Change | None] = {}
        self._confirmed: set[tuple[Harm, str, FlowGraph]] = set()
        self._deepened: dict[tuple[FlowGraph, ...], list[list[Attempt]]] = {}

    def first_attempts(self) -> list[Attempt]:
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

        return in_turn(first)

    def unproved(self, flow: FlowGraph) -> set[PowerKind]:
        """Return the ways to harm trades that are not yet proved of all the function's callers."""
        return {kind for kind in _TRADE_HARMS if not self._callers_have(flow, kind)}

    def is_overcharge(
        self, harm: Harm, flow: FlowGraph | None, *, is_suspected: bool = False
    ) -> bool:
        """A rate of over 100% also stops sales, but is reported as the tax that it is.

        `is_suspected` says whether a state of the function showed a high tax.
        """
        is_taxing = is_suspected or any(
            shown is TAXES and by is flow for shown, _, by in self.proofs
        )
        is_blocking = harm.kind is PowerKind.RESTRICT
        return bool(flow and is_taxing and is_blocking and self._plan.sets_only_rates(flow))

    async def make(
        self,
        attempts: Sequence[Attempt],
        later: int = 0,
        *,
        as_wallets: bool = False,
        most_traded: int = MOST_TRADED,
    ) -> None:
        async def run(trades: bool, most: int) -> None:
            some = [each for each in attempts if each.trades == trades][:most]
            own = as_wallets or (trades and self._runner.as_wallets)
            trials = [each.trial for each in some]
            changes = (
                await self._runner.observe(self._runner.experiment(trades), trials, later, own)
                if some
                else {}
            )
            for attempt in (each for each in some if each.trial in changes):
                self.tried[attempt] = changes[attempt.trial]
                for harm in self._harms(attempt, changes[attempt.trial]):
                    key = harm, attempt.caller.address, attempt.entry.flow
                    if own:
                        self._confirmed.add(key)
                    if own or key not in self._confirmed:
                        self.proofs.setdefault(key, attempt)

        await asyncio.gather(run(True, most_traded), run(False, _MOST_UNTRADED))

    def _harms(self, attempt: Attempt, change: Change | None) -> list[Harm]:
        plan, entry, pool = self._plan, attempt.entry, self._harness.pool or ""
        if change is None:
            return []
        shown = harms(self._harness, *change, attempt.caller.address)
        is_seizing = any(each.kind is PowerKind.SEIZE for each in shown)
        if (
            not is_seizing
            and entry.flow not in plan.model.transfers
            and shaves(self._harness, *change)
        ):
            shown.append(SHAVES)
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

    async def go_deeper(
        self, candidates: Iterable[Candidate], taxing: Set[FlowGraph], most: int
    ) -> None:
        """For each candidate that has no proof, try more arguments, and other calls before it."""
        groups, delayed, as_wallets = {}, [], []
        for each in candidates:
            if not each.site or self._is_settled(each, each.site.flow, taxing):
                continue
            if (key := (each.site.flow, *each.partners)) not in self._deepened:
                entry = self._plan.entries[each.site.flow]
                singles = in_turn(list(entry.attempts.values()))
                pairs = list(self._pairs(entry, each.partners))
                self._deepened[key] = [
                    singles,
                    [_chained(*p) for p in pairs],
                    [*self._chains(entry)],
                ]
                if _reads(entry.flow, TIME.op, BLOCK.op):
                    delayed += [_chained(*pair, waits=True) for pair in pairs[:4]]
                as_wallets += singles[:3] if _notices_stand_ins(entry.flow) else []
            groups[key] = self._deepened[key]
        untried = ([a for a in some if a not in self.tried] for g in groups.values() for some in g)
        await asyncio.gather(
            self.make(in_turn(untried), most_traded=most),
            self.make(delayed, WAITS[1], as_wallets=True),
            self.make(as_wallets, as_wallets=True),
            self.confirm(every=False),
        )

    def _is_settled(self, candidate: Candidate, flow: FlowGraph, taxing: Set[FlowGraph]) -> bool:
        """Return whether as grave a power is proved, of this function or of all who can call it."""
        return (
            any(by is flow for _, by in self._proved(candidate.kind, candidate.limited))
            or self._callers_have(flow, candidate.kind, candidate.limited)
            or self.is_overcharge(USUAL_HARM[candidate.kind], flow, is_suspected=flow in taxing)
        )

    def _callers_have(self, flow: FlowGraph, kind: PowerKind, limited: bool = False) -> bool:
        callers = {each.address for each in self._plan.entries[flow].callers}
        return bool(callers) and callers <= {caller for caller, _ in self._proved(kind, limited)}

    def _proved(self, kind: PowerKind, limited: bool) -> Iterator[tuple[str, FlowGraph]]:
        """Yield the callers and functions of the proofs that will be reported."""
        for harm, caller, flow in self.proofs:
            if harm.kind is kind and harm.limited <= limited and not self.is_overcharge(harm, flow):
                yield caller, flow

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
        before = [entries[flow] for flow in partners] or self._preparing(entry)
        firsts = in_turn(map(self._harmless, before))
        yield from (
            ([last] * count, last)
            for count in _REPEATS
            for last in lasts[:2]
            if self.tried.get(last)
        )
        for first, last in sorted(
            product(enumerate(firsts), enumerate(lasts)), key=lambda p: p[0][0] + p[1][0]
        ):
            yield [first[1]], last[1]

    def _chains(self, entry: Entry) -> Iterator[Attempt]:
        """Yield calls to a function after one to each of its setters, as it may need them all."""
        owners = {f.variable[0] for guard in entry.site.guards for f in fields(guard.required)}
        setters = (each for each in self._preparing(entry) if owners.isdisjoint(each.flow.written))
        working = [
            some for e in setters if (some := list(filter(self.tried.get, self._harmless(e))))
        ]
        lasts = self._likeliest(entry, 2)
        for rank in range(3) if len(working) > 1 else ():
            chain = [some[min(rank, len(some) - 1)] for some in working]
            yield from (_chained(chain, last) for last in lasts)

    def _preparing(self, entry: Entry) -> list[Entry]:
        """Return the other functions that write what this one reads."""
        model = self._plan.model
        read = entry.flow.read - {field.variable[0] for field in model.balances}
        return [
            other
            for other in self._plan.entries.values()
            if other is not entry
            and other.site.contract is entry.site.contract
            and other.flow not in model.transfers
            and other.flow.written & read
        ]

    def _harmless(self, entry: Entry) -> list[Attempt]:
        return [a for a in self._likeliest(entry, 6) if not self._harms(a, self.tried.get(a))]

    def _likeliest(self, entry: Entry, count: int) -> list[Attempt]:
        """Return calls that may succeed, those that raised the tax most first."""
        attempts = in_turn(list(entry.attempts.values()))
        usable = [each for each in attempts if self.tried.get(each, True)] or attempts
        return sorted(
            usable, key=lambda a: -change.tax_rise if (change := self.tried.get(a)) else 0
        )[:count]

    async def confirm(self, *, every: bool) -> None:
        """Repeat the proofs as plain wallets, if the code can tell those from the stand-ins.

        One is enough for each harm and caller. `every` tries all those of a pair that has none.
        """
        plan = self._plan
        if not any(
            entry.site.contract is not plan.token or _notices_stand_ins(entry.flow)
            for entry in plan.entries.values()
        ):
            return

        async def repeat(harm: Harm, attempt: Attempt) -> None:
            experiment = self._runner.experiment(attempt.trades)
            changes = await self._runner.observe(experiment, [attempt.trial], 0, as_wallets=True)
            if attempt.trial not in changes:
                self.stood_in = True
            elif harm not in self._harms(attempt, changes[attempt.trial]):
                self.refuted += 1
                del self.proofs[harm, attempt.caller.address, attempt.entry.flow]

        standing = {key[:2] for key in self._confirmed & self.proofs.keys()}
        waiting = (each for each in self.proofs.items() if each[0][:2] not in standing)
        distinct = {key if every else key[:2]: (key, attempt) for key, attempt in waiting}
        chosen = list(distinct.values())[:MOST_REPLAYED]
        self._confirmed.update(key for key, _ in chosen)
        await asyncio.gather(*(repeat(key[0], attempt) for key, attempt in chosen))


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
