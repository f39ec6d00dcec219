"""Finds ways to block sales that do not look like a transfer rule.

These are a future date, a signal in another account's balance, a setting that overflows a sum, a
loop that runs out of gas, a return value of false, and a cancelled allowance.
"""

from collections.abc import Iterable, Iterator

from tick.chains.evm.powers.bytecode.flow import BranchCondition
from tick.chains.evm.powers.bytecode.intervals import IntervalEnv, anything, exactly
from tick.chains.evm.powers.bytecode.storage_layout import StorageField, fields, locate
from tick.chains.evm.powers.bytecode.terms import CALLER, WORD, Term, leaves
from tick.chains.evm.powers.candidate import Candidate, PowerSite, Step
from tick.chains.evm.powers.contract import BLOCK, TIME, FieldChange
from tick.chains.evm.powers.guards import Access, accepted_numbers, numeric_words, privileged_writes
from tick.chains.evm.powers.revert_conditions import RevertCondition, RevertConditions
from tick.chains.evm.powers.token_model import TokenModel
from tick.domain.power import PowerKind

_TOO_MANY_ITERATIONS = 50_000
# In seconds or blocks: thirty years.
_LIFETIME = 10**9


class IndirectRestrictions:
    def __init__(self, model: TokenModel, access: Access, reverts: RevertConditions) -> None:
        self._model = model
        self._token = model.token
        self._access = access
        self._reverts = reverts

    def candidates(self) -> Iterator[Candidate]:
        reverts = {revert.branch: revert for revert in self._reverts.all}
        is_timed = any(map(self._is_time_bomb, (*reverts, *self._reverts.triggers)))
        if is_timed or any(map(self._has_signal, reverts.values())):
            yield Candidate(PowerKind.RESTRICT)
        yield from self._overflowing(reverts)
        yield from self._gas_exhausting()
        yield from map(self._candidate, (*self._false_returns(), *self._cancellations()))

    def _overflowing(self, failures: Iterable[BranchCondition]) -> Iterator[Candidate]:
        settings = (
            (branch, field) for branch in failures for field in self._reverts.settings(branch)
        )
        for field in {field for branch, field in settings if self._overflows(branch, field)}:
            for change, words in self._setters(field):
                pinned = dict.fromkeys(words, WORD)
                env = self._token.env_now(pinned)
                is_accepted = change.flow.can_reach(change.nodes, env.allows)
                if is_accepted and env.exact(change.value) == WORD:
                    yield self._candidate(change, pinned)

    def _gas_exhausting(self) -> Iterator[Candidate]:
        loop_bounds = (
            branch for method in self._model.sale_calls for branch in method.flow.loop_bounds
        )
        for field in {field for branch in loop_bounds for field in self._reverts.settings(branch)}:
            for change, words in self._setters(field):
                numbers = accepted_numbers(self._token, change.flow, change.nodes, words)
                if numbers and numbers[-1] >= _TOO_MANY_ITERATIONS:
                    yield self._candidate(change, dict.fromkeys(words, numbers[-1]))

    def _false_returns(self) -> Iterator[FieldChange]:
        answers = (
            ending.returned or 0
            for flow in self._model.transfers
            for ending in flow.endings.values()
        )
        for field in {field for answer in answers for field in fields(answer)}:
            yield from privileged_writes(self._token, self._access, field, self._model.transfers)

    def _cancellations(self) -> Iterator[FieldChange]:
        for variable in self._model.allowances:
            for change in self._token.changes(StorageField(variable, WORD)):
                is_anothers = any(leaves(key, "argument") for key in change.write.location.keys[:1])
                is_guarded = not self._access.is_open(change.flow, change.nodes)
                if (
                    change.value == 0
                    and is_anothers
                    and is_guarded
                    and change.flow not in self._model.transfers
                ):
                    yield change

    def _overflows(self, branch: BranchCondition, field: StorageField) -> bool:
        """Return whether only an extreme setting reverts. If a lesser one does, it is a rule."""
        if field.mask != WORD:
            return False
        largest, large = (
            self._reverts.sample(branch, {field: exactly(n)}) for n in (WORD, 1 << 120)
        )
        return largest.allows(branch) and not large.allows(branch)

    def _setters(self, field: StorageField) -> Iterator[tuple[FieldChange, list[Term]]]:
        """Yield the field's setters, each with the arguments that its new value comes from."""
        for change in privileged_writes(self._token, self._access, field, self._model.transfers):
            words = [word for word in numeric_words(change.flow) if word in leaves(change.value)]
            if words and field not in fields(change.value):
                yield change, words

    def _is_time_bomb(self, branch: BranchCondition) -> bool:
        """Return whether a branch that is infeasible now becomes feasible by time alone."""
        token = self._token
        if not token.has_state or {TIME, BLOCK}.isdisjoint(leaves(branch.condition)):
            return False
        clock = {leaf: token.env_now().interval(leaf).low + _LIFETIME for leaf in (TIME, BLOCK)}
        return not token.env_now().allows(branch) and token.env_now(clock).allows(branch)

    def _has_signal(self, revert: RevertCondition) -> bool:
        """Return whether transfers revert once some third account has a balance or code."""
        signals = list(leaves(revert.branch.condition))
        if len(signals) != 1 or not self._is_signal(signal := signals[0], revert):
            return False
        quiet, *raised = (
            IntervalEnv(anything, {signal: exactly(n)}) for n in (0, 1, 10**18, 1 << 120)
        )
        return not quiet.allows(revert.branch) and any(
            each.allows(revert.branch) for each in raised
        )

    def _is_signal(self, leaf: Term, revert: RevertCondition) -> bool:
        parties = (revert.method.sender, revert.method.recipient, CALLER)
        if leaf.op == "load":
            variable, keys = locate(leaf.args[0])
            # An array's items are the excluded holders whose balances a reflection token adds up.
            is_listed = any(len(field.variable) > 1 for key in keys for field in fields(key))
            return (
                variable in self._model.variables
                and {*parties}.isdisjoint(keys[:1])
                and not is_listed
            )
        return leaf.op == "selfbalance" or (
            leaf.op in ("balance", "extcodesize")
            and not leaves(leaf.args[0], "argument", "caller", "origin")
        )

    def _candidate(self, change: FieldChange, pinned: dict[Term, int] | None = None) -> Candidate:
        site = PowerSite(self._token, self._access, change.flow, change.nodes)
        return Candidate(
            PowerKind.RESTRICT, site, plans=[[Step(change.flow, pinned)]] if pinned else ()
        )
