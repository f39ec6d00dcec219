"""Works out how high the tax can be set, and finds the calls that set it to a high level."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from tick.chains.evm.powers.bytecode.calldata import abi_type_of
from tick.chains.evm.powers.bytecode.flow import BranchCondition, FlowGraph, Node
from tick.chains.evm.powers.bytecode.intervals import Interval, IntervalEnv, exactly
from tick.chains.evm.powers.bytecode.storage_layout import StorageField, fields, locate
from tick.chains.evm.powers.bytecode.terms import Term, Value, leaves, subterms
from tick.chains.evm.powers.candidate import Candidate, PowerSite, Step
from tick.chains.evm.powers.contract import BLOCK, TIME, FieldChange
from tick.chains.evm.powers.guards import Access, accepted_numbers, numeric_words, privileged_writes
from tick.chains.evm.powers.token_model import LinearSum, TokenMethod, TokenModel
from tick.domain.power import HIGH_TAX, PowerKind

Settings = Mapping[StorageField, Interval]
Setter = list[tuple[StorageField, FieldChange]]
"""The rates that one function writes."""
_Option = tuple[Settings, Step]
"""The rates after a call, and that call."""
_MOST_OPTIONS = 6
_MOST_ROUNDS = 12
_MOST_WORDS = 8
# Above this percentage a transfer tends to revert, which would prove no tax.
_WORKABLE = 95


class _TaxedPath(NamedTuple):
    """One path through a transfer: what it debits the sender and credits the recipient."""

    method: TokenMethod
    debit: tuple[tuple[Value, int], ...]
    credit: tuple[tuple[Value, int], ...]


class TaxAnalysis:
    def __init__(self, model: TokenModel, access: Access, supply: int) -> None:
        self._model = model
        self._token = model.token
        self._access = access
        self._amount = max(supply // 10**4, 10**6) if supply else 10**18
        self._amount_words = [
            method.amount for method in model.transfer_methods if isinstance(method.amount, Term)
        ]
        self._known_taxes: dict[object, dict[_TaxedPath, int]] = {}

    @cached_property
    def amounts(self) -> list[Value]:
        """The terms in the debits and credits of taxed transfers."""
        return [each for path in self._taxed_paths for each, _ in (*path.debit, *path.credit)]

    @cached_property
    def rates(self) -> set[StorageField]:
        used = {field for each in self.amounts for field in fields(each)} - self._model.scales
        return {field for field in used if field.variable not in self._model.variables}

    def candidates(self) -> Iterator[Candidate]:
        setters: dict[FlowGraph, Setter] = {}
        for field in self.rates:
            for change in self._setters_of(field):
                setters.setdefault(change.flow, []).append((field, change))
        for changes in setters.values():
            options = list(self._options(changes, {}))
            if self._is_incalculable(changes, options):
                yield self._candidate(changes[0][1])
            if self._pays_a_bonus(options):
                yield replace(self._candidate(changes[0][1]), kind=PowerKind.MINT)
            if steps := self._raising([changes]):
                yield self._candidate(changes[0][1], steps)
            elif steps := self._overcharging(options):
                yield replace(self._candidate(changes[0][1], steps), kind=PowerKind.RESTRICT)
        # Several capped parts can add up.
        if len(setters) > 1 and (steps := self._raising([*setters.values()])):
            yield self._candidate(setters[steps[0].flow][0][1], steps)
        yield from self._switches()

    def _setters_of(self, field: StorageField) -> Iterator[FieldChange]:
        return privileged_writes(self._token, self._access, field, self._model.transfers)

    def _candidate(self, change: FieldChange, steps: list[Step] | None = None) -> Candidate:
        site = PowerSite(self._token, self._access, change.flow, change.nodes)
        return Candidate(PowerKind.RAISE_TAX, site, plans=[steps] if steps else ())

    @cached_property
    def _taxed_paths(self) -> dict[_TaxedPath, list[Node]]:
        paths: dict[_TaxedPath, list[Node]] = {}
        for method in self._model.transfer_methods:
            for node in self._model.balance_endings(method.flow):
                updates = self._model.balance_updates(method.flow.endings[node])
                # A reflection token's second copy of a balance is in other units.
                updates = [
                    m for m in updates if _root(m.slot) == min(_root(n.slot) for n in updates)
                ]
                by_holder = {update.holder: _terms(update.change) for update in updates}
                debit, credit = (
                    by_holder.get(method.sender, ()),
                    by_holder.get(method.recipient, ()),
                )
                taxed = {(each, -factor) for each, factor in debit} != set(credit)
                if debit and taxed and node in self._token.live[method.flow]:
                    paths.setdefault(_TaxedPath(method, debit, credit), []).append(node)
        return paths

    def _raising(self, setters: list[Setter]) -> list[Step]:
        """Search greedily for calls that end in a high tax. Returns none if that fails."""
        settings: Settings = {}
        steps: list[Step] = []
        first = taxes = self._taxes(settings)
        for _ in range(_MOST_ROUNDS):
            before = len(steps)
            for changes in setters:
                options = [
                    (self._taxes(each[0]), *each) for each in self._options(changes, settings)
                ]
                options.sort(key=lambda option: _score(option[0]), reverse=True)
                for raised, changed, step in options[:_MOST_OPTIONS]:
                    high = [c for c, tax in raised.items() if tax >= max(HIGH_TAX, first[c] + 1)]
                    if self._can_happen(high, changed):
                        return [*steps, step]
                if options and _score(options[0][0]) > _score(taxes):
                    taxes, settings, step = options[0]
                    steps.append(step)
            if len(steps) == before:
                break
        return []

    def _options(self, changes: Setter, settings: Settings) -> Iterator[_Option]:
        """Yield calls of one setter that it accepts, each with the rates that result."""
        flow = changes[0][1].flow
        nodes = [node for _, change in changes for node in change.nodes]
        words = numeric_words(flow)[:_MOST_WORDS]
        flags = {w: 1 for w in flow.words if isinstance(w, Term) and abi_type_of(w) == "bool"}
        choices = [(words, flags)]
        if len(words) > 1:
            choices += [
                ([word], flags | dict.fromkeys(words, least)) for word in words for least in (0, 1)
            ]
        divisors = {w for field, c in changes if field in self._divisors for w in leaves(c.value)}
        if divisors and (rest := [word for word in words if word not in divisors]):
            basis = flags | dict.fromkeys(rest, 0) | dict.fromkeys(divisors & {*words}, 10_000)
            choices += [([word], basis) for word in rest]
        for varied, others in choices:
            numbers = accepted_numbers(self._token, flow, nodes, varied, others, settings)
            for number in numbers if varied else numbers[:1]:
                pinned = others | dict.fromkeys(varied, number)
                reached = flow.reached(self._token.env_now(pinned, settings).allows)
                sample = self._sample(settings, pinned)
                written = {
                    field: sample.interval(change.value)
                    for field, change in changes
                    if any(node in reached for node in change.nodes)
                }
                yield {**settings, **written}, Step(flow, pinned)

    def _overcharging(self, options: list[_Option]) -> list[Step]:
        """Find a call that sets a tax above 100%, which shows as a revert and never as a tax."""
        for changed, step in options:
            excessive = [path for path, tax in self._taxes(changed).items() if tax > 100]
            if self._can_happen(excessive, changed, self._checks):
                return [step]
        return []

    def _pays_a_bonus(self, options: list[_Option]) -> bool:
        """Return whether the tax can be made negative, which creates tokens."""
        for changed, _ in options:
            paying = [path for path, tax in self._taxes(changed).items() if tax < -1]
            if self._can_happen(paying, changed):
                return True
        return False

    def _is_incalculable(self, changes: Setter, options: list[_Option]) -> bool:
        """Return whether the setter's reach cannot be computed.

        It may accept no number now, or take the rate from elsewhere, as after a delay.
        """
        values = [change.value for _, change in changes]
        if any(leaves(value, "reply", "memory") for value in values):
            return True
        if any(leaves(value, "argument") for value in values):
            is_split = any(map(_is_fixed_sum, changes[0][1].flow.branches))
            return is_split or not options
        sources = {field for value in values for field in fields(value)} - self.rates
        earlier = (change for field in sources for change in self._token.changes(field))
        return any(leaves(change.value, "argument") for change in earlier)

    def _switches(self) -> Iterator[Candidate]:
        """Find the flags and lists that move a holder onto a path whose tax is already high."""
        taxes = self._taxes({})
        high = [path for path in taxes if taxes[path] >= HIGH_TAX]
        for path in high:
            flow, nodes = path.method.flow, self._taxed_paths[path]
            for branch in dict.fromkeys(flow.branches_before(nodes, self._token.env_ever.allows)):
                for field in fields(branch.condition) - self.rates:
                    if field.variable in self._model.variables:
                        continue
                    usual = {field: exactly(0)} if len(field.variable) > 1 else {}
                    if self._token.env_now(stored=usual).allows(branch):
                        continue
                    if not self._can_happen([path], usual):
                        for change in self._setters_of(field):
                            written = {field: self._token.env_ever.interval(change.value)}
                            if self._can_happen([path], written):
                                yield self._candidate(change)

    @cached_property
    def _checks(self) -> set[BranchCondition]:
        """The branches that depend on a rate, and whose other side reverts."""
        return {
            branch.opposite
            for flow in self._model.transfers
            for node in flow.nodes
            for branch, successor in node.edges
            if branch and not successor.edges and not successor.ending
            if self.rates & fields(branch.condition)
        }

    def _can_happen(
        self, paths: list[_TaxedPath], settings: Settings, waived: Collection[BranchCondition] = ()
    ) -> bool:
        amounts = dict.fromkeys(self._amount_words, self._amount)
        env = self._token.env_now(amounts, settings)

        def passable(branch: BranchCondition) -> bool:
            # Paths that differ only in which rates are zero may have been merged.
            is_zero_check = branch.condition.op != "lt" and self.rates & fields(branch.condition)
            return env.allows(branch) or bool(is_zero_check) or branch in waived

        wanted = {node for path in paths for node in self._taxed_paths[path]}
        flows = {path.method.flow for path in paths}
        return any(flow.can_reach(wanted, passable) for flow in flows)

    def _taxes(self, settings: Settings) -> dict[_TaxedPath, int]:
        """Return each path's tax in whole percent, nudged up to offset the token's rounding."""
        if (key := frozenset(settings.items())) in self._known_taxes:
            return self._known_taxes[key]
        env = self._sample(settings, dict.fromkeys(self._amount_words, self._amount))
        taxes = self._known_taxes[key] = {}
        for path in self._taxed_paths:
            debit, credit = (
                sum(env.interval(each).low * factor for each, factor in side)
                for side in (path.debit, path.credit)
            )
            taxes[path] = (10**5 * (debit + credit) // debit + 1) // 1000 if debit else 0
        return taxes

    def _sample(self, settings: Settings, pinned: Mapping[Term, int]) -> IntervalEnv:
        def value_of(field: StorageField) -> Interval:
            known = settings.get(field) or self._token.stored(field)
            if known.exact is not None:
                return known
            if field in self._model.scales:
                return exactly(min(1 << 160, known.high))
            return exactly(100 if field in self._divisors else 0)

        block = self._token.block
        clock = {TIME: block.timestamp, BLOCK: block.l1_number or block.number}
        return IntervalEnv(
            value_of, {leaf: exactly(n) for leaf, n in (clock | dict(pinned)).items()}
        )

    @cached_property
    def _divisors(self) -> set[StorageField]:
        """The fields that act as denominators. The rate in `amount / (100 / rate)` does not."""
        divisors = _divisors_in(self.amounts)
        inverted = {field for each in _divisors_in(divisors) for field in fields(each)}
        return {field for each in divisors for field in fields(each)} - inverted


def _divisors_in(values: list[Value]) -> list[Value]:
    return [each.args[1] for each in subterms(values) if each.op == "div"]


def _is_fixed_sum(branch: BranchCondition) -> bool:
    """Return whether arguments must add up to a constant, which varying one cannot satisfy."""
    sides = branch.condition.args if branch.condition.op == "eq" else ()
    return (
        any(isinstance(side, int) for side in sides)
        and len(leaves(branch.condition, "argument")) > 1
    )


def _terms(change: LinearSum) -> tuple[tuple[Value, int], ...]:
    return tuple((each, factor) for each, factor in change.items() if factor)


def _root(slot: Value) -> int:
    return locate(slot).variable[0]


def _score(taxes: Mapping[_TaxedPath, int]) -> int:
    return sum(tax if tax <= _WORKABLE else HIGH_TAX for tax in taxes.values())
