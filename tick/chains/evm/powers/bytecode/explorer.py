"""Explores every path through one function and builds its `FlowGraph`.

Paths that reach a branch in similar states are merged, and loops are unrolled twice, so the work
grows with the size of the code and not with the number of paths.
"""

from collections.abc import Set
from typing import Any

from tick.chains.evm.powers.bytecode.cpu_budget import CpuBudget
from tick.chains.evm.powers.bytecode.disassembly import Disassembly
from tick.chains.evm.powers.bytecode.flow import BranchCondition, Ending, FlowGraph, Node, Write
from tick.chains.evm.powers.bytecode.joins import InternalCall, Joiner
from tick.chains.evm.powers.bytecode.loops import (
    LoopUnroller,
    begin_iteration,
    drop_finished_loops,
    forget_iteration,
    mark_varying,
)
from tick.chains.evm.powers.bytecode.machine import Machine, Stop
from tick.chains.evm.powers.bytecode.state import BranchSite, State, Visit
from tick.chains.evm.powers.bytecode.state_merging import FLAGS, StateMerger
from tick.chains.evm.powers.bytecode.terms import (
    ADDRESS,
    CALLER,
    SELECTOR,
    THIS,
    Term,
    Value,
    Varying,
    apply_op,
    bit_slices,
    leaves,
    normalize_condition,
    term,
)

_SIZE = term("calldatasize")
# The dispatcher's checks on the size of calldata, each with its result when a selector is given.
_HAS_SELECTOR = {_SIZE: True, apply_op("lt", _SIZE, 4): False, apply_op("lt", 3, _SIZE): True}
_GOING_ON = Stop.BRANCH, Stop.LEAVE
_MOST_ITERATIONS = 64
# The cost of a fork, in machine steps.
_FORK_STEPS = 40
_DEEPEST_STACK = 1024
# The selector of Solidity's Panic(uint256), with which compiler-inserted checks revert.
_PANIC = 0x4E487B71 << 224


class Explorer:
    def __init__(
        self,
        disassembly: Disassembly,
        flow: FlowGraph,
        selectors: Set[int | None],
        steps: int,
        budget: CpuBudget,
    ) -> None:
        self.machine = Machine(disassembly, flow, steps, budget)
        self.other_selectors: set[int] = set()
        """Selectors that only the fallback handles, such as a transparent proxy's upgrade."""
        self._targets = disassembly.jump_targets
        self._flow = flow
        self._selectors = selectors
        self._worklist: list[State | InternalCall] = [State(flow.start)]
        if Varying in map(type, flow.words):
            empty, full = State(Node(), has_empty_lists=True), State(Node())
            flow.start.edges += [(None, empty.node), (None, full.node)]
            self._worklist = [empty, full]
        self._merger = StateMerger()
        self._loops = LoopUnroller()
        self._joiner = Joiner(flow, self.machine.reads)
        self._reverting_sides: set[object] = set()
        """The branch sides that are known to revert whatever the state."""
        self._reverted = Node()
        self._endings: dict[Ending, Node] = {}

    def run(self) -> None:
        while self._worklist:
            if isinstance(work := self._worklist.pop(), InternalCall):
                self._worklist += self._joiner.join(work)
            else:
                self._follow(work)
            self._worklist = self._worklist or [*self._loops.deferred_paths()]
        _shorten(self._flow)

    def _follow(self, state: State) -> None:
        while (stop := Stop.BRANCH if state.pending else self.machine.advance(state)) in _GOING_ON:
            if stop is Stop.LEAVE:
                if not self._leave(state):
                    return
                continue
            target, condition = state.pending or (state.stack.pop(), state.stack.pop())
            state.pending = None
            if len(state.stack) > _DEEPEST_STACK or not self._branch(state, target, condition):
                return
        if stop is Stop.INCOMPLETE:
            self._flow.complete = False
        elif stop is Stop.REVERT:
            self._reverting_sides.add(state.stateless_side)
            if state.was_deferred and state.last_branch and state.memory.get(0) != _PANIC:
                node, branch = state.last_branch
                node.edges.append((branch, self._reverted))
        else:
            writes = tuple(Write(*each) for each in state.storage.items())
            ending = Ending(writes, state.returned, stop is Stop.DESTROY, state.stale, state.zero)
            state.node.edges.append((None, self._endings.setdefault(ending, Node(ending=ending))))

    def _leave(self, state: State) -> bool:
        """Handle a return from an internal call. Returns False if the path waits for the others."""
        outer = filter(self._targets.__contains__, state.stack)
        return self._joiner.leave(state, (*outer, state.pc))

    def _branch(self, state: State, target: Value, condition: Any) -> bool:
        """Handle a JUMPI. Returns False if the path ended, or forked into queued paths."""
        self.machine.steps -= len(state.stack) // 8
        site = (state.pc, *filter(self._targets.__contains__, state.stack))
        if state.unrolled_loops:
            drop_finished_loops(state, site)
        jumps = self._decided(state, condition)
        if site in state.visits:
            jumps = self._revisit(state, site, target, condition, jumps)
        if jumps is None:
            if not _is_in_call(state, site) and self._joiner.skip(state, site, condition):
                return self._leave(state)
            self._fork(state, site, target, condition)
            return False
        if type(condition) is Varying:
            self._loops.defer_other_side(state, site, target, condition)
            state.stateless_side = None
        self._loops.taken.add((site, jumps))
        return self._take(state, site, target, jumps)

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
        if tested in state.zero:
            return not holds
        if tested in state.nonzero or tested in (CALLER, THIS):
            return holds
        if self._flow.selector is not None and tested in _HAS_SELECTOR:
            return holds == _HAS_SELECTOR[tested]
        if tested.op == "eq" and leaves(tested) == {SELECTOR} and isinstance(tested.args[1], int):
            pieces = bit_slices(tested.args[0])[1]
            selector = tested.args[1] >> max(0, pieces[0][1])
            if [base for base, _, _ in pieces] == [SELECTOR]:
                if selector not in self._selectors:
                    self.other_selectors.add(selector)
                return not holds
        return None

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
        self._flow.truncates_loops = True
        if _is_in_call(state, site):
            state.call.has_loop = True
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
        iteration.last_branch, iteration.stateless_side, state.node = (
            (state.node, branch),
            None,
            left,
        )
        begin_iteration(iteration, site)
        if self._take(iteration, site, target, jumps):
            call = iteration.call
            is_open = call and call.returned is not None
            self._worklist.insert(self._worklist.index(call) + 1 if is_open else 0, iteration)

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
            if (stop := self.machine.advance(ahead)) is not Stop.BRANCH:
                return stop is Stop.REVERT
            target, condition = ahead.stack.pop(), ahead.stack.pop()
            if not isinstance(condition, int):
                return False
            jumps = bool(condition)
        return True

    def _fork(self, state: State, site: BranchSite, target: Value, condition: Term) -> None:
        self.machine.steps -= _FORK_STEPS + len(state.memory) + len(state.visits) // 16
        tested, holds = normalize_condition(condition)
        flags = tuple(filter(FLAGS.__contains__, state.stack))
        # The last side is followed first, so that a shortcut for zero adds nothing and is merged.
        sides = (not holds, holds)
        live_sides = [jumps for jumps in sides if (site, flags, jumps) not in self._reverting_sides]
        node, is_new = self._merger.merge(state, site, condition, splits=len(live_sides) > 1)
        state.node.edges.append((None, node))
        if is_new and len(live_sides) > 1 and len(site) > 1 and not _is_in_call(state, site):
            self._worklist.append(self._joiner.enter(state, site, condition, node))
        if state.call:
            state.call.note(condition)
        for jumps in sides if is_new else ():
            branch, successor = (
                BranchCondition(tested, holds == jumps),
                Node() if jumps in live_sides else self._reverted,
            )
            node.edges.append((branch, successor))
            self._loops.taken.add((site, jumps))
            if jumps in live_sides and len(live_sides) > 1 and state.unrolled_loops:
                self._note_loop_bound(branch)
            if jumps in live_sides:
                side = state if jumps is live_sides[-1] else state.fork(node)
                side.node = node
                if self._take(side, site, target, jumps):
                    side.node, side.stateless_side = successor, (site, flags, jumps)
                    side.last_side, side.last_branch = (site, jumps), (node, branch)
                    side.was_deferred = False
                    _learn(side, branch)
                    self._worklist.append(side)


def _is_in_call(state: State, site: BranchSite) -> bool:
    """Return whether the path has already forked in the routine that this branch is in."""
    return bool(state.call) and state.call.site[1:] == site[1:]


def _learn(state: State, branch: BranchCondition) -> None:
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


def _shorten(flow: FlowGraph) -> None:
    """Bypass the nodes that only lead on, and keep one of those that lead the same way."""
    same: dict[Node, Node] = {}
    kept: dict[object, Node] = {}
    waiting, seen = [flow.start], set[Node]()
    while waiting:
        node = waiting[-1]
        if node not in seen:
            seen.add(node)
            waiting += [target for _, target in node.edges if target not in seen]
        elif waiting.pop() not in same:
            edges = [*dict.fromkeys([(branch, same.get(to, to)) for branch, to in node.edges])]
            node.edges = edges
            if len(edges) == 1 and not edges[0][0] and not node.calls:
                same[node] = edges[0][1]
            else:
                same[node] = kept.setdefault((*edges, *node.calls, node.ending), node)
    flow.start = same[flow.start]
