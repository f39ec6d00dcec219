"""Follows both sides of every test in one function. Paths that meet in like states are merged,
and a loop is followed twice round, so the work grows with the code and not with its paths."""

from collections.abc import Set
from typing import Any

from tick.chains.evm.powers.bytecode.effort import Effort
from tick.chains.evm.powers.bytecode.flow import Ending, Flow, Node, Test, Write
from tick.chains.evm.powers.bytecode.listing import Listing
from tick.chains.evm.powers.bytecode.loops import (
    Loops,
    begin_lap,
    end_laps,
    forget_round,
    mark_varying,
)
from tick.chains.evm.powers.bytecode.machine import Machine, Stop
from tick.chains.evm.powers.bytecode.state import Site, State, Visit
from tick.chains.evm.powers.bytecode.state_merging import FLAGS, Meetings
from tick.chains.evm.powers.bytecode.terms import (
    ADDRESS,
    CALLER,
    SELECTOR,
    THIS,
    Term,
    Value,
    Varying,
    computed,
    leaves,
    parts,
    plain_test,
    term,
)

_SIZE = term("calldatasize")
# The ways in which a dispatcher asks, each with its answer in a call that names a function.
_HAS_SELECTOR = {_SIZE: True, computed("lt", _SIZE, 4): False, computed("lt", 3, _SIZE): True}
_MOST_ROUNDS = 64
# What a fork costs, in steps of the machine.
_FORK_STEPS = 40
_DEEPEST_STACK = 1024
# How the compiler's own checks revert.
_PANIC = 0x4E487B71 << 224


class Explorer:
    def __init__(
        self, listing: Listing, flow: Flow, selectors: Set[int | None], steps: int, effort: Effort
    ) -> None:
        self.machine = Machine(listing, flow, steps, effort)
        self.other_selectors: set[int] = set()
        """Functions that only the fallback knows, such as a transparent proxy's upgrade."""
        self._targets = listing.jump_targets
        self._flow = flow
        self._selectors = selectors
        self._waiting = [State(flow.start)]
        if Varying in map(type, flow.words):
            empty, full = State(Node(), has_empty_lists=True), State(Node())
            flow.start.edges += [(None, empty.node), (None, full.node)]
            self._waiting = [empty, full]
        self._meetings = Meetings()
        self._loops = Loops()
        self._dead_ends: set[object] = set()
        """The sides of tests that revert whatever the state."""
        self._reverted = Node()
        self._endings: dict[Ending, Node] = {}

    def run(self) -> None:
        while self._waiting:
            self._follow(self._waiting.pop())
            self._waiting = self._waiting or self._loops.strays()
        _shorten(self._flow)

    def _follow(self, state: State) -> None:
        while (
            stop := Stop.BRANCH if state.pending else self.machine.advance(state)
        ) is Stop.BRANCH:
            target, condition = state.pending or (state.stack.pop(), state.stack.pop())
            state.pending = None
            if len(state.stack) > _DEEPEST_STACK or not self._branch(state, target, condition):
                return
        if stop is Stop.LOST:
            self._flow.complete = False
        elif stop is Stop.REVERT:
            self._dead_ends.add(state.since)
            if state.has_strayed and state.last_test and state.memory.get(0) != _PANIC:
                node, test = state.last_test
                node.edges.append((test, self._reverted))
        else:
            writes = tuple(Write(*each) for each in state.storage.items())
            ending = Ending(writes, state.returned, stop is Stop.DESTROY, state.stale, state.zero)
            state.node.edges.append((None, self._endings.setdefault(ending, Node(ending=ending))))

    def _branch(self, state: State, target: Value, condition: Any) -> bool:
        """Whether the path goes straight on."""
        self.machine.steps -= len(state.stack) // 8
        site = (state.pc, *filter(self._targets.__contains__, state.stack))
        if state.laps:
            end_laps(state, site)
        jumps = self._decided(state, condition)
        if site in state.visits:
            jumps = self._round_again(state, site, target, condition, jumps)
        if jumps is None:
            self._fork(state, site, target, condition)
            return False
        if type(condition) is Varying:
            self._loops.keep_stray(state, site, target, condition)
            state.since = None
        self._loops.taken.add((site, jumps))
        return self._take(state, site, target, jumps)

    def _take(self, state: State, site: Site, target: Value, jumps: bool) -> bool:
        rounds = state.visits[site].rounds if site in state.visits else 0
        held = state.stack.copy(), state.memory.copy(), state.storage.copy()
        state.visits[site] = Visit(jumps, state.node, rounds + 1, *held)
        if rounds > 2 * _MOST_ROUNDS:
            # Every way out of this loop reverts.
            return False
        if jumps and isinstance(target, int) and target in self._targets:
            state.pc = target
        elif jumps:
            self._flow.complete &= self.machine.after_bad_jump(target) is Stop.REVERT
            return False
        return True

    def _decided(self, state: State, condition: Value) -> bool | None:
        if isinstance(condition, int):
            return bool(condition)
        tested, holds = plain_test(condition)
        if tested in state.zero:
            return not holds
        if tested in state.nonzero or tested in (CALLER, THIS):
            return holds
        if self._flow.selector is not None and tested in _HAS_SELECTOR:
            return holds == _HAS_SELECTOR[tested]
        if tested.op == "eq" and leaves(tested) == {SELECTOR} and isinstance(tested.args[1], int):
            pieces = parts(tested.args[0])[1]
            selector = tested.args[1] >> max(0, pieces[0][1])
            if [base for base, _, _ in pieces] == [SELECTOR]:
                if selector not in self._selectors:
                    self.other_selectors.add(selector)
                return not holds
        return None

    def _round_again(
        self, state: State, site: Site, target: Value, condition: Value, jumps: bool | None
    ) -> bool:
        """Leaves a loop by the first test whose other side does not simply revert."""
        last = state.visits[site]
        is_plain = jumps is not None and last.node is state.node and last.rounds < _MOST_ROUNDS
        is_known = is_plain or (jumps is not None and jumps != last.jumps)
        if type(condition) is not int or not is_known:
            mark_varying(state, last)
        if is_known:
            if not is_plain:
                state.laps -= {site}
            elif last.rounds == 1 and jumps == last.jumps:
                forget_round(state, site)
            return bool(jumps)
        self._flow.cuts_loops = True
        if self._reverts(state, site, target, not last.jumps):
            return last.jumps
        likeness = site, tuple(filter(FLAGS.__contains__, state.stack))
        if site not in state.laps and self._loops.may_lap(likeness, is_certain=jumps is not None):
            if isinstance(condition, int):
                begin_lap(state, site)
                return last.jumps
            self._fork_lap(state, site, target, condition)
        state.laps -= {site}
        return not last.jumps

    def _fork_lap(self, state: State, site: Site, target: Value, condition: Term) -> None:
        jumps, (tested, holds) = state.visits[site].jumps, plain_test(condition)
        test, lap, left = Test(tested, holds == jumps), state.fork(Node()), Node()
        self._note_count(test)
        state.node.edges += [(test, lap.node), (None, left)]
        lap.last_test, lap.since, state.node = (state.node, test), None, left
        begin_lap(lap, site)
        if self._take(lap, site, target, jumps):
            self._waiting.insert(0, lap)

    def _note_count(self, test: Test) -> None:
        if test.condition.op == "lt" and any(isinstance(each, int) for each in test.condition.args):
            self._flow.counts.add(test)

    def _reverts(self, state: State, site: Site, target: Value, jumps: bool) -> bool:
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

    def _fork(self, state: State, site: Site, target: Value, condition: Term) -> None:
        self.machine.steps -= _FORK_STEPS + len(state.memory) + len(state.visits) // 16
        tested, holds = plain_test(condition)
        flags = tuple(filter(FLAGS.__contains__, state.stack))
        # The last is followed first. A shortcut for zero then has nothing new, and is merged.
        sides = (not holds, holds)
        ways = [jumps for jumps in sides if (site, flags, jumps) not in self._dead_ends]
        node, is_new = self._meetings.meet(state, site, condition, splits=len(ways) > 1)
        state.node.edges.append((None, node))
        for jumps in sides if is_new else ():
            test, beyond = Test(tested, holds == jumps), Node() if jumps in ways else self._reverted
            node.edges.append((test, beyond))
            self._loops.taken.add((site, jumps))
            if jumps in ways and len(ways) > 1 and state.laps:
                self._note_count(test)
            if jumps in ways:
                side = state if jumps is ways[-1] else state.fork(node)
                side.node = node
                if self._take(side, site, target, jumps):
                    side.node, side.since = beyond, (site, flags, jumps)
                    side.came_by, side.last_test = (site, jumps), (node, test)
                    side.has_strayed = False
                    _learn(side, test)
                    self._waiting.append(side)


def _learn(state: State, test: Test) -> None:
    """Only what merging can respect: the outcome's copies on the stack, which is how `a || b` is
    compiled, and whether an address or an argument is zero, which tells a transfer from a mint."""
    is_argument = test.condition.op == "argument"
    if test.holds and (is_argument or test.condition.bits == ADDRESS):
        state.nonzero |= {test.condition}
    elif is_argument and not test.holds:
        state.zero |= {test.condition}
    for index, each in enumerate(state.stack[-2:], max(0, len(state.stack) - 2)):
        if isinstance(each, Term) and each.bits <= 0xFF:
            tested, holds = plain_test(each)
            if tested is test.condition and (each.bits == 1 or index == len(state.stack) - 1):
                state.stack[index] = int(holds == test.holds)


def _shorten(flow: Flow) -> None:
    """Skips the nodes that only lead on to another."""
    waiting, seen = [flow.start], {flow.start}
    for node in waiting:
        for index, (test, target) in enumerate(node.edges):
            if len(target.edges) == 1 and not target.edges[0][0] and not target.calls:
                node.edges[index] = (test, target := target.edges[0][1])
            if target not in seen:
                seen.add(target)
                waiting.append(target)
