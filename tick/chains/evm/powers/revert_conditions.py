"""Finds the tests at which an ordinary holder's transfer or sale can fail."""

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
from tick.chains.evm.powers.contract import BLOCK, TIME
from tick.chains.evm.powers.guards import SENDERS, singles_out
from tick.chains.evm.powers.ledger import Ledger, Leg
from tick.chains.evm.powers.ranges import Range, World, exactly

_SOME_TIME = 1_800_000_000
_SURROUNDINGS = ("gasprice", "basefee", "gas", "gaslimit", "balance", "selfbalance")


class Gate(NamedTuple):
    """A test after which an ordinary holder's transfer cannot succeed."""

    leg: Leg
    node: Node
    test: Test
    beyond: Node

    @property
    def is_sized(self) -> bool:
        return self.leg.amount in leaves(self.test.condition)

    @property
    def is_timed(self) -> bool:
        return not {TIME, BLOCK}.isdisjoint(leaves(self.test.condition))


class Gates:
    def __init__(self, ledger: Ledger, supply: int) -> None:
        self._ledger = ledger
        self._token = ledger.token
        self.large_amount = supply // 4 or 1000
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

    @cached_property
    def triggers(self) -> list[Test]:
        """The tests that lead to a bar on the pool, or on contracts, as a sale would meet."""
        groups: dict[tuple[Leg, Test], list[Gate]] = {}
        for gate in self.all:
            groups.setdefault((gate.leg, gate.test), []).append(gate)
        return [
            test for gates in groups.values() if _is_bar(gates[0]) for test in self._into(gates)
        ]

    def _into(self, gates: list[Gate]) -> Iterator[Test]:
        """Those whose other side works, and avoids the gates or, as in `a || b`, still can."""
        flow, nodes = gates[0].leg.flow, {gate.node for gate in gates}
        leading = flow.leading_to(nodes, lambda _: True)
        goals = self._ledger.sale_calls[gates[0].leg]
        free = flow.leading_to(goals, lambda _: True, avoiding=nodes)
        for node in leading.keys() - nodes:
            others = {test: beyond for test, beyond in node.edges if test}
            for test, beyond in others.items():
                other = others.get(test.opposite)
                if (
                    beyond in leading
                    and other in free
                    and (other not in leading or beyond in nodes)
                ):
                    yield test

    @cached_property
    def world(self) -> World:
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
        special = {test for test in flow.tests if self.picks_on(leg, test)}
        # A switch that was taken as thrown may be one that stops every holder.
        for allows in (self.world.allows, self._token.ever.allows):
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

    def picks_on(self, leg: Leg, test: Test) -> bool:
        parties = (leg.sender, leg.recipient, *SENDERS)
        return singles_out(test, parties, self._ledger.variables) is not None

    def settings(self, test: Test) -> list[Field]:
        ledger = self._ledger
        others = fields(test.condition) - self._amounts - ledger.scales - ledger.supply
        return [part for part in others if part.variable not in ledger.variables]

    @cached_property
    def _amounts(self) -> set[Field]:
        """Rates and the like. The arithmetic on them can fail, but they are for the tax check."""
        endings = (ending for flow in self._ledger.transfers for ending in flow.endings.values())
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
        if gate.is_timed or self.settings(gate.test):
            return True
        if self.picks_on(gate.leg, gate.test):
            return bool(gate.beyond.edges)
        return gate.leg.amount in used and condition.op == "lt" and self.is_met(gate.test)

    def is_met(self, test: Test) -> bool:
        return self.sample(test).allows(test)

    def choices_before(self, gate: Gate) -> Iterator[Test]:
        """The choices on every way to it, where transfers work on the other side too."""
        passed = gate.leg.flow.always_passed(gate.node)
        return (test for test in passed if test.opposite in self._working)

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
                return exactly(self.large_amount)
            return exactly(min(time, known.high))

        inputs = leaves(test.condition, "argument") if test else ()
        pins = {leaf: self.large_amount for leaf in inputs if leaf.bits != ADDRESS}
        pins |= dict.fromkeys(leaves(test.condition, *_SURROUNDINGS), 10**9) if test else {}
        pins |= {TIME: time, BLOCK: time, **pinned}
        return World(value_of, {leaf: exactly(value) for leaf, value in pins.items()})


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
