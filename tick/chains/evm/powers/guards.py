"""Tests that single someone out: an owner's check, a list, an allowance, a signature."""

from collections.abc import Callable, Collection, Iterable
from typing import NamedTuple

from tick.chains.evm.powers.bytecode.flow import Flow, Node, Test
from tick.chains.evm.powers.bytecode.places import Field, fields, place
from tick.chains.evm.powers.bytecode.terms import CALLER, ORIGIN, Term, Value, leaves
from tick.chains.evm.powers.contract import Contract
from tick.chains.evm.powers.ranges import World, anything, exactly

SENDERS = (CALLER, ORIGIN)


class Guard(NamedTuple):
    test: Test
    mark: Value
    """What the party must equal, or the entry or reply that must not be zero."""
    is_list: bool


def singles_out(
    test: Test, parties: Collection[Value], book: Collection[object] = ()
) -> Guard | None:
    """If an ordinary party would not pass. The variables of `book` count for nothing."""
    condition = test.condition
    if condition.op == "eq" and test.holds:
        for party, mark in (condition.args, condition.args[::-1]):
            if _names(party, parties) and mark != 0 and not _is_input(mark, parties):
                return Guard(test, mark, is_list=False)
    for leaf in leaves(condition, "load", "reply"):
        if leaf.op == "load":
            variable, keys = place(leaf.args[0])
            if variable in book:
                continue
        else:
            keys = leaf.args[0].arguments if leaf.args[0] else ()
        if any(_names(key, parties) for key in keys) and _needs(test, leaf):
            return Guard(test, leaf, is_list=True)
    return None


def shows_consent(test: Test, holder: Value, is_forgeable: Callable[[Field, int], bool]) -> bool:
    """The holder is the caller, signed, or has an entry for the caller, such as an allowance.
    `is_forgeable` is given the entry's field, and the holder's position among its keys."""
    condition = test.condition
    if condition.op == "eq" and test.holds and holder in condition.args:
        other = condition.args[condition.args[0] is holder]
        if other is CALLER or leaves(other, "signer"):
            return True
    for leaf in leaves(condition, "load", "reply"):
        if leaf.op == "load":
            variable, keys = place(leaf.args[0])
            entry = (part for part in fields(condition) if part.variable == variable)
            theirs = {holder, CALLER} <= {*keys} and not any(
                is_forgeable(part, keys.index(holder)) for part in entry
            )
        else:
            # A contract wallet vouches for its own signature.
            theirs = bool(leaf.args[0]) and leaf.args[0].target is holder
        covers = condition.op == "lt" and condition.args[0] is leaf and not test.holds
        if theirs and (covers or _needs(test, leaf)):
            return True
    return False


class Access:
    """Who can get to a place in a function."""

    def __init__(self, contract: Contract, book: Collection[object] = ()) -> None:
        self._contract = contract
        self._book = book
        self._guards: dict[Test, Guard | None] = {}
        self._open: dict[Flow, dict[Node, None]] = {}

    def guard(self, test: Test) -> Guard | None:
        if test not in self._guards:
            signers = leaves(test.condition, "signer")
            self._guards[test] = singles_out(test, (*SENDERS, *signers), self._book)
        return self._guards[test]

    def is_open(self, flow: Flow, nodes: Iterable[Node]) -> bool:
        """To anyone, in a call that succeeds."""
        if flow not in self._open:
            self._open[flow] = dict.fromkeys(flow.between(flow.endings, self.unguarded))
        return any(node in self._open[flow] for node in nodes)

    def owner_fields(self, ignored: Collection[Flow] = ()) -> set[Field]:
        """All that decides who may call a function, other than the ignored ones."""
        tests = (
            test for flow in self._contract.flows if flow not in ignored for test in flow.tests
        )
        return {part for guard in map(self.guard, tests) if guard for part in fields(guard.mark)}

    def unguarded(self, test: Test) -> bool:
        return self._contract.ever.allows(test) and not self.guard(test)


def _names(value: Value, parties: Collection[Value]) -> bool:
    """The party, or a disguise of it such as its hash."""
    if value in parties:
        return True
    found = leaves(value)
    return bool(found.intersection(parties)) and all(
        leaf in parties or leaf.op == "load" for leaf in found
    )


def _is_input(value: Value, parties: Collection[Value]) -> bool:
    return any(
        leaf.op in ("argument", "memory") or leaf in (*SENDERS, *parties) for leaf in leaves(value)
    )


def _needs(test: Test, entry: Term) -> bool:
    """Whether the test fails with this entry at zero, whatever amount is in question."""
    amounts = {leaf: exactly(10**6 & leaf.bits or 1) for leaf in leaves(test.condition, "argument")}
    others = {
        leaf: exactly(10**9) for leaf in leaves(test.condition, "load", "timestamp", "number")
    }
    without = World(anything, others | amounts | {entry: exactly(0)})
    if without.allows(test):
        return False
    return any(
        World(anything, others | amounts | {entry: exactly(word)}).allows(test)
        for word in (1, (1 << 256) - 1, 1 << 200)
    ) or (test.condition.op == "eq" and test.holds)
