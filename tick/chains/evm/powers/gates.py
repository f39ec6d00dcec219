"""Nominates the functions that can make a holder's transfer fail."""

from collections.abc import Iterator, Mapping
from functools import cached_property, partial
from typing import NamedTuple

from tick.chains.evm.powers.bytecode.flow import Node, Passable, Test
from tick.chains.evm.powers.bytecode.places import Field, fields
from tick.chains.evm.powers.bytecode.terms import (
    ADDRESS,
    CALLER,
    ORIGIN,
    THIS,
    Term,
    leaves,
    subterms,
)
from tick.chains.evm.powers.contract import BLOCK, TIME, Change
from tick.chains.evm.powers.guards import SENDERS, Access, singles_out
from tick.chains.evm.powers.ledger import Ledger, Leg, direction, summed
from tick.chains.evm.powers.levers import accepted_numbers, levers, numeric_words
from tick.chains.evm.powers.nominee import Nominee, Site
from tick.chains.evm.powers.ranges import Range, World, anything, exactly
from tick.domain.power import PowerKind

_SOME_TIME = 1_800_000_000
_HUGE = 1 << 120
_SURROUNDINGS = ("gasprice", "basefee", "gas", "gaslimit", "balance", "selfbalance")


class Gate(NamedTuple):
    """A test after which an ordinary holder's transfer cannot succeed."""

    leg: Leg
    node: Node
    test: Test
    beyond: Node


class Gates:
    def __init__(self, ledger: Ledger, access: Access, supply: int) -> None:
        self._ledger = ledger
        self._token = ledger.token
        self._access = access
        self._amount = supply // 4 or 1000
        self._legs = [leg.flow for leg in ledger.legs]
        self._working: set[Test] = set()
        """The tests after which a holder's transfer can succeed. Found with the gates."""

    @cached_property
    def all(self) -> list[Gate]:
        calls = self._ledger.sale_calls.items()
        return [gate for leg, goals in calls for gate in self._gates_of(leg, goals)]

    @cached_property
    def rules(self) -> list[Gate]:
        """The gates that are more than arithmetic, balances and allowances."""
        kinds = {(gate.test, bool(gate.beyond.edges)): gate for gate in self.all}
        rules = {kind for kind, gate in kinds.items() if self._is_rule(gate)}
        gates = [gate for gate in self.all if (gate.test, bool(gate.beyond.edges)) in rules]
        # A test that repeats one already passed, such as a list's bounds in a loop, never fails.
        return [g for g in gates if g.test.opposite not in g.leg.flow.always_passed(g.node)]

    def nominees(self) -> Iterator[Nominee]:
        tests = [
            (test, self.is_sized(gate))
            for gate in self.rules
            for test in (gate.test, *self._switches(gate), *self._exemptions(gate))
        ]
        tests += [(test, False) for test in self.triggers]
        for test, sized in dict.fromkeys(tests):
            yield from self._setters(test, sized)

    @cached_property
    def triggers(self) -> list[Test]:
        """The tests that lead to a bar on the pool, or on contracts, as a sale would meet."""
        bars = {gate.test for gate in {g.test: g for g in self.all}.values() if _is_bar(gate)}
        return [test for gate in self.all if gate.test in bars for test in self._before(gate)]

    @staticmethod
    def is_sized(gate: Gate) -> bool:
        return gate.leg.amount in leaves(gate.test.condition)

    @staticmethod
    def is_timed(gate: Gate) -> bool:
        return not {TIME, BLOCK}.isdisjoint(leaves(gate.test.condition))

    def _setters(self, test: Test, sized: bool) -> Iterator[Nominee]:
        for part in self.settings(test):
            for change in levers(self._token, self._access, part, self._legs):
                if self._trips(test, part, change) and not self._locks_a_grant(change):
                    site = Site(self._token, self._access, change.flow, change.nodes)
                    yield Nominee(PowerKind.RESTRICT, site, sized=sized)

    @cached_property
    def _world(self) -> World:
        """Without state, a switch that only goes one way is taken to have been thrown."""
        if self._token.has_state:
            return self._token.ever
        spans = {}
        for part in self._token.read_fields:
            written = [self._token.ever.range(each.value) for each in self._token.changes(part)]
            if written and len(part.variable) == 1:
                spans[part] = Range(min(written)[0], max(high for _, high in written))
        return self._token.future(spans)

    def _gates_of(self, leg: Leg, goals: list[Node]) -> Iterator[Gate]:
        flow = leg.flow
        special = {test for test in flow.tests if self._singles_out(leg, test)}
        # A switch that was taken as thrown may be one that stops every holder.
        for allows in (self._world.allows, self._token.ever.allows):
            good = flow.leading_to(goals, partial(_is_ordinary, special, allows))
            if flow.start in good:
                break
        if flow.start not in good:
            good = flow.leading_to(goals, allows)
        for node in flow.reached(allows):
            for test, beyond in node.edges if node in good else ():
                if test and beyond in good:
                    self._working.add(test)
                elif test and allows(test):
                    yield Gate(leg, node, test, beyond)

    def _singles_out(self, leg: Leg, test: Test) -> bool:
        parties = (leg.sender, leg.recipient, *SENDERS)
        return singles_out(test, parties, self._ledger.variables) is not None

    def settings(self, test: Test) -> list[Field]:
        ledger = self._ledger
        others = fields(test.condition) - self._amounts - ledger.scales - ledger.supply
        return [part for part in others if part.variable not in ledger.variables]

    @cached_property
    def _amounts(self) -> set[Field]:
        """Rates and the like. The arithmetic on them can fail, but they are for the tax check."""
        endings = (ending for flow in self._legs for ending in flow.endings.values())
        moved = {
            each for end in endings for move in self._ledger.moves(end) for each in move.change
        }
        return {part for each in moved for part in fields(each)}

    def _is_rule(self, gate: Gate) -> bool:
        condition = gate.test.condition
        # Checks for overflow divide a product again.
        if any(
            each.op == "eq" and any(_is_quotient(side) for side in each.args)
            for each in subterms([condition])
        ):
            return False
        used = leaves(condition)
        if self.is_timed(gate) or self.settings(gate.test):
            return True
        if self._singles_out(gate.leg, gate.test):
            return bool(gate.beyond.edges)
        return gate.leg.amount in used and condition.op == "lt" and self._is_met(gate.test)

    def _is_met(self, test: Test) -> bool:
        return self.sample(test).allows(test)

    def _switches(self, gate: Gate) -> Iterator[Test]:
        """What turns on a limit, or a bar on a list of pools. Not a list of the exempt."""
        book = self._ledger.variables
        is_limit = (self.is_sized(gate) or self.is_timed(gate)) and self._is_met(gate.test)
        barred = singles_out(gate.test, [gate.leg.recipient], book)
        is_sure = barred or _is_plain_limit(gate)
        for test in self._before(gate) if is_limit or (barred and barred.is_list) else ():
            parts = fields(test.condition)
            if parts and leaves(test.condition) == leaves(test.condition, "load"):
                is_single = all(len(part.variable) == 1 for part in parts)
                is_flag = is_single and all(part.mask.bit_count() <= 8 for part in parts)
                if is_flag or (
                    is_sure and (is_single or singles_out(test, [gate.leg.sender], book))
                ):
                    yield test

    def _before(self, gate: Gate) -> Iterator[Test]:
        """The choices on every way to it, where transfers work on the other side too."""
        passed = gate.leg.flow.always_passed(gate.node)
        return (test for test in passed if test.opposite in self._working)

    def _exemptions(self, gate: Gate) -> Iterator[Test]:
        """Where only listed wallets may send to the pool, the list is the lever."""
        if not self._singles_out(gate.leg, gate.test):
            return
        waiting = [gate.beyond]
        for node in waiting:
            for test, beyond in node.edges:
                if test and self._singles_out(gate.leg, test):
                    yield test.opposite
                elif len(waiting) < 20:
                    waiting.append(beyond)

    def _trips(self, test: Test, part: Field, change: Change) -> bool:
        """Whether the change can make the test come out this way, where it need not have."""

        def passes(value: int) -> bool:
            return self.sample(test, {part: exactly(value)}).allows(test)

        top = min(_HUGE, anything(part).high)
        if part.mask.bit_count() == 160 and test.condition.op == "eq":
            # Naming one address as barred. Naming another as exempt, or as owner, bars nobody.
            return (
                test.holds
                and bool(leaves(change.value, "argument"))
                and part not in self._access.owner_fields(self._legs)
            )
        if all(map(passes, (0, 1, 2, self._amount, top))):
            return False
        current = self._token.stored(part).exact
        written = self._written(part, change) | self._passwords(test, change)
        tripping = [value for value in written if passes(value)]
        if current is not None and passes(current):
            if test.condition.op != "lt":
                return bool(tripping) and self._world.allows(test.opposite)
            return any(value > current if passes(top) else value < current for value in tripping)
        return bool(tripping)

    def _written(self, part: Field, change: Change) -> set[int]:
        flow, nodes, _, value = change
        chosen = leaves(value, "argument", "memory", "reply")
        words = [word for word in numeric_words(flow) if word in chosen]
        if (
            words
            and not self._ledger.moving(flow)
            and (numbers := accepted_numbers(self._token, flow, nodes, words))
        ):
            worlds = (self.sample(None, pinned=dict.fromkeys(words, n)) for n in numbers)
            return {bound for world in worlds for bound in world.range(value)}
        if chosen or part in fields(value):
            return {0, 1, self._amount, min(_HUGE, anything(part).high)}
        return set(self.sample(None).range(value))

    def _passwords(self, test: Test, change: Change) -> set[int]:
        """The very numbers that the test looks for, if the change can write them."""
        words = leaves(change.value, "argument")
        sought = test.condition.args if words and test.condition.op == "eq" else ()
        numbers = [each for each in sought if isinstance(each, int)]
        worlds = {number: self._token.world(dict.fromkeys(words, number)) for number in numbers}
        return {n for n, world in worlds.items() if change.flow.gets_to(change.nodes, world.allows)}

    def _locks_a_grant(self, change: Change) -> bool:
        """Vesting locks just the tokens that the same call gives."""
        keys, locked = change.write.place.keys, summed(change.value)
        moves = self._ledger.moves(change.flow.endings[change.nodes[0]])
        return any(
            keys[:1] == (move.holder,)
            and direction(move.change) > 0
            and all(locked[each] == factor for each, factor in (+move.change).items())
            for move in moves
        )

    def sample(
        self, test: Test | None, stored: Mapping[Field, Range] = {}, pinned: Mapping[Term, int] = {}
    ) -> World:
        """An ordinary, large transfer, with plausible values for all that is not known."""
        time = self._token.block.timestamp if self._token.has_state else _SOME_TIME

        def value_of(part: Field) -> Range:
            known = stored.get(part) or self._token.stored(part)
            if known.exact is not None:
                return known
            if part.variable in self._ledger.variables:
                return exactly(self._amount)
            return exactly(min(time, known.high))

        inputs = leaves(test.condition, "argument") if test else ()
        pins = {leaf: self._amount for leaf in inputs if leaf.bits != ADDRESS}
        pins |= dict.fromkeys(leaves(test.condition, *_SURROUNDINGS), 10**9) if test else {}
        pins |= {TIME: time, BLOCK: time, **pinned}
        return World(value_of, {leaf: exactly(value) for leaf, value in pins.items()})


def _is_plain_limit(gate: Gate) -> bool:
    """As opposed to a check on the token's own arithmetic or books."""
    condition, amount = gate.test.condition, gate.leg.amount
    sides = [each for each in condition.args if isinstance(each, Term)]
    is_computed = any(side is not amount and amount in leaves(side) for side in sides)
    return not is_computed and all(len(part.variable) == 1 for part in fields(condition))


def _is_bar(gate: Gate) -> bool:
    condition, leg = gate.test.condition, gate.leg
    if guard := singles_out(gate.test, [leg.recipient]):
        return not guard.is_list and guard.mark is not THIS
    sizes = leaves(condition, "extcodesize")
    if gate.test.holds and any(size.args[0] in (leg.recipient, CALLER) for size in sizes):
        return True
    # A sale is sent by a router.
    sides = {*condition.args} if condition.op == "eq" and not gate.test.holds else set()
    return CALLER in sides and bool(sides & {ORIGIN, leg.sender} - {CALLER})


def _is_ordinary(special: set[Test], allows: Passable, test: Test) -> bool:
    return test not in special and allows(test)


def _is_quotient(value: object) -> bool:
    return isinstance(value, Term) and value.op == "div"
