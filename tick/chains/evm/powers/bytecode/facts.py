"""What a path knows about the conditions of its branches, without exploring both sides."""

from tick.chains.evm.powers.bytecode.flow import BranchCondition
from tick.chains.evm.powers.bytecode.state import State
from tick.chains.evm.powers.bytecode.terms import (
    ADDRESS,
    CALLER,
    SELECTOR,
    THIS,
    Term,
    apply_op,
    bit_slices,
    leaves,
    normalize_condition,
    term,
)

_SIZE = term("calldatasize")
HAS_SELECTOR = {_SIZE: True, apply_op("lt", _SIZE, 4): False, apply_op("lt", 3, _SIZE): True}
"""The dispatcher's checks on the size of calldata, each with its result if a selector is given."""


def is_nonzero(state: State, tested: Term) -> bool | None:
    """Return None if the path does not know."""
    if tested in state.nonzero or tested is CALLER or tested is THIS:
        return True
    return False if tested in state.zero else None


def compared_selector(tested: Term) -> int | None:
    """Return the constant that a condition compares the call's selector with, if it does."""
    if tested.op == "eq" and leaves(tested) == {SELECTOR} and isinstance(tested.args[1], int):
        pieces = bit_slices(tested.args[0])[1]
        if [base for base, _, _ in pieces] == [SELECTOR]:
            return tested.args[1] >> max(0, pieces[0][1])
    return None


def learn(state: State, branch: BranchCondition) -> None:
    """Record what a branch implies, keeping only the facts that state merging preserves.

    These are the condition's copies on the stack (`a || b` compiles to one), and whether an address
    or argument is zero, which tells a transfer from a mint.
    """
    is_argument = branch.condition.op == "argument"
    if branch.holds and (is_argument or branch.condition.bits == ADDRESS):
        state.nonzero |= {branch.condition}
    elif is_argument and not branch.holds:
        state.zero |= {branch.condition}
    for index, each in enumerate(state.stack[-2:], max(0, len(state.stack) - 2)):
        if isinstance(each, Term) and each.bits <= 0xFF:
            tested, holds = normalize_condition(each)
            if tested is branch.condition and (each.bits == 1 or index == len(state.stack) - 1):
                state.stack[index] = int(holds == branch.holds)
