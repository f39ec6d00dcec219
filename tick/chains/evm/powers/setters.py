"""The writes by which someone steers what a transfer does, and the values that they accept."""

from collections.abc import Collection, Iterator, Mapping, Sequence

from tick.chains.evm.powers.bytecode.calldata import abi_type_of
from tick.chains.evm.powers.bytecode.flow import FlowGraph, Node
from tick.chains.evm.powers.bytecode.places import StorageField, fields
from tick.chains.evm.powers.bytecode.terms import CALLER, Term, leaves, subterms
from tick.chains.evm.powers.contract import Contract, FieldChange
from tick.chains.evm.powers.guards import Access
from tick.chains.evm.powers.ranges import Interval

_USUAL_NUMBERS = (0, 1, 2, 5, 25, 50, *(9 * 10**n for n in (0, 1, 2, 3, 4, 5, 8, 17)), 10**36)
_MOST_NUMBERS = 60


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


def numeric_words(flow: FlowGraph) -> list[Term]:
    words = (word for word in flow.words if isinstance(word, Term))
    return [word for word in words if abi_type_of(word) not in ("address", "bool", "content")]


def accepted_numbers(
    contract: Contract,
    flow: FlowGraph,
    nodes: Sequence[Node],
    words: Sequence[Term],
    others: Mapping[Term, int] = {},
    stored: Mapping[StorageField, Interval] = {},
) -> list[int]:
    """Return, in rising order, numbers that reach `nodes` when passed as all of `words`.

    It tries common values, and the neighbours of whatever the function compares its arguments with.
    """
    env = contract.env_now({k: v for k, v in others.items() if k not in words}, stored)
    bounds = {
        bound
        for branch in flow.branches
        if leaves(branch.condition).intersection(words)
        for each in subterms([branch.condition])
        if each.op in ("lt", "eq")
        for side in each.args
        if (bound := env.exact(side)) is not None
    }
    near = {
        number
        for bound in bounds
        for share in (bound, bound // max(1, len(words)), bound // 10**9, bound // 10**18)
        for number in (share - 1, share, share + 1)
    }
    numbers = sorted(number for number in {*near, *_USUAL_NUMBERS} if 0 <= number < 1 << 200)
    accepted = []
    for number in numbers[:_MOST_NUMBERS]:
        sample = contract.env_now({**others, **dict.fromkeys(words, number)}, stored)
        accepted += [number] if flow.can_reach(nodes, sample.allows) else []
    return accepted
