"""Works out how high the tax can be set, and nominates the calls that take it to a high level."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from tick.chains.evm.powers.bytecode.calldata import kind_of
from tick.chains.evm.powers.bytecode.flow import Flow, Node, Test
from tick.chains.evm.powers.bytecode.places import Field, fields, place
from tick.chains.evm.powers.bytecode.terms import Term, Value, leaves, subterms
from tick.chains.evm.powers.candidate import Nominee, Site, Step
from tick.chains.evm.powers.contract import BLOCK, TIME, Change
from tick.chains.evm.powers.guards import Access
from tick.chains.evm.powers.ledger import Ledger, Leg, Sum
from tick.chains.evm.powers.ranges import Range, World, exactly
from tick.chains.evm.powers.setters import accepted_numbers, levers, numeric_words
from tick.domain.power import HIGH_TAX, PowerKind

Settings = Mapping[Field, Range]
Setter = list[tuple[Field, Change]]
"""The rates that one function writes."""
_Option = tuple[Settings, Step]
"""What a call leaves the rates at."""
_MOST_OPTIONS = 6
_MOST_ROUNDS = 12
_MOST_WORDS = 8
# Past this a transfer tends to fail, which would prove no tax.
_WORKABLE = 95


class _Charge(NamedTuple):
    """One way through a transfer, by what it takes from the sender and gives the recipient."""

    leg: Leg
    debit: tuple[tuple[Value, int], ...]
    credit: tuple[tuple[Value, int], ...]


class Taxes:
    def __init__(self, ledger: Ledger, access: Access, supply: int) -> None:
        self._ledger = ledger
        self._token = ledger.token
        self._access = access
        self._amount = max(supply // 10**4, 10**6) if supply else 10**18
        self._amount_words = [leg.amount for leg in ledger.legs if isinstance(leg.amount, Term)]
        self._known_taxes: dict[object, dict[_Charge, int]] = {}

    @cached_property
    def amounts(self) -> list[Value]:
        """All that goes into what a taxed transfer moves."""
        return [each for charge in self._charges for each, _ in (*charge.debit, *charge.credit)]

    @cached_property
    def rates(self) -> set[Field]:
        used = {part for each in self.amounts for part in fields(each)} - self._ledger.scales
        return {part for part in used if part.variable not in self._ledger.variables}

    def nominees(self) -> Iterator[Nominee]:
        setters: dict[Flow, Setter] = {}
        for part in self.rates:
            for change in self._levers(part):
                setters.setdefault(change.flow, []).append((part, change))
        for changes in setters.values():
            options = list(self._options(changes, {}))
            if self._is_incalculable(changes, options):
                yield self._nominee(changes[0][1])
            if self._pays_a_bonus(options):
                yield replace(self._nominee(changes[0][1]), kind=PowerKind.MINT)
            if steps := self._raising([changes]):
                yield self._nominee(changes[0][1], steps)
            elif steps := self._overcharging(options):
                yield replace(self._nominee(changes[0][1], steps), kind=PowerKind.RESTRICT)
        # Several capped parts can add up.
        if len(setters) > 1 and (steps := self._raising([*setters.values()])):
            yield self._nominee(setters[steps[0].flow][0][1], steps)
        yield from self._switches()

    def _levers(self, part: Field) -> Iterator[Change]:
        return levers(self._token, self._access, part, self._ledger.transfers)

    def _nominee(self, change: Change, steps: list[Step] | None = None) -> Nominee:
        site = Site(self._token, self._access, change.flow, change.nodes)
        return Nominee(PowerKind.RAISE_TAX, site, plans=[steps] if steps else ())

    @cached_property
    def _charges(self) -> dict[_Charge, list[Node]]:
        charges: dict[_Charge, list[Node]] = {}
        for leg in self._ledger.legs:
            for node in self._ledger.moving(leg.flow):
                moves = self._ledger.moves(leg.flow.endings[node])
                # A reflection token's second copy of a balance is in other units.
                moves = [m for m in moves if _root(m.slot) == min(_root(n.slot) for n in moves)]
                by_holder = {move.holder: _terms(move.change) for move in moves}
                debit, credit = by_holder.get(leg.sender, ()), by_holder.get(leg.recipient, ())
                taxed = {(each, -factor) for each, factor in debit} != set(credit)
                if debit and taxed and node in self._token.live[leg.flow]:
                    charges.setdefault(_Charge(leg, debit, credit), []).append(node)
        return charges

    def _raising(self, setters: list[Setter]) -> list[Step]:
        """Calls that end in a high tax, each chosen as the one that raises it most."""
        settings: Settings = {}
        steps: list[Step] = []
        first = taxes = self._taxes(settings)
        for _ in range(_MOST_ROUNDS):
            before = len(steps)
            for changes in setters:
                options = [
                    (self._taxes(each[0]), *each) for each in self._options(changes, settings)
                ]
                options.sort(key=lambda option: _merit(option[0]), reverse=True)
                for raised, changed, step in options[:_MOST_OPTIONS]:
                    high = [c for c, tax in raised.items() if tax >= max(HIGH_TAX, first[c] + 1)]
                    if self._can_happen(high, changed):
                        return [*steps, step]
                if options and _merit(options[0][0]) > _merit(taxes):
                    taxes, settings, step = options[0]
                    steps.append(step)
            if len(steps) == before:
                break
        return []

    def _options(self, changes: Setter, settings: Settings) -> Iterator[_Option]:
        flow = changes[0][1].flow
        nodes = [node for _, change in changes for node in change.nodes]
        words = numeric_words(flow)[:_MOST_WORDS]
        flags = {w: 1 for w in flow.words if isinstance(w, Term) and kind_of(w) == "bool"}
        choices = [(words, flags)]
        if len(words) > 1:
            choices += [
                ([word], flags | dict.fromkeys(words, least)) for word in words for least in (0, 1)
            ]
        divisors = {w for part, c in changes if part in self._divisors for w in leaves(c.value)}
        if divisors and (rest := [word for word in words if word not in divisors]):
            basis = flags | dict.fromkeys(rest, 0) | dict.fromkeys(divisors & {*words}, 10_000)
            choices += [([word], basis) for word in rest]
        for varied, others in choices:
            numbers = accepted_numbers(self._token, flow, nodes, varied, others, settings)
            for number in numbers if varied else numbers[:1]:
                pinned = others | dict.fromkeys(varied, number)
                reached = flow.reached(self._token.world(pinned, settings).allows)
                sample = self._sample(settings, pinned)
                written = {
                    part: sample.range(change.value)
                    for part, change in changes
                    if any(node in reached for node in change.nodes)
                }
                yield {**settings, **written}, Step(flow, pinned)

    def _overcharging(self, options: list[_Option]) -> list[Step]:
        """A rate that takes more than is sent fails the transfer, and so never shows as a tax."""
        for changed, step in options:
            excessive = [charge for charge, tax in self._taxes(changed).items() if tax > 100]
            if self._can_happen(excessive, changed, self._checks):
                return [step]
        return []

    def _pays_a_bonus(self, options: list[_Option]) -> bool:
        """A tax below zero creates tokens."""
        for changed, _ in options:
            paying = [charge for charge, tax in self._taxes(changed).items() if tax < -1]
            if self._can_happen(paying, changed):
                return True
        return False

    def _is_incalculable(self, changes: Setter, options: list[_Option]) -> bool:
        """It accepts no number now, or takes the rate from elsewhere, as after a delay."""
        values = [change.value for _, change in changes]
        if any(leaves(value, "reply", "memory") for value in values):
            return True
        if any(leaves(value, "argument") for value in values):
            is_split = any(map(_is_fixed_sum, changes[0][1].flow.tests))
            return is_split or not options
        sources = {part for value in values for part in fields(value)} - self.rates
        earlier = (change for part in sources for change in self._token.changes(part))
        return any(leaves(change.value, "argument") for change in earlier)

    def _switches(self) -> Iterator[Nominee]:
        """Flags and lists that put a holder on a way whose tax is high already."""
        taxes = self._taxes({})
        high = [charge for charge in taxes if taxes[charge] >= HIGH_TAX]
        for charge in high:
            flow, nodes = charge.leg.flow, self._charges[charge]
            for test in dict.fromkeys(flow.tests_before(nodes, self._token.ever.allows)):
                for part in fields(test.condition) - self.rates:
                    if part.variable in self._ledger.variables:
                        continue
                    usual = {part: exactly(0)} if len(part.variable) > 1 else {}
                    if self._token.world(stored=usual).allows(test):
                        continue
                    if not self._can_happen([charge], usual):
                        for change in self._levers(part):
                            written = {part: self._token.ever.range(change.value)}
                            if self._can_happen([charge], written):
                                yield self._nominee(change)

    @cached_property
    def _checks(self) -> set[Test]:
        """The tests on what a rate comes to, where the other side fails the transfer."""
        return {
            test.opposite
            for flow in self._ledger.transfers
            for node in flow.nodes
            for test, beyond in node.edges
            if test and not beyond.edges and not beyond.ending
            if self.rates & fields(test.condition)
        }

    def _can_happen(
        self, charges: list[_Charge], settings: Settings, waived: Collection[Test] = ()
    ) -> bool:
        amounts = dict.fromkeys(self._amount_words, self._amount)
        world = self._token.world(amounts, settings)

        def passable(test: Test) -> bool:
            # Paths that differ only in which rates are zero may have been merged.
            is_zero_test = test.condition.op != "lt" and self.rates & fields(test.condition)
            return world.allows(test) or bool(is_zero_test) or test in waived

        wanted = {node for charge in charges for node in self._charges[charge]}
        flows = {charge.leg.flow for charge in charges}
        return any(flow.gets_to(wanted, passable) for flow in flows)

    def _taxes(self, settings: Settings) -> dict[_Charge, int]:
        """In whole percent, with a little added so that a token's own rounding hides nothing."""
        if (key := frozenset(settings.items())) in self._known_taxes:
            return self._known_taxes[key]
        world = self._sample(settings, dict.fromkeys(self._amount_words, self._amount))
        taxes = self._known_taxes[key] = {}
        for charge in self._charges:
            debit, credit = (
                sum(world.range(each).low * factor for each, factor in side)
                for side in (charge.debit, charge.credit)
            )
            taxes[charge] = (10**5 * (debit + credit) // debit + 1) // 1000 if debit else 0
        return taxes

    def _sample(self, settings: Settings, pinned: Mapping[Term, int]) -> World:
        def value_of(part: Field) -> Range:
            known = settings.get(part) or self._token.stored(part)
            if known.exact is not None:
                return known
            if part in self._ledger.scales:
                return exactly(min(1 << 160, known.high))
            return exactly(100 if part in self._divisors else 0)

        block = self._token.block
        clock = {TIME: block.timestamp, BLOCK: block.l1_number or block.number}
        return World(value_of, {leaf: exactly(n) for leaf, n in (clock | dict(pinned)).items()})

    @cached_property
    def _divisors(self) -> set[Field]:
        """Not a rate that divides the divisor, as in `amount / (100 / rate)`."""
        divisors = _divisors_in(self.amounts)
        inverted = {part for each in _divisors_in(divisors) for part in fields(each)}
        return {part for each in divisors for part in fields(each)} - inverted


def _divisors_in(values: list[Value]) -> list[Value]:
    return [each.args[1] for each in subterms(values) if each.op == "div"]


def _is_fixed_sum(test: Test) -> bool:
    """Arguments that must add up exactly, which trying one at a time cannot explore."""
    sides = test.condition.args if test.condition.op == "eq" else ()
    return (
        any(isinstance(side, int) for side in sides) and len(leaves(test.condition, "argument")) > 1
    )


def _terms(change: Sum) -> tuple[tuple[Value, int], ...]:
    return tuple((each, factor) for each, factor in change.items() if factor)


def _root(slot: Value) -> int:
    return place(slot).variable[0]


def _merit(taxes: Mapping[_Charge, int]) -> int:
    return sum(tax if tax <= _WORKABLE else HIGH_TAX for tax in taxes.values())
