"""A symbolic EVM interpreter that runs one path from one conditional jump to the next."""

from collections.abc import Set
from enum import Enum, auto

from propcache import cached_property

from tick.chains.evm.powers.bytecode import terms
from tick.chains.evm.powers.bytecode.calldata import argument
from tick.chains.evm.powers.bytecode.cpu_budget import CpuBudget
from tick.chains.evm.powers.bytecode.disassembly import Disassembly
from tick.chains.evm.powers.bytecode.flow import ExternalCall, FlowGraph
from tick.chains.evm.powers.bytecode.state import MOST_WORDS, Memory, State, digest
from tick.chains.evm.powers.bytecode.storage_layout import LEAST_HASH, NEARBY, load, locate
from tick.chains.evm.powers.bytecode.terms import (
    OPERANDS,
    Value,
    apply_op,
    bitwise_or,
    shift_and_mask,
    term,
)

_CONSTANTS: dict[str, Value] = {
    "caller": terms.CALLER,
    "origin": terms.ORIGIN,
    "address": terms.THIS,
    **{
        op: term(op)
        for op in (
            *("callvalue", "calldatasize", "gasprice", "coinbase", "timestamp", "number"),
            *("prevrandao", "gaslimit", "chainid", "selfbalance", "basefee", "blobbasefee"),
            *("msize", "gas"),
        )
    },
}
# Operations whose result is not followed, with how many operands each takes.
_OPAQUE = dict.fromkeys(("balance", "extcodesize", "extcodehash", "blockhash", "blobhash"), 1)
_OPAQUE |= {"clz": 1, "create": 3, "create2": 4}
_MEMORY = {"mload", "mstore", "mstore8", "keccak256"}
_STORAGE = {"sload", "sstore", "tload", "tstore"}
_CALLS = {"call", "callcode", "delegatecall", "staticcall"}
_COPIES = {"calldatacopy", "codecopy", "returndatacopy", "mcopy"}
_ECRECOVER = 1
_PURE = {*_CONSTANTS, *_MEMORY, *_OPAQUE, "sload", "codecopy", "gt", "sgt", "revert", "invalid"}
_PURE -= {"create", "create2"}
NODE_STEPS = 20
"""The cost of a node of the graph, in steps."""
RETURN_ADDRESS = term("return_address")


class SideEffectError(Exception):
    """A routine reads or changes more than its summary could hold."""


class Stop(Enum):
    BRANCH = auto()
    ENTER = auto()
    """A call of a routine."""
    LEAVE = auto()
    """The return from the routine that is being summarized."""
    RETURN = auto()
    DESTROY = auto()
    REVERT = auto()
    INCOMPLETE = auto()


_STOPS = {
    "stop": Stop.RETURN,
    "selfdestruct": Stop.DESTROY,
    "revert": Stop.REVERT,
    "invalid": Stop.REVERT,
}


class Machine:
    def __init__(
        self, disassembly: Disassembly, flow: FlowGraph, steps: int, budget: CpuBudget
    ) -> None:
        self.steps = steps
        """The steps that remain."""
        self.loaded: dict[Value, None] = {}
        self.stored: dict[Value, None] = {}
        """`loaded` and `stored` hold the slots that any path has accessed."""
        self._budget = budget
        """Steps alone do not bound the time, since hostile code can make each one expensive."""
        self._disassembly = disassembly
        self.watched: Set[int] = frozenset()
        """The routines at whose calls `advance` stops."""
        self._flow = flow

    @cached_property
    def _calldata(self) -> dict[int, Value]:
        flow = self._flow
        selector = terms.SELECTOR if flow.selector is None else flow.selector
        first = flow.words[0] if flow.words else argument(4)
        head = bitwise_or(shift_and_mask(selector, 224), shift_and_mask(first, -32))
        return {0: head} | {4 + 32 * index: word for index, word in enumerate(flow.words)}

    def advance(self, state: State) -> Stop:
        """Run until the path branches, enters a watched routine, returns or ends.

        At a branch the JUMPI's operands stay stacked.
        """
        stack, disassembly, runs = state.stack, self._disassembly, self._disassembly.runs
        pop, push, word_at, pc = stack.pop, stack.append, stack.__getitem__, state.pc
        try:
            while self.steps > 0:
                run = runs.get(pc) or disassembly.run_from(pc)
                constants, replaced, picks, depth, steps, op, operand, pc = run
                self.steps -= steps
                if self.steps % 256 < steps and self._budget.is_spent():
                    break
                if len(stack) < depth:
                    raise IndexError
                stack += constants
                stack[replaced] = map(word_at, picks)
                if op == "jump":
                    if (pc := pop()) not in disassembly.jump_targets:
                        return self.after_bad_jump(pc)
                elif op == "enter" and pc in self.watched:
                    state.pc = pc
                    return Stop.ENTER
                elif (operands := OPERANDS.get(op)) == 2:
                    push(apply_op(op, pop(), pop()))
                elif operands:
                    push(apply_op(op, *[pop() for _ in range(operands)]))
                elif op == "jumpi":
                    state.pc = pc
                    return Stop.BRANCH if len(stack) > 1 else self._underflow()
                elif op not in ("jumpdest", "enter") and (
                    stop := self._execute(state, op, operand)
                ):
                    return stop
        except IndexError:
            return self._underflow()
        self.steps = min(self.steps, 0)
        return Stop.INCOMPLETE

    def _underflow(self) -> Stop:
        return Stop.REVERT

    def after_bad_jump(self, target: Value) -> Stop:
        # Vyper dispatches through a jump table. Each function in it is explored separately.
        known = isinstance(target, int) or terms.SELECTOR in terms.leaves(target)
        return Stop.REVERT if known else Stop.INCOMPLETE

    def _execute(self, state: State, op: str, operand: int) -> Stop | None:
        stack = state.stack
        if op in _MEMORY:
            _use_memory(state, op)
        elif op in _CONSTANTS:
            stack.append(_CONSTANTS[op])
        elif op in _STORAGE:
            self._use_storage(state, op)
        elif op in _CALLS:
            _call(state, op)
        elif op in _COPIES:
            self._copy(state, op, stack.pop(), stack.pop(), stack.pop())
        elif op in _OPAQUE:
            stack.append(term(op, *[stack.pop() for _ in range(_OPAQUE[op])]))
        elif op == "return":
            offset, size = stack.pop(), stack.pop()
            state.returned = state.memory.read(offset) if size else None
            return Stop.RETURN
        elif op in _STOPS:
            return _STOPS[op]
        else:
            return self._execute_other(state, op, operand)
        return None

    def _execute_other(self, state: State, op: str, operand: int) -> Stop | None:
        pop, push = state.stack.pop, state.stack.append
        match op:
            case "gt" | "sgt":
                right, left = pop(), pop()
                push(apply_op(op.replace("g", "l"), left, right))
            case "calldataload":
                push(self._input(state, pop()))
            case "returndatasize":
                push(term(op) if state.last_call else 0)
            case "log":
                topics = [pop() for _ in range(2 + operand)][2:3]
                self._flow.topics.update(each for each in topics if isinstance(each, int))
            case "extcodecopy":
                del state.stack[-4:]
            case _:
                return Stop.INCOMPLETE
        return None

    def _use_storage(self, state: State, op: str) -> None:
        slot = _symbolic_slot(state.stack.pop(), state.memory)
        if op == "sload":
            state.maybe_aliased[slot] = False
            self.loaded[slot] = None
            self._flow.read.add(locate(slot).variable[0])
            state.stack.append(state.storage[slot] if slot in state.storage else load(slot))
        elif op == "sstore":
            word = state.stack.pop()
            self.stored[slot] = None
            self._flow.written.add(locate(slot).variable[0])
            state.store(slot, terms.ITERATION if type(word) is terms.Varying and not word else word)
        elif op == "tload":
            state.stack.append(state.transient.get(slot, term("transient", slot)))
        else:
            state.transient[slot] = state.stack.pop()

    def _input(self, state: State, offset: Value) -> Value:
        known = self._calldata.get(offset) if isinstance(offset, int) else None
        state.is_sampled |= offset != 0 and isinstance(known, int)
        if state.has_empty_lists and type(known) is terms.Varying:
            return 0
        return argument(offset) if known is None else known

    def _copy(self, state: State, op: str, to: Value, origin: Value, size: Value) -> None:
        length = min(size, 32 * MOST_WORDS) if isinstance(size, int) else 64
        words = []
        for start in range(0, length, 32):
            at = apply_op("add", origin, start)
            if op == "calldatacopy":
                words.append(self._input(state, at))
            elif op == "mcopy":
                words.append(state.memory.read(at))
            elif op == "returndatacopy":
                words.append(_reply(state.last_call, at))
            elif isinstance(at, int):
                words.append(int.from_bytes(self._disassembly.code[at : at + 32].ljust(32, b"\0")))
            else:
                words.append(term("hash", term("code"), at))
        for index, word in enumerate(words):
            state.memory.write(apply_op("add", to, 32 * index), word, min(32, length - 32 * index))


class RoutineMachine(Machine):
    """Runs one routine, apart from its caller. Raises `IndexError` if it needs more arguments."""

    def _underflow(self) -> Stop:
        raise IndexError

    def after_bad_jump(self, target: Value) -> Stop:
        return Stop.LEAVE if target is RETURN_ADDRESS else super().after_bad_jump(target)

    def _input(self, state: State, offset: Value) -> Value:
        if isinstance(offset, int):
            raise SideEffectError
        return super()._input(state, offset)

    def _use_storage(self, state: State, op: str) -> None:
        if op in ("tload", "tstore"):
            raise SideEffectError
        super()._use_storage(state, op)


class PureMachine(RoutineMachine):
    """Runs a routine that only computes."""

    def _execute(self, state: State, op: str, operand: int) -> Stop | None:
        if op not in _PURE:
            raise SideEffectError
        return super()._execute(state, op, operand)


def _use_memory(state: State, op: str) -> None:
    stack, memory = state.stack, state.memory
    if op == "mload":
        stack.append(memory.read(stack.pop()))
    elif op == "mstore":
        memory.write(stack.pop(), stack.pop())
    elif op == "mstore8":
        memory.write(stack.pop(), shift_and_mask(stack.pop(), 248), 1)
    else:
        stack.append(memory.hashed(stack.pop(), stack.pop()))


def _call(state: State, op: str) -> None:
    pop, memory = state.stack.pop, state.memory
    _, target = pop(), shift_and_mask(pop(), 0, terms.ADDRESS)
    value = pop() if op in ("call", "callcode") else 0
    offset, size, reply_offset, reply_size = pop(), pop(), pop(), pop()
    selector = shift_and_mask(memory.read(offset), -224) if size else 0
    rest = max(0, size - 4) if isinstance(size, int) else size
    call = ExternalCall(op, target, selector, memory.words(apply_op("add", offset, 4), rest), value)
    state.node.calls += (call,)
    state.last_call = call
    for start in range(0, min(reply_size, 96) if isinstance(reply_size, int) else 32, 32):
        memory.write(apply_op("add", reply_offset, start), _reply(call, start))
    state.stack.append(term("success", call, bits=1))


def _reply(call: ExternalCall | None, offset: Value) -> Value:
    if call and call.target == _ECRECOVER:
        return term("signer", call, bits=terms.ADDRESS)
    return term("reply", call, offset) if call else 0


def _symbolic_slot(slot: Value, memory: Memory) -> Value:
    """Recover the hash term behind a concrete slot, from the preimage still in scratch memory.

    A constant key or index gives a plain number, which would hide the mapping or array that it
    belongs to.
    """
    if isinstance(slot, int) and slot >= LEAST_HASH:
        key, base = memory.word(0), memory.get(1, 0)
        if isinstance(key, int) and isinstance(base, int) and digest(64, key, base) == slot:
            return term("hash", 64, key, base)
        if isinstance(key, int) and 0 <= (index := slot - digest(32, key)) < NEARBY:
            return term("add", digest(32, key), index)
    return slot
