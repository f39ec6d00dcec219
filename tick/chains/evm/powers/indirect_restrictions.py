"""Nominates the ways to stop sales that look like no rule: a date, a signal in someone's balance, a
sum that overflows, a loop that uses up the gas, an answer of false, and a cancelled allowance."""

from collections.abc import Iterable, Iterator

from tick.chains.evm.powers.bytecode.flow import Test
from tick.chains.evm.powers.bytecode.places import Field, fields, place
from tick.chains.evm.powers.bytecode.terms import CALLER, WORD, Term, leaves
from tick.chains.evm.powers.candidate import Nominee, Site, Step
from tick.chains.evm.powers.contract import BLOCK, TIME, Change
from tick.chains.evm.powers.guards import Access
from tick.chains.evm.powers.ledger import Ledger
from tick.chains.evm.powers.ranges import World, anything, exactly
from tick.chains.evm.powers.revert_conditions import Gate, Gates
from tick.chains.evm.powers.setters import accepted_numbers, levers, numeric_words
from tick.domain.power import PowerKind

_TOO_MANY_ROUNDS = 50_000
# In seconds or blocks: thirty years.
_LIFETIME = 10**9


class Snares:
    def __init__(self, ledger: Ledger, access: Access, gates: Gates) -> None:
        self._ledger = ledger
        self._token = ledger.token
        self._access = access
        self._gates = gates

    def nominees(self) -> Iterator[Nominee]:
        gates = {gate.test: gate for gate in self._gates.all}
        is_timed = any(map(self._awaits_its_time, (*gates, *self._gates.triggers)))
        if is_timed or any(map(self._awaits_a_signal, gates.values())):
            yield Nominee(PowerKind.RESTRICT)
        yield from self._overflowing(gates)
        yield from self._exhausting()
        yield from map(self._nominee, (*self._false_answers(), *self._cancellations()))

    def _overflowing(self, failures: Iterable[Test]) -> Iterator[Nominee]:
        settings = ((test, part) for test in failures for part in self._gates.settings(test))
        for part in {part for test, part in settings if self._overflows(test, part)}:
            for change, words in self._setters(part):
                pinned = dict.fromkeys(words, WORD)
                world = self._token.world(pinned)
                is_accepted = change.flow.gets_to(change.nodes, world.allows)
                if is_accepted and world.exact(change.value) == WORD:
                    yield self._nominee(change, pinned)

    def _exhausting(self) -> Iterator[Nominee]:
        counts = (test for leg in self._ledger.sale_calls for test in leg.flow.counts)
        for part in {part for test in counts for part in self._gates.settings(test)}:
            for change, words in self._setters(part):
                numbers = accepted_numbers(self._token, change.flow, change.nodes, words)
                if numbers and numbers[-1] >= _TOO_MANY_ROUNDS:
                    yield self._nominee(change, dict.fromkeys(words, numbers[-1]))

    def _false_answers(self) -> Iterator[Change]:
        answers = (
            ending.returned or 0
            for flow in self._ledger.transfers
            for ending in flow.endings.values()
        )
        for part in {part for answer in answers for part in fields(answer)}:
            yield from levers(self._token, self._access, part, self._ledger.transfers)

    def _cancellations(self) -> Iterator[Change]:
        for variable in self._ledger.allowances:
            for change in self._token.changes(Field(variable, WORD)):
                is_anothers = any(leaves(key, "argument") for key in change.write.place.keys[:1])
                is_guarded = not self._access.is_open(change.flow, change.nodes)
                if (
                    change.value == 0
                    and is_anothers
                    and is_guarded
                    and change.flow not in self._ledger.transfers
                ):
                    yield change

    def _overflows(self, test: Test, part: Field) -> bool:
        """Only the very largest setting fails it. A lesser one would make it a rule."""
        if part.mask != WORD:
            return False
        largest, large = (self._gates.sample(test, {part: exactly(n)}) for n in (WORD, 1 << 120))
        return largest.allows(test) and not large.allows(test)

    def _setters(self, part: Field) -> Iterator[tuple[Change, list[Term]]]:
        """Each with the arguments that go into the setting."""
        for change in levers(self._token, self._access, part, self._ledger.transfers):
            words = [word for word in numeric_words(change.flow) if word in leaves(change.value)]
            if words and part not in fields(change.value):
                yield change, words

    def _awaits_its_time(self, test: Test) -> bool:
        """It cannot come out this way yet, but will with nothing changed."""
        token = self._token
        if not token.has_state or {TIME, BLOCK}.isdisjoint(leaves(test.condition)):
            return False
        clock = {leaf: token.world().range(leaf).low + _LIFETIME for leaf in (TIME, BLOCK)}
        return not token.world().allows(test) and token.world(clock).allows(test)

    def _awaits_a_signal(self, gate: Gate) -> bool:
        """It fails once an account that is no party to the transfer has something."""
        signals = list(leaves(gate.test.condition))
        if len(signals) != 1 or not self._is_signal(signal := signals[0], gate):
            return False
        quiet, *raised = (World(anything, {signal: exactly(n)}) for n in (0, 1, 10**18, 1 << 120))
        return not quiet.allows(gate.test) and any(each.allows(gate.test) for each in raised)

    def _is_signal(self, leaf: Term, gate: Gate) -> bool:
        parties = (gate.leg.sender, gate.leg.recipient, CALLER)
        if leaf.op == "load":
            variable, keys = place(leaf.args[0])
            # The items of a list are holders whose balances a reflection token adds up.
            is_listed = any(len(part.variable) > 1 for key in keys for part in fields(key))
            return (
                variable in self._ledger.variables
                and {*parties}.isdisjoint(keys[:1])
                and not is_listed
            )
        return leaf.op == "selfbalance" or (
            leaf.op in ("balance", "extcodesize")
            and not leaves(leaf.args[0], "argument", "caller", "origin")
        )

    def _nominee(self, change: Change, pinned: dict[Term, int] | None = None) -> Nominee:
        site = Site(self._token, self._access, change.flow, change.nodes)
        return Nominee(
            PowerKind.RESTRICT, site, plans=[[Step(change.flow, pinned)]] if pinned else ()
        )
