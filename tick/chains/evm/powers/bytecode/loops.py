"""Approximates the loop iterations that are not executed.

A loop is unrolled twice. A concrete number that further iterations would change is marked
`Varying`. Where such a number decides a branch, the side that no path took is explored as well.
"""

from collections import Counter, defaultdict
from collections.abc import Hashable
from typing import Any

from tick.chains.evm.powers.bytecode.flow import Node
from tick.chains.evm.powers.bytecode.state import FIRST_ALLOCATED_WORD, BranchSite, State, Visit
from tick.chains.evm.powers.bytecode.terms import Varying

_MOST_UNROLLINGS = 4
_MOST_DEFERRED = 3


class LoopUnroller:
    def __init__(self) -> None:
        self._taken: set[tuple[BranchSite | int, bool]] = set()
        """The branch sides that some path has taken, in their calling context and without it."""
        self._skipped: dict[tuple[int, bool], State] = {}
        self._deferred: dict[tuple[BranchSite, bool], list[State]] = defaultdict(list)
        self._iterations: Counter[Hashable] = Counter()

    def take(self, site: BranchSite, jumps: bool) -> None:
        self._taken.update(((site, jumps), (site[0], jumps)))

    def may_unroll(self, loop_key: Hashable, *, is_certain: bool) -> bool:
        """Allow only the first few paths a second iteration, as it is the same for most."""
        self._iterations[loop_key] += 1
        return self._iterations[loop_key] <= (_MOST_UNROLLINGS if is_certain else 1)

    def defer_other_side(
        self, state: State, site: BranchSite, target: Any, condition: Varying
    ) -> None:
        """Save a copy of the path that will take this branch the other way."""
        side = site, not condition
        if side not in self._taken and len(self._deferred[side]) < _MOST_DEFERRED:
            deferred, other = state.fork(state.node), int(not condition)
            if deferred.stack and deferred.stack[-1] is condition:
                # The first operand of `a || b` leaves a copy of itself on the stack.
                deferred.stack[-1] = other
            deferred.visits.pop(site, None)
            deferred.pending, deferred.was_deferred = (target, other), True
            self._deferred[side].append(deferred)

    def skip_other_side(self, state: State, target: Any, jumps: bool) -> None:
        """Save a copy that takes a branch the other way, apart from the graph. No number that
        decides the branch is known to vary, but the marking can miss one."""
        side = state.pc, not jumps
        if side not in self._taken and side not in self._skipped:
            skipped = self._skipped[side] = state.fork(Node())
            skipped.pending = target, int(not jumps)
            skipped.last_branch, skipped.visits = None, {}

    def skipped_paths(self) -> list[State]:
        skipped, self._skipped = self._skipped, {}
        return [state for side, state in skipped.items() if side not in self._taken]

    def deferred_paths(self) -> list[State]:
        """Return the saved paths for one side that no path took. Call it once all others end."""
        while self._deferred:
            side, states = self._deferred.popitem()
            if side not in self._taken:
                return states
        return []


def mark_varying(state: State, since: Visit) -> None:
    """Mark the concrete numbers that changed in the last iteration as `Varying`."""
    for index, (old, new) in enumerate(zip(since.stack, state.stack, strict=False)):
        if type(new) is int and new != old:
            state.stack[index] = Varying(new)
    for at, word in state.memory.items():
        if type(word) is int and at >= FIRST_ALLOCATED_WORD and since.memory.get(at, word) != word:
            state.memory[at] = Varying(word)
    for slot, word in state.storage.items():
        if type(word) is int and since.storage.get(slot, word) != word:
            state.storage[slot] = Varying(word)


def forget_iteration(state: State, site: BranchSite) -> None:
    """Forget the branches visited since `site`, so that the next iteration forks on them again."""
    while next(reversed(state.visits)) != site:
        state.visits.popitem()


def begin_iteration(state: State, site: BranchSite) -> None:
    """Start a second iteration. It must never merge with a first, or neither would exit."""
    forget_iteration(state, site)
    state.unrolled_loops |= {site}


def drop_finished_loops(state: State, site: BranchSite) -> None:
    """Forget the loops of internal functions that have returned."""
    state.unrolled_loops = frozenset(
        iteration for iteration in state.unrolled_loops if iteration[1:] == site[1 : len(iteration)]
    )
