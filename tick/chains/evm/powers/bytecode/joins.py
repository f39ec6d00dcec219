"""Joins the paths that return from one internal call which changed nothing.

Otherwise each `SafeMath.mul` would double the paths after it, and each reading of a reflection
token's rate would triple them.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

from tick.chains.evm.powers.bytecode.flow import BranchCondition, FlowGraph, Node
from tick.chains.evm.powers.bytecode.state import FIRST_ALLOCATED_WORD, BranchSite, State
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


@dataclass(eq=False)
class InternalCall:
    """A call of one of the contract's own routines, from the first branch in it."""

    site: BranchSite
    condition: Term
    start: State
    reads_before: int
    is_whole: bool
    """Whether no path has left it by another way than to wait in `returned`."""
    has_loop: bool = False
    is_impersonal: bool = True
    """Whether its branches depend only on storage and amounts, and so single out nobody."""
    returned: list[State] | None = field(default_factory=list)
    """The paths that wait for the others to return. None once they have gone on."""

    def note(self, condition: Term) -> None:
        self.is_impersonal &= _is_impersonal(condition)

    @property
    def is_lookup(self) -> bool:
        """Whether it is a loop whose results can be joined, such as a sum over a list."""
        return self.has_loop and self.is_impersonal


class _Summary(NamedTuple):
    """What a routine returns, whenever these slots have these words written to them."""

    written: Mapping[Value, Value | None]
    results: Sequence[Value]


class Joiner:
    def __init__(self, flow: FlowGraph, reads: Sequence[Value]) -> None:
        self._flow, self._reads = flow, reads
        self._entered: set[BranchSite] = set()
        self._summaries: dict[object, list[_Summary]] = defaultdict(list)

    def enter(self, state: State, site: BranchSite, condition: Term, node: Node) -> InternalCall:
        # The paths of a later call from the same place can be merged into those of the first.
        is_whole = site not in self._entered
        self._entered.add(site)
        call = InternalCall(site, condition, state.fork(node), len(self._reads), is_whole)
        state.call = call
        return call

    def leave(self, state: State, returns_to: tuple[int, ...]) -> bool:
        """Handle a path's return. Returns False if it waits for the others."""
        while (call := state.call) and len(call.site) > len(returns_to):
            state.call = call.start.call
            is_own = call.site[1:] == returns_to
            if is_own and call.returned is not None and _effects(state) == _effects(call.start):
                call.returned.append(state)
                return False
            call.is_whole = False
        return True

    def join(self, call: InternalCall) -> list[State]:
        """Return as few paths as can stand for all that returned."""
        waiting, call.returned = call.returned or [], None
        if outer := call.start.call:
            outer.is_impersonal &= call.is_impersonal
        kept: list[State] = []
        # The path that allocated most is kept, so that no later allocation overlaps its own.
        for state in sorted(waiting, key=lambda each: -each.memory.allocated):
            if not any(_absorbs(call, each, state) for each in kept):
                kept.append(state)
        if call.is_lookup and call.is_whole and len(kept) == 1:
            self._summarize(call, kept[0])
        return kept

    def skip(self, state: State, site: BranchSite, condition: Value) -> bool:
        """Return from the routine at once, if its result is known. Returns whether it is."""
        frame = _frame(state, site) if self._summaries else None
        for written, results in self._summaries.get((site[0], frame, condition), ()):
            if all(state.storage.get(slot) == word for slot, word in written.items()):
                state.stack[-1 - len(frame or ()) :] = results
                state.pc, state.stateless_side = site[-1], None
                return True
        return False

    def _summarize(self, call: InternalCall, end: State) -> None:
        """Keep a loop's result for its later calls.

        Its branches then stand at the function's start, as a way that any path may take, since the
        later calls leave them out.
        """
        if (frame := _frame(call.start, call.site)) is None:
            return
        results = end.stack[len(call.start.stack) - len(frame) - 1 :]
        own = FlowGraph(None, "", (), call.start.node)
        pointers = range(32 * FIRST_ALLOCATED_WORD, end.memory.allocated)
        if any(isinstance(word, int) and word in pointers for word in (*frame, *results)):
            return
        written = {slot: end.storage.get(slot) for slot in self._reads[call.reads_before :]}
        self._summaries[call.site[0], frame, call.condition].append(_Summary(written, results))
        copies = {node: Node() for node in own.nodes}
        for node, copy in copies.items():
            copy.edges = [(branch, copies[target]) for branch, target in node.edges]
        copies[end.node].edges.append((None, self._flow.start))
        self._flow.start = Node([(None, self._flow.start), (None, copies[own.start])])


def _effects(state: State) -> object:
    return state.storage, state.transient, state.last_call


def _frame(state: State, site: BranchSite) -> tuple[Value, ...] | None:
    """Return the words above the routine's return address."""
    if len(site) == 1:
        return None
    return tuple(state.stack[len(state.stack) - state.stack[::-1].index(site[-1]) :])


@lru_cache(maxsize=4096)
def _is_impersonal(word: Value) -> bool:
    return all(
        _is_impersonal(leaf.args[0])
        if leaf.op == "load"
        else leaf.op == "argument" and leaf.bits == WORD
        for leaf in leaves(word)
    )


def _absorbs(call: InternalCall, state: State, other: State) -> bool:
    """Make `state` stand for the other path too, if it can. Returns whether it does."""
    shared = range(FIRST_ALLOCATED_WORD, call.start.memory.allocated // 32)
    if len(state.stack) != len(other.stack) or any(
        state.memory.get(at) != other.memory.get(at) for at in state.memory if at in shared
    ):
        return False
    words = [
        word if word == theirs else _common(call, state, other, word, theirs)
        for word, theirs in zip(state.stack, other.stack, strict=True)
    ]
    if None in words or (state.stack == other.stack and not call.is_lookup):
        return False
    node = Node()
    for each in state, other:
        each.node.edges.append((None, node))
    state.stack[:], state.node, state.stateless_side = words, node, None
    state.zero &= other.zero
    state.nonzero &= other.nonzero
    return True


def _common(
    call: InternalCall, state: State, other: State, word: Value, theirs: Value
) -> Value | None:
    """Return a value that stands for both: either result of a loop, or a product where the other
    path took a shortcut for a factor of zero. Other differences may be a flag or a tax."""
    if call.is_lookup and all(isinstance(w, Term) or w >= _LEAST_AMOUNT for w in (word, theirs)):
        return either(word, theirs)
    for product, zero, path in (word, theirs, other), (theirs, word, state):
        if type(product) is Term and product.op == "mul" and zero == 0 and path.last_branch:
            factors = map(normalize_condition, product.operands())
            if any(BranchCondition(*each).opposite == path.last_branch[1] for each in factors):
                return product
    return None
