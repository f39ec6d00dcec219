"""Shares the routine that `transfer` and `transferFrom` both call, which is most of a large token.

It is explored once, for any sender. `transfer` gets a copy in which the sender is the caller.
"""

from collections.abc import Callable
from functools import cache, reduce
from typing import Any

from tick.chains.evm.powers.bytecode.calldata import argument_words
from tick.chains.evm.powers.bytecode.flow import BranchCondition, ExternalCall, FlowGraph, Node
from tick.chains.evm.powers.bytecode.machine import RETURN_ADDRESS, SideEffectError
from tick.chains.evm.powers.bytecode.routines import RoutineRun
from tick.chains.evm.powers.bytecode.state import POINTER_WORD, Memory, State
from tick.chains.evm.powers.bytecode.storage_layout import locate
from tick.chains.evm.powers.bytecode.terms import (
    ARITHMETIC,
    CALLER,
    Term,
    Value,
    apply_op,
    bitwise_or,
    either,
    normalize_condition,
    shift_and_mask,
    term,
)

_SENDER, *_RECIPIENT_AND_AMOUNT = argument_words("address,address,uint256")
SENDERS: dict[int | None, Value] = {0xA9059CBB: CALLER, 0x23B872DD: _SENDER}
"""Who pays in `transfer` and in `transferFrom`, by selector."""
RETURNS_AT = -4
"""The position of the body's return address on the stack, below its three arguments."""
_Rename = Callable[[Any], Any]


def is_transfer_call(stack: list[Value], sender: Value) -> bool:
    has_arguments = stack[RETURNS_AT + 1 :] == [sender, *_RECIPIENT_AND_AMOUNT]
    return has_arguments and len(stack) >= -RETURNS_AT and isinstance(stack[RETURNS_AT], int)


def start_of_body(state: State) -> State:
    """Return the state from which the routine is explored, given a path that is entering it."""
    stack = [RETURN_ADDRESS, _SENDER, *_RECIPIENT_AND_AMOUNT]
    return State(Node(), pc=state.pc, stack=stack, memory=_BodyMemory(_kept_memory(state)))


class _BodyMemory(Memory):
    """The two functions leave different words in scratch memory, so the body may not read those."""

    def word(self, index: int) -> Value:
        if index < POINTER_WORD and index not in self:
            raise SideEffectError
        return super().word(index)


def _kept_memory(state: State) -> dict[int, Value]:
    return {at: word for at, word in state.memory.items() if at >= POINTER_WORD}


class TransferBody:
    def __init__(self, run: RoutineRun, caller: State) -> None:
        self.run, self.entry = run, caller.pc
        self._memory = _kept_memory(caller)

    def paths_after(self, arrivals: list[State]) -> list[State] | None:
        """Return the paths that leave the routine, or None if it may act differently for these."""
        state = max(arrivals, key=lambda each: len(each.storage))
        rename = _renaming(state.stack[RETURNS_AT + 1])
        if not all(self._fits(each, rename) for each in arrivals):
            return None
        copies = {node: Node([], node.calls and rename(node.calls)) for node in self.run.flow.nodes}
        sides = cache(lambda branch: _renamed(branch, rename) if branch else [None])
        for node, copy in copies.items():
            copy.edges = [(side, copies[to]) for branch, to in node.edges for side in sides(branch)]
        start = copies[self.run.flow.start]
        for each in arrivals:
            each.node.edges.append((None, start))
        reached = set(FlowGraph(None, "", (), start).nodes)
        ends = [end for end in self.run.returned if copies[end.node] in reached]
        paths = [
            _after(each.fork(copies[end.node]), end, rename)
            for each in arrivals
            for end in (ends[:1] if _only_spent_less(each, state) else ends)
        ]
        # Paths are followed from the last, and merging depends on which come first.
        return paths[::-1]

    def loop_bounds(self, caller: State) -> set[BranchCondition]:
        rename = _renaming(caller.stack[RETURNS_AT + 1])
        return {
            side for each in self.run.flow.loop_bounds for side in _renamed(each, rename) if side
        }

    def _fits(self, state: State, rename: _Rename) -> bool:
        """The routine must meet no slot that the path wrote, nor write one that it reads under
        another name, as the sender's and the caller's entries are one in `transfer`."""
        written = {rename(slot): slot for slot in self.run.stored}
        return (
            (state.pc, _kept_memory(state)) == (self.entry, self._memory)
            and not (state.last_call or state.zero or state.was_deferred)
            and all(
                rename(slot) not in state.storage and written.get(rename(slot), slot) == slot
                for slot in (*self.run.loaded, *self.run.stored)
            )
        )


def _only_spent_less(state: State, other: State) -> bool:
    """Return whether it is the other path without a write to an allowance, as an unlimited one
    needs none. It would double the endings, so only one of its own is kept."""
    extra = other.storage.keys() - state.storage.keys()
    return (
        bool(extra)
        and all(len(locate(slot).keys) == 2 for slot in extra)
        and state.storage.items() <= other.storage.items()
        and (state.stack, state.transient) == (other.stack, other.transient)
    )


def _after(path: State, end: State, rename: _Rename) -> State:
    path.pc, path.came_from = path.stack[RETURNS_AT], end
    path.stack[RETURNS_AT:] = map(rename, end.stack)
    path.memory.update(map(rename, end.memory.items()))
    for slot, word in end.storage.items():
        path.store(rename(slot), rename(word))
    path.maybe_aliased |= {rename(slot): each for slot, each in end.maybe_aliased.items()}
    path.last_call, path.stale = rename(end.last_call), path.stale.union(map(rename, end.stale))
    path.zero, path.nonzero = rename(end.zero), path.nonzero | rename(end.nonzero)
    path.is_sampled |= end.is_sampled
    return path


def _renamed(branch: BranchCondition, rename: _Rename) -> list[BranchCondition | None]:
    """Return the side with its new sender: None if it is always taken, and nothing if never."""
    condition = rename(branch.condition)
    tested, holds = (
        (condition, True) if isinstance(condition, int) else normalize_condition(condition)
    )
    if isinstance(tested, int) or tested is CALLER:
        return [None] if (bool(tested) == holds) == branch.holds else []
    return [BranchCondition(tested, holds == branch.holds)]


def _renaming(sender: Value) -> _Rename:
    """Return a function that puts this sender into a term, or into whatever holds terms."""
    known: dict[Value, Value] = {_SENDER: sender}

    def rename(value: Any) -> Any:
        if type(value) is Term:
            if value not in known:
                known[value] = _rebuilt(value, tuple(map(rename, value.args)))
            return known[value]
        if type(value) is ExternalCall:
            return ExternalCall(*map(rename, value))
        return type(value)(map(rename, value)) if type(value) in (tuple, frozenset) else value

    return rename if sender is not _SENDER else lambda value: value


def _rebuilt(old: Term, args: tuple[Any, ...]) -> Value:
    if args == old.args:
        return old
    if old.op == "pack":
        pieces: list[Value] = [args[0], *(shift_and_mask(*each) for each in args[1:])]
        return reduce(bitwise_or, pieces)
    if old.op in ARITHMETIC:
        return apply_op(old.op, *args)
    return either(*args) if old.op == "either" else term(old.op, *args, bits=old.bits)
