"""Recognises access control: owner checks, lists, allowances and signatures.

It also finds the privileged setters of a storage field, and the values that they accept.
"""

from collections.abc import Callable, Collection, Iterable, Iterator
from typing import NamedTuple

from propcache import cached_property

from tick.chains.evm.powers.bytecode.flow import BranchCondition, FlowGraph, Node
from tick.chains.evm.powers.bytecode.intervals import IntervalEnv, anything, exactly
from tick.chains.evm.powers.bytecode.storage_layout import StorageField, Variable, fields, locate
from tick.chains.evm.powers.bytecode.terms import CALLER, ORIGIN, Term, Value, leaves, subterms
from tick.chains.evm.powers.contract import Contract, FieldChange

SENDERS = (CALLER, ORIGIN)


class Guard(NamedTuple):
    """A branch that only particular accounts pass."""

    branch: BranchCondition
    required: Value
    """The value that the account must equal, or the entry or reply that must be non-zero."""
    is_list: bool


def find_guard(
    branch: BranchCondition, parties: Collection[Value], accounting: Collection[object] = ()
) -> Guard | None:
    """Return a guard if the branch passes only for particular values of `parties`.

    Reads of `accounting`, the variables for balances and allowances, do not make a guard.
    """
    condition = branch.condition
    if condition.op == "eq" and branch.holds:
        for party, required in (condition.args, condition.args[::-1]):
            if _names(party, parties) and required != 0 and not _is_input(required, parties):
                return Guard(branch, required, is_list=False)
    for leaf in leaves(condition, "load", "reply"):
        if leaf.op == "load":
            variable, keys = locate(leaf.args[0])
            if variable in accounting:
                continue
        else:
            keys = leaf.args[0].arguments if leaf.args[0] else ()
        if any(_names(key, parties) for key in keys) and _needs(branch, leaf):
            return Guard(branch, leaf, is_list=True)
    return None


def shows_consent(
    branch: BranchCondition,
    holder: Value,
    ever: IntervalEnv,
    is_forgeable: Callable[[StorageField, int], bool],
) -> bool:
    """Return whether passing the branch shows that the holder agreed.

    That is so if the holder is the caller, signed, or has an entry for the caller, such as an
    allowance. `is_forgeable` is given the entry's field and the holder's position among its keys.
    """
    condition = branch.condition
    if condition.op == "eq" and branch.holds and holder in condition.args:
        other = condition.args[condition.args[0] is holder]
        if other is CALLER or any(map(_signs_terms, leaves(other, "signer"))):
            return True
    for leaf in leaves(condition, "load", "reply"):
        if leaf.op == "load":
            variable, keys = locate(leaf.args[0])
            entry = (field for field in fields(condition) if field.variable == variable)
            theirs = {holder, CALLER} <= {*keys} and not any(
                is_forgeable(field, keys.index(holder)) for field in entry
            )
        else:
            # A contract wallet validates its own signature (ERC-1271).
            theirs = bool(leaf.args[0]) and leaf.args[0].target is holder
        covers = condition.op == "lt" and condition.args[0] is leaf and not branch.holds
        is_alone = leaves(condition, "load") <= {leaf}
        # An allowance may count as unlimited when it equals a stored number, such as the supply.
        is_equated = condition.op == "eq" and branch.holds and leaf in condition.args
        covers |= is_equated and any(ever.interval(each).low > 0 for each in condition.args)
        if theirs and (covers or (is_alone and _needs(branch, leaf))):
            return True
    return False


def _signs_terms(signer: Term) -> bool:
    """A digest that the caller supplies can be that of anything the holder ever signed."""
    digest = signer.args[0].selector
    return not leaves(digest, "argument") or any(each.op == "hash" for each in subterms([digest]))


class Access:
    """Tells which parts of a contract's functions are guarded."""

    def __init__(self, contract: Contract, accounting: Collection[object] = ()) -> None:
        self._contract = contract
        self._accounting = accounting
        self._guards: dict[BranchCondition, Guard | None] = {}
        self._open: dict[FlowGraph, dict[Node, None]] = {}
        self._served: dict[FlowGraph, dict[Node, None]] = {}

    def guard(self, branch: BranchCondition) -> Guard | None:
        if branch not in self._guards:
            signers = leaves(branch.condition, "signer")
            self._guards[branch] = find_guard(branch, (*SENDERS, *signers), self._accounting)
        return self._guards[branch]

    def is_open(self, flow: FlowGraph, nodes: Iterable[Node]) -> bool:
        """Return whether anyone can reach one of the nodes in a call that succeeds."""
        if flow not in self._open:
            self._open[flow] = dict.fromkeys(flow.between(flow.endings, self.unguarded))
        return any(node in self._open[flow] for node in nodes)

    def self_served(self, flow: FlowGraph) -> dict[Node, None]:
        """Return the nodes that anyone can reach, after joining the lists that are open to all."""

        def passable(branch: BranchCondition) -> bool:
            guard = self.guard(branch)
            lists = {field.variable for field in fields(guard.required)} if guard else set()
            return not guard or (guard.is_list and bool(lists) and lists <= self._own_entries)

        if flow not in self._served:
            self._served[flow] = flow.reached(passable)
        return self._served[flow]

    @cached_property
    def _own_entries(self) -> set[Variable]:
        return {
            write.location.variable
            for flow in self._contract.flows
            for node, ending in flow.endings.items()
            for write in ending.writes
            if CALLER in write.location.keys[:1] and write.word != 0 and self.is_open(flow, [node])
        }

    def owner_fields(self, ignored: Collection[FlowGraph] = ()) -> set[StorageField]:
        """Return the fields that the guards of all functions but `ignored` depend on."""
        branches = (
            branch
            for flow in self._contract.flows
            if flow not in ignored
            for branch in flow.branches
        )
        return {
            field
            for guard in map(self.guard, branches)
            if guard
            for field in fields(guard.required)
        }

    def unguarded(self, branch: BranchCondition) -> bool:
        return self._contract.env_ever.allows(branch) and not self.guard(branch)


def _names(value: Value, parties: Collection[Value]) -> bool:
    """Return whether `value` is one of the parties, or derived from one, as its hash is."""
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


def _needs(branch: BranchCondition, entry: Term) -> bool:
    """Return whether the branch fails when this entry is zero, whatever the amount."""
    amounts = {
        leaf: exactly(10**6 & leaf.bits or 1) for leaf in leaves(branch.condition, "argument")
    }
    others = {
        leaf: exactly(10**9) for leaf in leaves(branch.condition, "load", "timestamp", "number")
    }
    without = IntervalEnv(anything, others | amounts | {entry: exactly(0)})
    if without.allows(branch):
        return False
    return any(
        IntervalEnv(anything, others | amounts | {entry: exactly(word)}).allows(branch)
        for word in (1, (1 << 256) - 1, 1 << 200)
    ) or (branch.condition.op == "eq" and branch.holds)


def privileged_writes(
    contract: Contract, access: Access, field: StorageField, routine: Collection[FlowGraph]
) -> Iterator[FieldChange]:
    """Yield the writes by which someone can set the field.

    A holder's own settings do not count, nor does the bookkeeping of the `routine` functions.
    """
    for change in contract.changes(field):
        flow, nodes, write, value = change
        keys = write.location.keys
        if keys and (keys[0] is CALLER or any(len(each.variable) > 1 for each in fields(keys[0]))):
            continue
        chosen = bool(leaves(value, "argument")) and field not in fields(value)
        if flow in routine:
            is_hidden_setter = chosen and not fields(value) and not access.is_open(flow, nodes)
            counts = is_hidden_setter or (bool(keys) and isinstance(value, int))
        else:
            writing = (node for node, ending in flow.endings.items() if ending.writes)
            counts = chosen or isinstance(value, int) or not access.is_open(flow, writing)
        if counts:
            yield change
