"""Finds the setters that can make a holder's transfer revert."""

from collections.abc import Iterator

from tick.chains.evm.powers.bytecode.flow import BranchCondition
from tick.chains.evm.powers.bytecode.intervals import anything, exactly
from tick.chains.evm.powers.bytecode.storage_layout import StorageField, fields
from tick.chains.evm.powers.bytecode.terms import Term, leaves
from tick.chains.evm.powers.candidate import Candidate, PowerSite
from tick.chains.evm.powers.contract import FieldChange
from tick.chains.evm.powers.guards import (
    Access,
    accepted_numbers,
    find_guard,
    numeric_words,
    privileged_writes,
)
from tick.chains.evm.powers.revert_conditions import RevertCondition, RevertConditions
from tick.chains.evm.powers.token_model import TokenModel, direction, summed
from tick.domain.power import PowerKind

_HUGE = 1 << 120


class Restrictions:
    def __init__(self, model: TokenModel, access: Access, reverts: RevertConditions) -> None:
        self._model = model
        self._token = model.token
        self._access = access
        self._reverts = reverts

    def candidates(self) -> Iterator[Candidate]:
        branches = [
            (branch, revert.is_sized)
            for revert in self._reverts.rules
            for branch in (revert.branch, *self._switches(revert), *self._exemptions(revert))
        ]
        branches += [(branch, False) for branch in self._reverts.triggers]
        for branch, sized in dict.fromkeys(branches):
            yield from self._setters(branch, sized)

    def _setters(self, branch: BranchCondition, sized: bool) -> Iterator[Candidate]:
        for field in self._reverts.settings(branch):
            for change in privileged_writes(
                self._token, self._access, field, self._model.transfers
            ):
                if self._can_trigger(branch, field, change) and not self._locks_a_grant(change):
                    site = PowerSite(self._token, self._access, change.flow, change.nodes)
                    yield Candidate(PowerKind.RESTRICT, site, sized=sized)

    def _switches(self, revert: RevertCondition) -> Iterator[BranchCondition]:
        """Yield the branches that switch on a limit or a ban on listed pools, but no exemptions."""
        accounting = self._model.variables
        is_limit = (revert.is_sized or revert.is_timed) and self._reverts.is_met(revert.branch)
        banned = find_guard(revert.branch, [revert.method.recipient], accounting)
        is_sure = banned or _is_plain_limit(revert)
        for branch in (
            self._reverts.choices_before(revert) if is_limit or (banned and banned.is_list) else ()
        ):
            used_fields = fields(branch.condition)
            if used_fields and leaves(branch.condition) == leaves(branch.condition, "load"):
                is_single = all(len(field.variable) == 1 for field in used_fields)
                is_flag = is_single and all(field.is_flag for field in used_fields)
                if is_flag or (
                    is_sure
                    and (is_single or find_guard(branch, [revert.method.sender], accounting))
                ):
                    yield branch

    def _exemptions(self, revert: RevertCondition) -> Iterator[BranchCondition]:
        """Yield the allowlist checks that apply where only listed wallets may sell."""
        if not self._reverts.is_party_guard(revert.method, revert.branch):
            return
        waiting = [revert.successor]
        for node in waiting:
            for branch, successor in node.edges:
                if branch and self._reverts.is_party_guard(revert.method, branch):
                    yield branch.opposite
                elif len(waiting) < 20:
                    waiting.append(successor)

    def _can_trigger(
        self, branch: BranchCondition, field: StorageField, change: FieldChange
    ) -> bool:
        """Return whether the change can make a transfer take this branch that otherwise would
        not."""

        def passes(value: int) -> bool:
            return self._reverts.sample(branch, {field: exactly(value)}).allows(branch)

        top = min(_HUGE, anything(field).high)
        if field.mask.bit_count() == 160 and branch.condition.op == "eq":
            # Setting a banned address counts. Setting an exempt address or an owner bans nobody.
            return (
                branch.holds
                and bool(leaves(change.value, "argument"))
                and field not in self._access.owner_fields(self._model.transfers)
            )
        if all(map(passes, (0, 1, 2, self._reverts.large_amount, top))):
            return False
        current = self._token.stored(field).exact
        written = self._written(field, change) | self._magic_values(branch, change)
        triggering = [value for value in written if passes(value)]
        if current is not None and passes(current):
            if branch.condition.op != "lt":
                return bool(triggering) and self._reverts.env.allows(branch.opposite)
            return any(value > current if passes(top) else value < current for value in triggering)
        return bool(triggering)

    def _written(self, field: StorageField, change: FieldChange) -> set[int]:
        """Return sample values that the change can write to the field."""
        flow, nodes, _, value = change
        chosen = leaves(value, "argument", "memory", "reply")
        words = [word for word in numeric_words(flow) if word in chosen]
        if (
            words
            and not self._model.balance_endings(flow)
            and (numbers := accepted_numbers(self._token, flow, nodes, words))
        ):
            envs = (self._reverts.sample(None, pinned=dict.fromkeys(words, n)) for n in numbers)
            return {bound for env in envs for bound in env.interval(value)}
        if chosen or field in fields(value):
            return {0, 1, self._reverts.large_amount, min(_HUGE, anything(field).high)}
        return set(self._reverts.sample(None).interval(value))

    def _magic_values(self, branch: BranchCondition, change: FieldChange) -> set[int]:
        """Return the constants that the branch compares with, if the change can write them."""
        words = leaves(change.value, "argument")
        sought = branch.condition.args if words and branch.condition.op == "eq" else ()
        numbers = [each for each in sought if isinstance(each, int)]
        envs = {number: self._token.env_now(dict.fromkeys(words, number)) for number in numbers}
        return {n for n, env in envs.items() if change.flow.can_reach(change.nodes, env.allows)}

    def _locks_a_grant(self, change: FieldChange) -> bool:
        """Return whether the call locks only the tokens that it gives, as vesting does."""
        keys, locked = change.write.location.keys, summed(change.value)
        updates = self._model.balance_updates(change.flow.endings[change.nodes[0]])
        return any(
            keys[:1] == (update.holder,)
            and direction(update.change) > 0
            and all(locked[each] == factor for each, factor in (+update.change).items())
            for update in updates
        )


def _is_plain_limit(revert: RevertCondition) -> bool:
    """Return whether this is a limit, and not a check of the token's arithmetic or balances."""
    condition, amount = revert.branch.condition, revert.method.amount
    sides = [each for each in condition.args if isinstance(each, Term)]
    is_computed = any(side is not amount and amount in leaves(side) for side in sides)
    return not is_computed and all(len(field.variable) == 1 for field in fields(condition))
