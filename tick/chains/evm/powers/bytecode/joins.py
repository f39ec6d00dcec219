"""Joins the paths that return from one call of a routine which changed nothing.

Otherwise each `SafeMath.mul` would double the paths after it, and each reading of a reflection
token's rate would triple them.
"""

from functools import lru_cache

from tick.chains.evm.powers.bytecode.flow import BranchCondition, Node
from tick.chains.evm.powers.bytecode.state import State
from tick.chains.evm.powers.bytecode.terms import (
    WORD,
    Term,
    Value,
    either,
    leaves,
    normalize_condition,
)

# A lower number may be a flag, a rate or a pointer.
_LEAST_AMOUNT = 1 << 40


def joined(returned: list[State], *, is_lookup: bool) -> list[State]:
    """Return as few paths as can stand for all. A lookup is a loop that singles out nobody."""
    kept: list[State] = []
    # The path that allocated most is kept, so that no later allocation overlaps its own.
    for state in sorted(returned, key=lambda each: -each.memory.allocated):
        if not any(_absorbs(each, state, is_lookup) for each in kept):
            kept.append(state)
    return kept


@lru_cache(maxsize=4096)
def is_impersonal(word: Value) -> bool:
    """Return whether it depends only on storage and amounts."""
    return all(
        is_impersonal(leaf.args[0])
        if leaf.op == "load"
        else leaf.op == "argument" and leaf.bits == WORD
        for leaf in leaves(word)
    )


def _absorbs(state: State, other: State, is_lookup: bool) -> bool:
    """Make `state` stand for the other path too, if it can. Returns whether it does."""
    if len(state.stack) != len(other.stack) or not (is_lookup or state.memory == other.memory):
        return False
    words = [
        word if word == theirs else _common(state, other, word, theirs, is_lookup)
        for word, theirs in zip(state.stack, other.stack, strict=True)
    ]
    knows_more = (state.zero, state.nonzero) != (other.zero, other.nonzero)
    if None in words or (state.stack == other.stack and knows_more and not is_lookup):
        return False
    node = Node()
    for each in state, other:
        each.node.edges.append((None, node))
    state.stack[:], state.node = words, node
    state.is_sampled |= other.is_sampled
    state.zero &= other.zero
    state.nonzero &= other.nonzero
    return True


def _common(
    state: State, other: State, word: Value, theirs: Value, is_lookup: bool
) -> Value | None:
    """Return a value that stands for both: either result of a loop, or a product where the other
    path took a shortcut for a factor of zero. Other differences may be a flag or a tax."""
    if is_lookup and all(isinstance(w, Term) or w >= _LEAST_AMOUNT for w in (word, theirs)):
        return either(word, theirs)
    for product, zero, path in (word, theirs, other), (theirs, word, state):
        if type(product) is Term and product.op == "mul" and zero == 0 and path.last_branch:
            factors = map(normalize_condition, product.operands())
            if any(BranchCondition(*each).opposite == path.last_branch[1] for each in factors):
                return product
    return None
