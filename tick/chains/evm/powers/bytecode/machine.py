"""A symbolic EVM interpreter that runs one path from one conditional jump to the next."""

from enum import Enum, auto

from tick.chains.evm.powers.bytecode import terms
from tick.chains.evm.powers.bytecode.calldata import argument
from tick.chains.evm.powers.bytecode.cpu_budget import CpuBudget
from tick.chains.evm.powers.bytecode.disassembly import Disassembly
from tick.chains.evm.powers.bytecode.flow import ExternalCall, FlowGraph
from tick.chains.evm.powers.bytecode.state import MOST_WORDS, Memory, State, digest
from tick.chains.evm.powers.bytecode.storage_layout import LEAST_HASH, NEARBY, load, locate
from tick.chains.evm.powers.bytecode.terms import Value, apply_op, bitwise_or, shift_and_mask, term

_OPERANDS = {op: rule.__code__.co_argcount for op, rule in terms.ARITHMETIC.items()}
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


class Stop(Enum):
    BRANCH = auto()
    LEAVE = auto()
    """A return from an internal call."""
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
        self.reads: list[Value] = []
        """The slots that all paths have read, in order."""
        self._budget = budget
        """Steps alone do not bound the time, since hostile code can make each one expensive."""
        self._disassembly = disassembly
        self._flow = flow
        selector = terms.SELECTOR if flow.selector is None else flow.selector
        first = flow.words[0] if flow.words else argument(4)
        self._calldata = {0: bitwise_or(shift_and_mask(selector, 224), shift_and_mask(first, -32))}
        self._calldata |= {4 + 32 * index: word for index, word in enumerate(flow.words)}

    def advance(self, state: State) -> Stop:
        """Run until the path branches or ends. At a branch the JUMPI's operands stay stacked."""
        stack, disassembly, runs = state.stack, self._disassembly, self._disassembly.runs
        pop, push, word_at, pc = stack.pop, stack.append, stack.__getitem__, state.pc
        try:
            while self.steps > 0:
                run = runs.get(pc) or disassembly.run_from(pc)
                constants, replaced, picks, steps, op, operand, pc = run
                self.steps -= steps
                if self.steps % 256 < steps and self._budget.is_spent():
                    break
                stack += constants
                stack[replaced] = map(word_at, picks)
                if op == "jump":
                    if (pc := pop()) not in disassembly.jump_targets:
                        return self.after_bad_jump(pc)
                    if state.call and pc in state.call.site:
                        state.pc = pc
                        return Stop.LEAVE
                elif (operands := _OPERANDS.get(op)) == 2:
                    push(apply_op(op, pop(), pop()))
                elif operands:
                    push(apply_op(op, *[pop() for _ in range(operands)]))
                elif op == "jumpi":
                    state.pc = pc
                    return Stop.BRANCH if len(stack) > 1 else Stop.REVERT
                elif op != "jumpdest" and (stop := self._execute(state, op, operand)):
                    return stop
        except IndexError:
            return Stop.REVERT
        self.steps = min(self.steps, 0)
        return Stop.INCOMPLETE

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
        slot, state.stateless_side = _symbolic_slot(state.stack.pop(), state.memory), None
        if op == "sload":
            state.maybe_aliased[slot] = False
            self.reads.append(slot)
            self._flow.read.add(locate(slot).variable[0])
            state.stack.append(state.storage[slot] if slot in state.storage else load(slot))
        elif op == "sstore":
            self._store(state, slot, state.stack.pop())
        elif op == "tload":
            state.stack.append(state.transient.get(slot, term("transient", slot)))
        else:
            state.transient[slot] = state.stack.pop()

    def _input(self, state: State, offset: Value) -> Value:
        known = self._calldata.get(offset) if isinstance(offset, int) else None
        if state.has_empty_lists and type(known) is terms.Varying:
            return 0
        return argument(offset) if known is None else known

    def _store(self, state: State, slot: Value, word: Value) -> None:
        if type(word) is terms.Varying and not word:
            word = terms.ITERATION
        variable = locate(slot).variable
        self._flow.written.add(variable[0])
        if state.maybe_aliased.get(slot):
            state.stale |= {slot}
        if len(variable) > 1:
            for other in state.maybe_aliased:
                if other is not slot and locate(other).variable == variable:
                    state.maybe_aliased[other] = True
        state.storage[slot] = word
        if word is load(slot):
            del state.storage[slot]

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
    state.node.calls.append(call)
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
        key, base = memory.read(0), memory.read(32)
        if isinstance(key, int) and isinstance(base, int) and digest(64, key, base) == slot:
            return term("hash", 64, key, base)
        if isinstance(key, int) and 0 <= (index := slot - digest(32, key)) < NEARBY:
            return term("add", digest(32, key), index)
    return slot
