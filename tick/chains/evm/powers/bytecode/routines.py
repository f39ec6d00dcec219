"""Summarizes the calls of a contract's own routines that only compute, such as `SafeMath.mul`.

Each is explored once for the same arguments and storage, and its paths are joined where it returns.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from tick.chains.evm.powers.bytecode.disassembly import Disassembly
from tick.chains.evm.powers.bytecode.flow import FlowGraph, Node
from tick.chains.evm.powers.bytecode.joins import is_impersonal, joined
from tick.chains.evm.powers.bytecode.machine import RETURN_ADDRESS, SideEffectError
from tick.chains.evm.powers.bytecode.state import FIRST_ALLOCATED_WORD, POINTER_WORD, Memory, State
from tick.chains.evm.powers.bytecode.terms import Value, Varying

_MOST_ARGUMENTS = 16
_MOST_RETURNS = 64
_DEEPEST = 12


class Subgraph:
    """The branches of a call, to be copied to each place that makes it."""

    def __init__(self, start: Node, exits: Sequence[Node]) -> None:
        nodes = FlowGraph(None, "", (), start).nodes
        index = {node: at for at, node in enumerate(nodes)}
        self.edges = [[(branch, index[to]) for branch, to in node.edges] for node in nodes]
        self._exits = [index[each] for each in exits]

    def copy_to(self, start: Node) -> list[Node]:
        """Add the branches after a node, and return the copies of the exits."""
        nodes = [start, *[Node([]) for _ in self.edges[1:]]]
        for node, edges in zip(nodes, self.edges, strict=True):
            for branch, to in edges:
                node.edges.append((branch, nodes[to]))
        return [nodes[each] for each in self._exits]


class RoutineRun(NamedTuple):
    """What the exploration of one call found."""

    flow: FlowGraph
    returned: list[State]
    loaded: Iterable[Value]
    stored: Iterable[Value]
    """`loaded` and `stored` hold the slots that it accessed."""
    lookups: dict[Subgraph, None]
    """The loops that it ran, such as sums over a list, whose branches are not in `flow`."""
    has_loop: bool


Explore = Callable[[State], RoutineRun | None]
"""Follows a routine from a state. Returns None if the steps ran out."""


class Summary:
    """What a call does, whenever the slots that it reads have had the same words written."""

    def __init__(self, run: RoutineRun, before: State) -> None:
        self.run, self._loaded = run, tuple(run.loaded)
        self._written = tuple(map(before.storage.get, self._loaded))
        self._allocated = before.memory.allocated
        start = run.flow.start
        is_lookup = run.has_loop and all(
            is_impersonal(each.condition) for each in FlowGraph(None, "", (), start).branches
        )
        if len(run.returned) > _MOST_RETURNS:
            raise SideEffectError
        for each in run.returned:
            self._check_memory(each)
        self._ends = joined(run.returned, is_lookup=is_lookup)
        for end in self._ends if is_lookup else ():
            # It allocates only error messages. Without them it need not be explored again.
            end.memory = Memory({at: w for at, w in end.memory.items() if at < POINTER_WORD})
            end.memory[POINTER_WORD] = self._allocated
        self._uses_memory = any(
            end.memory.allocated != self._allocated or max(end.memory) > POINTER_WORD
            for end in self._ends
        )
        self.graph = Subgraph(start, [each.node for each in self._ends])
        if is_lookup and len(self._ends) == 1:
            run.lookups[self.graph] = None
            self.graph = Subgraph(node := Node(), [node])

    def holds_for(self, state: State) -> bool:
        is_placed = not self._uses_memory or state.memory.allocated == self._allocated
        return is_placed and tuple(map(state.storage.get, self._loaded)) == self._written

    def _check_memory(self, end: State) -> None:
        """Refuse a call that changes its caller's memory, or returns a pointer to its own."""
        own = range(self._allocated, end.memory.allocated + 1)
        if (
            not own
            or any(FIRST_ALLOCATED_WORD - 1 <= at < own.start / 32 for at in end.memory)
            or any(isinstance(word, int) and int(word) in own for word in end.stack)
        ):
            raise SideEffectError

    def paths_after(self, state: State, returns_at: int) -> list[State]:
        """Return the paths that leave the call, whose return address is at this stack position."""
        nodes, allocated = self.graph.copy_to(state.node), state.memory[POINTER_WORD]
        state.pc = state.stack[returns_at]
        del state.stack[returns_at:]
        paths = [state, *(state.fork(state.node) for _ in nodes[1:])][: len(nodes)]
        for path, end, node in zip(paths, self._ends, nodes, strict=True):
            path.memory.update(end.memory)
            if not self._uses_memory:
                path.memory[POINTER_WORD] = allocated
            path.node, path.is_sampled = node, path.is_sampled or end.is_sampled
            path.stack += end.stack
            path.maybe_aliased |= end.maybe_aliased
            if end.zero or end.nonzero:
                path.zero, path.nonzero = path.zero | end.zero, path.nonzero | end.nonzero
            if len(paths) > 1:
                path.came_from = path.pc, self._ends.index(end)
        return paths


class Routines:
    """The summaries of one contract, which all its functions share."""

    def __init__(self, disassembly: Disassembly) -> None:
        self._targets = disassembly.jump_targets
        self.pure = set(disassembly.routines)
        """The offsets of the routines in which no side effect has been seen."""
        self._argument_counts: dict[int, Sequence[int]] = {}
        self._summaries: dict[object, list[Summary]] = defaultdict(list)
        self._open: list[int] = []

    def summary(self, state: State, explore: Explore) -> tuple[Summary, int] | None:
        """Return the summary of the call that the path makes, and where its return address is."""
        entry, stack, allocated = state.pc, state.stack, state.memory.allocated
        is_too_deep = entry in self._open or len(self._open) > _DEEPEST
        if entry not in self.pure or is_too_deep or state.was_deferred or not allocated:
            return None
        for count in self._argument_counts.get(entry, range(_MOST_ARGUMENTS + 1)):
            if (at := len(stack) - count - 1) < 0 or stack[at] not in self._targets:
                continue
            arguments = tuple(stack[at + 1 :])
            # A routine that is given the free memory pointer is about to allocate.
            if Varying in map(type, arguments) or allocated in arguments:
                return None
            try:
                summary = self._summary(state, arguments, explore)
            except IndexError:
                # An argument equals a code offset, and the return address is further down.
                continue
            except (SideEffectError, RecursionError):
                break
            self._argument_counts[entry] = (count,)
            return (summary, at) if summary else None
        self.pure.discard(entry)
        return None

    def _summary(
        self, state: State, arguments: tuple[Value, ...], explore: Explore
    ) -> Summary | None:
        allocated = state.memory.allocated
        zero, nonzero = state.zero.intersection(arguments), state.nonzero.intersection(arguments)
        summaries = self._summaries[state.pc, arguments, zero, nonzero]
        for each in summaries:
            if each.holds_for(state):
                return each
        start = State(Node(), pc=state.pc, storage=state.storage, zero=zero, nonzero=nonzero)
        start.stack = [RETURN_ADDRESS, *arguments]
        start.memory = _OwnMemory({POINTER_WORD: allocated})
        self._open.append(state.pc)
        try:
            run = explore(start)
        finally:
            self._open.pop()
        if run is None:
            return None
        summaries.append(Summary(run, state))
        return summaries[-1]


class _OwnMemory(Memory):
    """A routine's memory, in which it may read only what it wrote."""

    def word(self, index: int) -> Value:
        if index not in self:
            raise SideEffectError
        return self[index]
