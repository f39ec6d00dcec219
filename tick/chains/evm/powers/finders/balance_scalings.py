"""Finds ways to change what `balanceOf` returns without moving any tokens."""

from collections.abc import Iterator
from functools import cached_property

from tick.chains.evm.powers.bytecode.flow import BranchCondition, FlowGraph
from tick.chains.evm.powers.bytecode.intervals import Interval, IntervalEnv, exactly
from tick.chains.evm.powers.bytecode.storage_layout import StorageField, fields, locate
from tick.chains.evm.powers.bytecode.terms import Term, Value, leaves
from tick.chains.evm.powers.candidate import Candidate, PowerSite
from tick.chains.evm.powers.contract import POSSIBLE_SENDERS, FieldChange
from tick.chains.evm.powers.guards import SENDERS, Access, find_guard
from tick.chains.evm.powers.token_model import TokenModel
from tick.chains.evm.rpc import erc20
from tick.domain.power import PowerKind

_SOME_SHARES = 1 << 200
_SOME_SCALE = 1 << 64


class BalanceScalings:
    def __init__(self, model: TokenModel, access: Access) -> None:
        self._model = model
        self._token = model.token
        self._access = access

    def candidates(self) -> Iterator[Candidate]:
        if getter := self._token.function(erc20.BALANCE_OF):
            yield from self._of_everyone()
            yield from self._of_some(getter)
            yield from self._inflated_copies(getter)

    def _of_everyone(self) -> Iterator[Candidate]:
        """Find changes to a rate in all balances. A rebase is exempt: it scales the supply too."""
        model = self._model
        for field in model.scales - model.supply:
            for change in self._token.changes(field):
                ending = change.flow.endings[change.nodes[0]]
                rebases = any(
                    w.to(each) is not None for w in ending.writes for each in model.supply
                )
                if (
                    not rebases
                    and not model.balance_updates(ending)
                    and change.flow not in model.transfers
                ):
                    kind = PowerKind.SEIZE if model.counts_shares else PowerKind.MINT
                    yield self._candidate(kind, change)

    def _of_some(self, getter: FlowGraph) -> Iterator[Candidate]:
        """Find settings that make `balanceOf` treat some accounts differently."""
        holder = getter.words[0]
        choices = {branch for branch in getter.branches if self._is_choice(getter, branch)}
        usual = getter.reached(lambda branch: branch not in choices)
        ordinary = {end.returned or 0 for node, end in getter.endings.items() if node in usual}
        answers = {node.ending.returned or 0 for node in self._token.live[getter] if node.ending}
        shared = {field for each in ordinary for field in _fields_of_holder(holder, each)}
        # A reflection token keeps its excluded holders' balances in a separate mapping.
        mappings = self._accounting - shared
        distorted = {
            each
            for each in answers - ordinary
            if _fields_of_holder(holder, each) & shared
            or not _fields_of_holder(holder, each) & mappings
        }
        controlling = {field for each in distorted for field in fields(each)}
        controlling -= {field for each in ordinary for field in fields(each)}
        for each in answers:
            is_personal = not {holder, *SENDERS}.isdisjoint(leaves(each))
            controlling |= {
                p for p in _fields_of_holder(holder, each) if is_personal or len(p.variable) > 1
            }
        switches = {p for branch in choices for p in fields(branch.condition) if answers - ordinary}
        for field in (controlling - self._accounting) | (switches - self._model.balances.keys()):
            for change in self._token.changes(field):
                converts = change.flow.written & {mapping.variable[0] for mapping in mappings}
                if (
                    distorted or field in controlling or not converts
                ) and not self._is_balance_update(change):
                    yield self._candidate(PowerKind.MINT, change)
                    yield self._candidate(PowerKind.SEIZE, change)
        fair = max(map(self._shown, ordinary), default=0)
        if any(self._shown(each) > fair for each in distorted):
            yield Candidate(PowerKind.MINT)

    def _inflated_copies(self, getter: FlowGraph) -> Iterator[Candidate]:
        """Find writes that inflate a balance while copying it from one mapping to another."""
        mappings = self._model.balances
        fair: dict[frozenset[StorageField], int] = {}
        for each in self._model.returned(erc20.BALANCE_OF):
            source = frozenset(_fields_of_holder(getter.words[0], each) & mappings.keys())
            fair[source] = max(fair.get(source, 0), self._shown(each))
        for field in mappings:
            for change in self._token.changes(field):
                keys = change.write.location.keys
                source = frozenset(
                    _fields_of_holder(keys[0] if keys else 0, change.value) & mappings.keys()
                )
                is_copy = source and field not in source and source in fair
                if is_copy and self._shown(change.value) > 2 * fair[source]:
                    yield self._candidate(PowerKind.MINT, change)

    def _is_choice(self, getter: FlowGraph, branch: BranchCondition) -> bool:
        """Return whether a branch selects particular accounts, or tests a flag."""
        if guard := find_guard(branch, (getter.words[0], *SENDERS), self._model.variables):
            return (
                guard.is_list
                or self._token.env_ever.interval(guard.required).high >= POSSIBLE_SENDERS.low
            )
        used_fields = fields(branch.condition)
        is_switch = bool(used_fields) and all(field.is_flag for field in used_fields)
        return is_switch and branch.holds and not self._model.balance_contracts

    def _is_balance_update(self, change: FieldChange) -> bool:
        updates = self._model.balance_updates(change.flow.endings[change.nodes[0]])
        return any(update.slot is change.write.slot for update in updates)

    def _shown(self, value: Value) -> int:
        """Return the largest balance that `value` can show for a holder of many shares."""
        return self._sample.interval(value).high

    @cached_property
    def _sample(self) -> IntervalEnv:
        def value_of(field: StorageField) -> Interval:
            known = self._token.stored(field)
            some = _SOME_SHARES if field in self._model.balances else _SOME_SCALE
            return known if known.exact is not None else exactly(min(some, known.high))

        return IntervalEnv(value_of, {})

    @cached_property
    def _accounting(self) -> set[StorageField]:
        """The fields that `balanceOf` reads and transfers write."""
        read = {field for each in self._model.returned(erc20.BALANCE_OF) for field in fields(each)}
        written = {slot for flow in self._model.transfers for slot in flow.written}
        return {p for p in read if p.variable[0] in written and not p.is_flag}

    def _candidate(self, kind: PowerKind, change: FieldChange) -> Candidate:
        site = PowerSite(self._token, self._access, change.flow, change.nodes)
        keys = change.write.location.keys
        victim = keys[0] if keys and kind is PowerKind.SEIZE else None
        return Candidate(kind, site, victim=victim)


def _fields_of_holder(holder: Value, value: Value) -> set[StorageField]:
    """Return the fields that `value` is computed from, except other accounts' entries."""
    found = value.leaves if isinstance(value, Term) else ()
    locations = ((locate(leaf.args[0]), mask) for leaf, mask in found if leaf.op == "load")
    return {
        StorageField(variable, mask)
        for (variable, keys), mask in locations
        if not keys or any(key is holder or holder in leaves(key) for key in keys)
    }
