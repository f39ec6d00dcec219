"""The writes by which someone steers what a transfer does, and the values that they accept."""

from collections.abc import Collection, Iterator, Mapping, Sequence

from tick.chains.evm.powers.bytecode.calldata import kind_of
from tick.chains.evm.powers.bytecode.flow import Flow, Node
from tick.chains.evm.powers.bytecode.places import Field, fields
from tick.chains.evm.powers.bytecode.terms import CALLER, Term, leaves, subterms
from tick.chains.evm.powers.contract import Change, Contract
from tick.chains.evm.powers.guards import Access
from tick.chains.evm.powers.ranges import Range

_USUAL_NUMBERS = (0, 1, 2, 5, 25, 50, *(9 * 10**n for n in (0, 1, 2, 3, 4, 5, 8, 17)), 10**36)
_MOST_NUMBERS = 60


def levers(
    contract: Contract, access: Access, part: Field, routine: Collection[Flow]
) -> Iterator[Change]:
    """Not a holder's own setting, nor the books that the `routine` functions keep."""
    for change in contract.changes(part):
        flow, nodes, write, value = change
        keys = write.place.keys
        if keys and (keys[0] is CALLER or any(len(each.variable) > 1 for each in fields(keys[0]))):
            continue
        chosen = bool(leaves(value, "argument")) and part not in fields(value)
        if flow in routine:
            is_hidden_setter = chosen and not fields(value) and not access.is_open(flow, nodes)
            counts = is_hidden_setter or (bool(keys) and isinstance(value, int))
        else:
            writing = (node for node, ending in flow.endings.items() if ending.writes)
            counts = chosen or isinstance(value, int) or not access.is_open(flow, writing)
        if counts:
            yield change


def numeric_words(flow: Flow) -> list[Term]:
    words = (word for word in flow.words if isinstance(word, Term))
    return [word for word in words if kind_of(word) not in ("address", "bool", "content")]


def accepted_numbers(
    contract: Contract,
    flow: Flow,
    nodes: Sequence[Node],
    words: Sequence[Term],
    others: Mapping[Term, int] = {},
    stored: Mapping[Field, Range] = {},
) -> list[int]:
    """In rising order, numbers that get to `nodes` as all of `words`. Beside the usual ones,
    those next to whatever the function compares its arguments with are tried."""
    world = contract.world({k: v for k, v in others.items() if k not in words}, stored)
    bounds = {
        bound
        for test in flow.tests
        if leaves(test.condition).intersection(words)
        for each in subterms([test.condition])
        if each.op in ("lt", "eq")
        for side in each.args
        if (bound := world.exact(side)) is not None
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
        trial = contract.world({**others, **dict.fromkeys(words, number)}, stored)
        accepted += [number] if flow.gets_to(nodes, trial.allows) else []
    return accepted
