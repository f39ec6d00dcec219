"""Finds the harm that a setting opens in the code, but no test trade ran into.

Test trades have a few sizes, one history and one time. A rule for other sizes, holders or times
leaves them untouched, so a trial that shows nothing does not by itself clear a setting.
"""

from collections.abc import Iterator, Mapping, Sequence, Set
from functools import cache

from propcache import cached_property

from tick.chains.evm.powers.bytecode.flow import BranchCondition, Ending, FlowGraph, Node
from tick.chains.evm.powers.bytecode.intervals import Interval, IntervalEnv, exactly
from tick.chains.evm.powers.bytecode.storage_layout import StorageField, fields
from tick.chains.evm.powers.bytecode.terms import THIS, Term, leaves
from tick.chains.evm.powers.contract import BLOCK, TIME, calls_in
from tick.chains.evm.powers.revert_conditions import is_overflow_check
from tick.chains.evm.powers.sale_inputs import SaleInputs
from tick.chains.evm.powers.token_model import TokenMethod
from tick.domain.power import HIGH_TAX, PowerKind

_Ranges = Mapping[StorageField, Interval]
_Values = Mapping[StorageField, int]
# A path that no real trade takes can charge the buy and the sell tax together.
_LEAST_TAX = 2 * HIGH_TAX
_CALL_RESULTS = ("success", "reply", "returndatasize", "selfbalance")


class Untried:
    def __init__(self, inputs: SaleInputs, supply: int) -> None:
        self._inputs, self._model, self._token = inputs, inputs.model, inputs.model.token
        self._supply = supply
        self._refused_today = cache(lambda unset: self._refusals(dict.fromkeys(unset, exactly(0))))
        self._taxing = cache(self._taxing_endings)
        self._taxed_today = cache(lambda unset: self._high_taxes(dict.fromkeys(unset, 0)))

    def opened_by(self, outcomes: Sequence[_Values], kinds: Set[PowerKind]) -> Iterator[PowerKind]:
        """Yield those kinds of harm that these values allow in a way that today's do not."""
        unset = frozenset(
            field for values in outcomes for field in values if len(field.variable) > 1
        )
        ranges = {field: exactly(0) for field in unset}
        for field, number in (each for values in outcomes for each in values.items()):
            ranges[field] = ranges.get(field, self._token.stored(field)).widened(exactly(number))
        if PowerKind.RESTRICT in kinds and self._refusals(ranges) - self._refused_today(unset):
            yield PowerKind.RESTRICT
        if PowerKind.RAISE_TAX in kinds and any(
            (found := self._high_taxes(values)) and found - self._taxed_today(unset)
            for values in outcomes
        ):
            yield PowerKind.RAISE_TAX

    def _refusals(self, ranges: _Ranges) -> set[BranchCondition]:
        allows = self._any_trade(ranges).allows
        reached = {node for flow in self._inputs.flows for node in flow.reached(allows)}
        return {
            branch
            for _, node, branch, _ in self._inputs.reverts.all
            if node in reached and branch.condition in self._rules and allows(branch)
        }

    def _high_taxes(self, values: _Values) -> set[Node]:
        used = self._inputs.amount_variables
        rates = frozenset(each for each in values.items() if each[0].variable in used)
        ranges = {field: exactly(number) for field, number in values.items()}
        # One party's entry is written, and the other's is not.
        ranges |= {f: each.widened(exactly(0)) for f, each in ranges.items() if len(f.variable) > 1}
        allows = self._any_trade(ranges).allows
        return {
            node
            for flow, nodes in self._taxing(rates)
            for node in nodes & flow.reached(allows).keys()
        }

    def _taxing_endings(
        self, rates: frozenset[tuple[StorageField, int]]
    ) -> list[tuple[FlowGraph, set[Node]]]:
        held = dict.fromkeys(self._model.balances, exactly(self._supply // 100))
        amounts = dict.fromkeys(self._amounts, self._supply // 1_000)
        sample = self._token.env_now(amounts, held | {field: exactly(n) for field, n in rates})
        return [
            (method.flow, nodes)
            for method in self._model.transfer_methods
            if (
                nodes := {
                    n
                    for n, end in method.flow.endings.items()
                    if self._is_taxing(method, end, sample)
                }
            )
        ]

    def _any_trade(self, ranges: _Ranges) -> IntervalEnv:
        sizes = {each: Interval(1, self._supply) for each in self._amounts}
        return self._token.env_future({**self._settings, **ranges}, sizes)

    @cached_property
    def _amounts(self) -> list[Term]:
        return [each for each in self._inputs.sizes if isinstance(each, Term)]

    @cached_property
    def _settings(self) -> _Ranges:
        """Today's value of each field that transfers leave alone, and the bounds of the others."""
        token = self._token
        return token.field_bounds | {
            field: token.stored(field)
            for field in token.read_fields
            if not any(change.flow in self._inputs.flows for change in token.changes(field))
        }

    @cached_property
    def _rules(self) -> set[Term]:
        """The conditions of failure, other than those of arithmetic, funds and outside calls."""
        callees = {call.target for flow in self._inputs.flows for call in calls_in(flow)}

        def is_rule(condition: Term) -> bool:
            used = leaves(condition)
            if any(
                leaf.op in _CALL_RESULTS
                or (leaf.op in ("extcodesize", "balance") and leaf.args[0] in {THIS, *callees})
                for leaf in used
            ):
                return False
            if condition.op == "lt" and condition.args[0] in self._inputs.funds:
                return not leaves(condition.args[1])
            return not is_overflow_check(condition) and not fields(condition) & self._model.scales

        conditions = {revert.branch.condition for revert in self._inputs.reverts.all}
        return set(filter(is_rule, conditions))

    def _is_taxing(self, method: TokenMethod, ending: Ending, sample: IntervalEnv) -> bool:
        """Return whether the recipient gets much less than the sender loses."""
        changes = {
            update.holder: new - old
            for update in self._model.balance_updates(ending)
            if (new := sample.exact(update.new)) is not None
            and (old := sample.exact(update.old)) is not None
        }
        debit, credit = -changes.get(method.sender, 0), changes.get(method.recipient)
        return credit is not None and debit > 0 and 100 * credit < (100 - _LEAST_TAX) * debit

    @cached_property
    def weighed_against_history(self) -> set[StorageField]:
        """The fields whose effect depends on past trades, such as when a holder bought."""
        history = set(filter(self.is_history, self._inputs.used_fields))
        personal = {field for field in history if len(field.variable) > 1}
        tests = (each for each in self._inputs.conditions if not is_overflow_check(each))
        return {
            field
            for each in (*tests, *self._model.taxed_amounts)
            for field in fields(each)
            if (fields(each) - {field}) & (history if each in self._rules else personal)
        }

    def is_history(self, field: StorageField) -> bool:
        """Return whether transfers keep a time, an amount or a count in it, other than funds."""
        model, inputs = self._model, self._inputs
        if field.variable in model.variables or field in model.supply:
            return False
        return field.variable[0] not in self._model.balance_slots and any(
            not leaves(value).isdisjoint((TIME, BLOCK, *inputs.sizes))
            or (field in fields(value) and not field.is_flag)
            for flow, _, _, value in self._token.changes(field)
            if flow in model.transfers
        )
