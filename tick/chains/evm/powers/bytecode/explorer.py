"""Explores every path through one function and builds its `FlowGraph`.

Paths that reach a branch in similar states are merged, and loops are unrolled twice, so the work
grows with the size of the code and not with the number of paths.
"""

from collections import defaultdict
from collections.abc import Set
from typing import Any

from propcache import cached_property

from tick.chains.evm.powers.bytecode.calls import Calls, Code
from tick.chains.evm.powers.bytecode.facts import HAS_SELECTOR, compared_selector, is_nonzero, learn
from tick.chains.evm.powers.bytecode.flow import BranchCondition, Ending, FlowGraph, Node, Write
from tick.chains.evm.powers.bytecode.loops import (
    LoopUnroller,
    begin_iteration,
    drop_finished_loops,
    forget_iteration,
    mark_varying,
)
from tick.chains.evm.powers.bytecode.machine import (
    NODE_STEPS,
    Machine,
    PureMachine,
    SideEffectError,
    Stop,
)
from tick.chains.evm.powers.bytecode.routines import RoutineRun
from tick.chains.evm.powers.bytecode.state import BranchSite, State, Visit
from tick.chains.evm.powers.bytecode.state_merging import FLAGS, StateMerger
from tick.chains.evm.powers.bytecode.terms import (
    Term,
    Value,
    Varying,
    normalize_condition,
)

_GOING_ON = Stop.BRANCH, Stop.ENTER
_MOST_ITERATIONS = 64
# A path with more branches than this may be in a loop that only a failed check ends.
_MOST_CHECKS = 1_000
_FORK_STEPS = 2 * NODE_STEPS
_DEEPEST_STACK = 1024
# The selector of Solidity's Panic(uint256), with which compiler-inserted checks revert.
_PANIC = 0x4E487B71 << 224


class Explorer:
    def __init__(
        self,
        code: Code,
        flow: FlowGraph,
        steps: int,
        selectors: Set[int | None] = frozenset(),
        machine: type[Machine] = Machine,
    ) -> None:
        self.machine = machine(code.disassembly, flow, steps, code.budget)
        self.other_selectors: set[int] = set()
        """Selectors that only the fallback handles, such as a transparent proxy's upgrade."""
        self._code, self._targets = code, code.disassembly.jump_targets
        self._flow = flow
        self._selectors = selectors
        self._worklist: list[State] = []
        self._loops = LoopUnroller()
        self._reverted = Node()
        self._endings: dict[Ending, Node] = {}
        self._returned: list[State] = []
        self._calls = Calls(code, self.machine, flow)
        self._has_loop = False
        self._ways: dict[BranchSite, set[object]] = defaultdict(set)
        """For each check and call, the places that paths came to it from."""

    @cached_property
    def _merger(self) -> StateMerger:
        return StateMerger()

    def run(self) -> None:
        flow = self._flow
        starts = [State(flow.start)]
        if Varying in map(type, flow.words):
            starts = [State(Node(), has_empty_lists=True), State(Node())]
            flow.start.edges += [(None, each.node) for each in starts]
        self._explore(starts)
        self._find_missed()
        self._calls.add_lookups()
        flow.shorten()

    def _explore(self, starts: list[State]) -> None:
        self._worklist = starts
        while self._worklist:
            self._follow(self._worklist.pop())
            self._worklist = (
                self._worklist
                or self._calls.release(self._explore_routine)
                or [*self._loops.deferred_paths()]
            )

    def _find_missed(self) -> None:
        """Follow the sides that the sampled lengths ruled out, apart from the graph."""
        flow, returned = self._flow, len(self._returned)
        written = flow.written.copy()
        while skipped := self._loops.skipped_paths():
            self._explore(skipped)
        flow.missed, flow.written = (flow.missed | flow.written) - written, written
        del self._returned[returned:]

    def _follow(self, state: State) -> None:
        while (stop := Stop.BRANCH if state.pending else self.machine.advance(state)) in _GOING_ON:
            if len(state.stack) > _DEEPEST_STACK:
                return
            if stop is Stop.ENTER:
                if not self._call(state):
                    return
                continue
            target, condition = state.pending or (state.stack.pop(), state.stack.pop())
            state.pending = None
            if not self._branch(state, target, condition):
                return
        if stop is Stop.INCOMPLETE:
            self._flow.complete = False
        elif stop is Stop.LEAVE:
            self._returned.append(state)
        elif stop is Stop.REVERT:
            if state.was_deferred and state.last_branch and state.memory.get(0) != _PANIC:
                node, branch = state.last_branch
                node.edges.append((branch, self._reverted))
        else:
            writes = tuple(Write(*each) for each in state.storage.items())
            ending = Ending(writes, state.returned, stop is Stop.DESTROY, state.stale, state.zero)
            state.node.edges.append((None, self._endings.setdefault(ending, Node(ending=ending))))

    def _call(self, state: State) -> bool:
        """Skip a routine by its summary, if it has one. Returns whether the path goes on."""
        if not (found := self._code.routines.summary(state, self._explore_routine)):
            return not self._calls.waits(state)
        summary, returns_at = found
        if self._merges(state):
            return False
        paths = self._calls.skip(state, summary, returns_at)
        self._worklist += paths[1:]
        return bool(paths)

    def _explore_routine(
        self, start: State, machine: type[Machine] = PureMachine
    ) -> RoutineRun | None:
        flow = FlowGraph(None, "", (), start.node)
        inner = Explorer(self._code, flow, self.machine.steps, machine=machine)
        try:
            inner._explore([start])
            inner._find_missed()
        finally:
            self.machine.steps = inner.machine.steps
        if self.machine.steps <= 0:
            return None
        if not flow.complete or inner._endings or inner.other_selectors:
            raise SideEffectError
        accessed = inner.machine.loaded, inner.machine.stored
        return RoutineRun(flow, inner._returned, *accessed, inner._calls.lookups, inner._has_loop)

    def _branch(self, state: State, target: Value, condition: Any) -> bool:
        """Handle a JUMPI. Returns False if the path ended, or forked into queued paths."""
        jumps = self._decided(state, condition)
        state.branches += 1
        if (
            state.branches < _MOST_CHECKS
            and type(condition) is not Varying
            and target in self._targets
        ):
            # Most branches are checks, which neither split a path nor close a loop.
            for passes, fails_at in (True, state.pc), (False, target):
                if jumps in (None, passes) and self._code.always_reverts(fails_at):
                    goes_on = jumps is not None or self._check(state, condition, passes)
                    state.pc = target if passes else state.pc
                    return goes_on
        self.machine.steps -= len(state.stack) // 8
        site = (state.pc, *filter(self._targets.__contains__, state.stack))
        if state.unrolled_loops:
            drop_finished_loops(state, site)
        if site in state.visits:
            jumps = self._revisit(state, site, target, condition, jumps)
        if jumps is None:
            self._fork(state, site, target, condition)
            return False
        if type(condition) is Varying:
            self._loops.defer_other_side(state, site, target, condition)
        elif state.is_sampled and type(condition) is int:
            self._loops.skip_other_side(state, target, jumps)
        self._loops.take(site, jumps)
        return self._take(state, site, target, jumps)

    def _merges(self, state: State, condition: Value = 0) -> bool:
        """Merge the path into an earlier one if ways meet here. Returns whether it was."""
        site = (state.pc, *filter(self._targets.__contains__, state.stack))
        # A path that merged into its own earlier iteration would never leave the loop.
        if (site, state.unrolled_loops) in state.met:
            return False
        state.met.add((site, state.unrolled_loops))
        ways = self._ways[site]
        ways.add(state.came_from)
        if len(ways) == 1:
            return False
        state.came_from = state.pc
        return not self._is_new(state, site, condition)

    def _is_new(self, state: State, site: BranchSite, condition: Value) -> bool:
        """Move the path to its node at this place. Returns False if an earlier path has that."""
        # The memory that a merge keeps grows with the square of the stack, as in a recursion.
        self.machine.steps -= len(state.stack) ** 2 // 32
        node, is_new = self._merger.merge(state, site, condition)
        state.move_to(node)
        return is_new

    def _check(self, state: State, condition: Term, jumps: bool) -> bool:
        """Take the one side of a check that does not revert. Returns whether the path goes on."""
        if self._merges(state, condition):
            return False
        self.machine.steps -= NODE_STEPS
        tested, holds = normalize_condition(condition)
        branch, node = BranchCondition(tested, holds == jumps), state.node
        state.node, state.last_branch, state.was_deferred = Node(), (node, branch), False
        node.edges += (branch, state.node), (branch.opposite, self._reverted)
        learn(state, branch)
        return True

    def _take(self, state: State, site: BranchSite, target: Value, jumps: bool) -> bool:
        """Move the path to one side of a branch. Returns whether the path goes on."""
        iterations = state.visits[site].iterations if site in state.visits else 0
        held = state.stack.copy(), state.memory.copy(), state.storage.copy()
        state.visits[site] = Visit(jumps, state.node, iterations + 1, *held)
        if iterations > 2 * _MOST_ITERATIONS:
            # Every way out of this loop reverts.
            return False
        if jumps and isinstance(target, int) and target in self._targets:
            state.pc = target
        elif jumps:
            self._flow.complete &= self.machine.after_bad_jump(target) is Stop.REVERT
            return False
        return True

    def _decided(self, state: State, condition: Value) -> bool | None:
        """Return whether the jump is taken, or None if what the path knows does not decide it."""
        if isinstance(condition, int):
            return bool(condition)
        tested, holds = normalize_condition(condition)
        known = is_nonzero(state, tested)
        if known is None and self._flow.selector is not None:
            known = HAS_SELECTOR.get(tested)
        if known is None and (selector := compared_selector(tested)) is not None:
            self.other_selectors |= {selector} - self._selectors
            known = False
        return None if known is None else known == holds

    def _revisit(
        self, state: State, site: BranchSite, target: Value, condition: Value, jumps: bool | None
    ) -> bool:
        """Decide a branch that the path has met before, and return whether it jumps.

        A loop is left at the first branch whose other side does not simply revert.
        """
        last = state.visits[site]
        is_plain = (
            jumps is not None and last.node is state.node and last.iterations < _MOST_ITERATIONS
        )
        is_known = is_plain or (jumps is not None and jumps != last.jumps)
        if type(condition) is not int or not is_known:
            mark_varying(state, last)
        if is_known:
            if not is_plain:
                state.unrolled_loops -= {site}
            elif last.iterations == 1 and jumps == last.jumps:
                forget_iteration(state, site)
            return bool(jumps)
        self._flow.truncates_loops = self._has_loop = state.is_sampled = True
        if self._reverts(state, site, target, not last.jumps):
            return last.jumps
        loop_key = site, tuple(filter(FLAGS.__contains__, state.stack))
        if site not in state.unrolled_loops and self._loops.may_unroll(
            loop_key, is_certain=jumps is not None
        ):
            if isinstance(condition, int):
                begin_iteration(state, site)
                return last.jumps
            self._fork_iteration(state, site, target, condition)
        state.unrolled_loops -= {site}
        return not last.jumps

    def _fork_iteration(
        self, state: State, site: BranchSite, target: Value, condition: Term
    ) -> None:
        """Queue a copy of the path that runs the loop a second time."""
        jumps, (tested, holds) = state.visits[site].jumps, normalize_condition(condition)
        branch, iteration, left = (
            BranchCondition(tested, holds == jumps),
            state.fork(Node()),
            Node(),
        )
        self._note_loop_bound(branch)
        state.node.edges += [(branch, iteration.node), (None, left)]
        iteration.last_branch, state.node = (state.node, branch), left
        begin_iteration(iteration, site)
        if self._take(iteration, site, target, jumps):
            self._worklist.insert(0, iteration)

    def _note_loop_bound(self, branch: BranchCondition) -> None:
        if branch.condition.op == "lt" and any(
            isinstance(each, int) for each in branch.condition.args
        ):
            self._flow.loop_bounds.add(branch)

    def _reverts(self, state: State, site: BranchSite, target: Value, jumps: bool) -> bool:
        """Look ahead for whether this side reverts before any symbolic branch."""
        ahead = state.fork(Node())
        self.machine.steps -= _FORK_STEPS
        while self._take(ahead, site, target, jumps):
            while (stop := self.machine.advance(ahead)) is Stop.ENTER:
                pass
            if stop is not Stop.BRANCH:
                return stop is Stop.REVERT
            target, condition = ahead.stack.pop(), ahead.stack.pop()
            if not isinstance(condition, int):
                return False
            jumps = bool(condition)
        return True

    def _fork(self, state: State, site: BranchSite, target: Value, condition: Term) -> None:
        self.machine.steps -= _FORK_STEPS + len(state.memory) + len(state.visits) // 16
        tested, holds = normalize_condition(condition)
        is_new, node = self._is_new(state, site, condition), state.node
        # The last side is followed first, so that a shortcut for zero adds nothing and is merged.
        for jumps in (not holds, holds) if is_new else ():
            branch, successor = BranchCondition(tested, holds == jumps), Node()
            node.edges.append((branch, successor))
            self._loops.take(site, jumps)
            if state.unrolled_loops:
                self._note_loop_bound(branch)
            side = state if jumps is holds else state.fork(node)
            if self._take(side, site, target, jumps):
                side.node, side.last_branch, side.was_deferred = successor, (node, branch), False
                side.came_from = site[0], jumps
                learn(side, branch)
                self._worklist.append(side)
