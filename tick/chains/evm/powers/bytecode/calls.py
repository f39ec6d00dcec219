"""Takes a path past the call of a routine that has been explored before."""

from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial

from tick.chains.evm.powers.bytecode.cpu_budget import CpuBudget
from tick.chains.evm.powers.bytecode.disassembly import Disassembly
from tick.chains.evm.powers.bytecode.flow import FlowGraph, Node
from tick.chains.evm.powers.bytecode.machine import (
    NODE_STEPS,
    Machine,
    RoutineMachine,
    SideEffectError,
)
from tick.chains.evm.powers.bytecode.reverts import always_reverts
from tick.chains.evm.powers.bytecode.routines import RoutineRun, Routines, Subgraph, Summary
from tick.chains.evm.powers.bytecode.state import State
from tick.chains.evm.powers.bytecode.terms import CALLER
from tick.chains.evm.powers.bytecode.transfer_body import (
    RETURNS_AT,
    SENDERS,
    TransferBody,
    is_transfer_call,
    start_of_body,
)


class Code:
    """One piece of bytecode, and what the explorations of all its functions learn of it."""

    def __init__(self, code: bytes, budget: CpuBudget) -> None:
        self.disassembly, self.budget = Disassembly.of(code), budget
        self.routines = Routines(self.disassembly)
        self.always_reverts = cache(partial(always_reverts, self.disassembly))
        self.transfer_body: TransferBody | None = None


class Calls:
    """The internal calls of one function."""

    def __init__(self, code: Code, machine: Machine, flow: FlowGraph) -> None:
        self._code, self._machine, self._flow = code, machine, flow
        self.lookups: dict[Subgraph, None] = {}
        self._used: set[Summary] = set()
        self._sender = SENDERS.get(flow.selector)
        """Who pays in a transfer that has yet to reach its body."""
        self._waiting: dict[object, list[State]] = defaultdict(list)
        machine.watched = code.disassembly.routines if self._sender else code.routines.pure

    def skip(self, state: State, summary: Summary, returns_at: int) -> list[State]:
        """Return the paths that leave a routine which only computes."""
        self._machine.steps -= NODE_STEPS * len(summary.graph.edges)
        if summary not in self._used:
            self._used.add(summary)
            self._include(summary.run)
            self._flow.loop_bounds |= summary.run.flow.loop_bounds
        return summary.paths_after(state, returns_at)

    def waits(self, state: State) -> bool:
        """Hold a path that enters the transfer's body, so that all such paths share one copy."""
        body = self._code.transfer_body
        is_body = state.pc == body.entry if body else self._sender is CALLER
        if self._sender and is_body and is_transfer_call(state.stack, self._sender):
            self._waiting[state.pc, state.stack[RETURNS_AT]].append(state)
            return True
        return False

    def release(self, explore: Callable[[State, type[Machine]], RoutineRun | None]) -> list[State]:
        """Let the paths that wait at one call go on: past the body if it is shared, or into it."""
        if not self._waiting:
            return []
        code, arrivals = self._code, self._waiting.popitem()[1]
        first, self._sender, self._machine.watched = arrivals[0], None, code.routines.pure
        with suppress(SideEffectError, IndexError, RecursionError):
            if not code.transfer_body:
                run = explore(start_of_body(first), RoutineMachine)
                code.transfer_body = run and TransferBody(run, first)
            if (body := code.transfer_body) and (paths := body.paths_after(arrivals)):
                self._include(body.run)
                self._flow.loop_bounds |= body.loop_bounds(first)
                self._machine.steps -= NODE_STEPS * (len(body.run.flow.nodes) + len(paths))
                return paths
        return arrivals

    def add_lookups(self) -> None:
        """Put each lookup's branches once at the start, as a way that any path may take."""
        flow = self._flow
        for lookup in self.lookups:
            (end,) = lookup.copy_to(first := Node())
            end.edges.append((None, flow.start))
            flow.start = Node([(None, flow.start), (None, first)])

    def _include(self, run: RoutineRun) -> None:
        flow = self._flow
        flow.read |= run.flow.read
        flow.written |= run.flow.written
        flow.missed |= run.flow.missed
        flow.topics |= run.flow.topics
        flow.truncates_loops |= run.flow.truncates_loops
        self.lookups |= run.lookups
        self._machine.loaded |= dict.fromkeys(run.loaded)
