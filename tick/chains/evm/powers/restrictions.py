"""Nominates the functions that can close a gate on a holder."""

from collections.abc import Iterator

from tick.chains.evm.powers.bytecode.flow import Test
from tick.chains.evm.powers.bytecode.places import Field, fields
from tick.chains.evm.powers.bytecode.terms import Term, leaves
from tick.chains.evm.powers.candidate import Nominee, Site
from tick.chains.evm.powers.contract import Change
from tick.chains.evm.powers.guards import Access, singles_out
from tick.chains.evm.powers.ledger import Ledger, direction, summed
from tick.chains.evm.powers.ranges import anything, exactly
from tick.chains.evm.powers.revert_conditions import Gate, Gates
from tick.chains.evm.powers.setters import accepted_numbers, levers, numeric_words
from tick.domain.power import PowerKind

_HUGE = 1 << 120


class Restrictions:
    def __init__(self, ledger: Ledger, access: Access, gates: Gates) -> None:
        self._ledger = ledger
        self._token = ledger.token
        self._access = access
        self._gates = gates

    def nominees(self) -> Iterator[Nominee]:
        tests = [
            (test, gate.is_sized)
            for gate in self._gates.rules
            for test in (gate.test, *self._switches(gate), *self._exemptions(gate))
        ]
        tests += [(test, False) for test in self._gates.triggers]
        for test, sized in dict.fromkeys(tests):
            yield from self._setters(test, sized)

    def _setters(self, test: Test, sized: bool) -> Iterator[Nominee]:
        for part in self._gates.settings(test):
            for change in levers(self._token, self._access, part, self._ledger.transfers):
                if self._trips(test, part, change) and not self._locks_a_grant(change):
                    site = Site(self._token, self._access, change.flow, change.nodes)
                    yield Nominee(PowerKind.RESTRICT, site, sized=sized)

    def _switches(self, gate: Gate) -> Iterator[Test]:
        """What turns on a limit, or a bar on a list of pools. Not a list of the exempt."""
        book = self._ledger.variables
        is_limit = (gate.is_sized or gate.is_timed) and self._gates.is_met(gate.test)
        barred = singles_out(gate.test, [gate.leg.recipient], book)
        is_sure = barred or _is_plain_limit(gate)
        for test in (
            self._gates.choices_before(gate) if is_limit or (barred and barred.is_list) else ()
        ):
            parts = fields(test.condition)
            if parts and leaves(test.condition) == leaves(test.condition, "load"):
                is_single = all(len(part.variable) == 1 for part in parts)
                is_flag = is_single and all(part.is_flag for part in parts)
                if is_flag or (
                    is_sure and (is_single or singles_out(test, [gate.leg.sender], book))
                ):
                    yield test

    def _exemptions(self, gate: Gate) -> Iterator[Test]:
        """Where only listed wallets may send to the pool, the list is the lever."""
        if not self._gates.picks_on(gate.leg, gate.test):
            return
        waiting = [gate.beyond]
        for node in waiting:
            for test, beyond in node.edges:
                if test and self._gates.picks_on(gate.leg, test):
                    yield test.opposite
                elif len(waiting) < 20:
                    waiting.append(beyond)

    def _trips(self, test: Test, part: Field, change: Change) -> bool:
        """Whether the change can make the test come out this way, where it need not have."""

        def passes(value: int) -> bool:
            return self._gates.sample(test, {part: exactly(value)}).allows(test)

        top = min(_HUGE, anything(part).high)
        if part.mask.bit_count() == 160 and test.condition.op == "eq":
            # Naming one address as barred. Naming another as exempt, or as owner, bars nobody.
            return (
                test.holds
                and bool(leaves(change.value, "argument"))
                and part not in self._access.owner_fields(self._ledger.transfers)
            )
        if all(map(passes, (0, 1, 2, self._gates.large_amount, top))):
            return False
        current = self._token.stored(part).exact
        written = self._written(part, change) | self._passwords(test, change)
        tripping = [value for value in written if passes(value)]
        if current is not None and passes(current):
            if test.condition.op != "lt":
                return bool(tripping) and self._gates.world.allows(test.opposite)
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
            worlds = (self._gates.sample(None, pinned=dict.fromkeys(words, n)) for n in numbers)
            return {bound for world in worlds for bound in world.range(value)}
        if chosen or part in fields(value):
            return {0, 1, self._gates.large_amount, min(_HUGE, anything(part).high)}
        return set(self._gates.sample(None).range(value))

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


def _is_plain_limit(gate: Gate) -> bool:
    """As opposed to a check on the token's own arithmetic or books."""
    condition, amount = gate.test.condition, gate.leg.amount
    sides = [each for each in condition.args if isinstance(each, Term)]
    is_computed = any(side is not amount and amount in leaves(side) for side in sides)
    return not is_computed and all(len(part.variable) == 1 for part in fields(condition))
