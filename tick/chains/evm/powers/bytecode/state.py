"""The state of one execution path: its stack, memory and storage, and the branches it took."""

from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, NamedTuple

from eth_utils.crypto import keccak

from tick.chains.evm.powers.bytecode.flow import BranchCondition, ExternalCall, Node
from tick.chains.evm.powers.bytecode.storage_layout import locate
from tick.chains.evm.powers.bytecode.terms import (
    WORD,
    Term,
    Value,
    bitwise_or,
    shift_and_mask,
    shifted,
    term,
)

BranchSite = tuple[int, ...]
"""A branch in its calling context: its offset, then the return addresses on the stack."""

_FREE_POINTER = 0x40
POINTER_WORD = _FREE_POINTER // 32
FIRST_ALLOCATED_WORD = 4
"""Lower words are Solidity's scratch space, free memory pointer and zero slot."""
_SYMBOLIC_ALLOCATION = 0x200
MOST_WORDS = 12
"""At most this many words of one hash, copy or call are tracked."""


class Memory(dict[int, Value]):
    """A call's memory, in aligned words. Only data at a concrete offset can be read back."""

    @property
    def allocated(self) -> int:
        pointer = self.get(POINTER_WORD)
        return pointer if isinstance(pointer, int) else 0

    def word(self, index: int) -> Value:
        return self.get(index, 0)

    def read(self, offset: Value) -> Value:
        if not isinstance(offset, int):
            return term("memory", offset)
        index, spare = divmod(offset, 32)
        word = self.word(index)
        if not spare:
            return word
        return bitwise_or(
            shift_and_mask(word, 8 * spare), shift_and_mask(self.word(index + 1), 8 * spare - 256)
        )

    def write(self, offset: Value, word: Value, size: int = 32) -> None:
        """Write the first `size` bytes of `word`."""
        if not isinstance(offset, int):
            return
        if offset == _FREE_POINTER and size == 32 and _is_sum(word):
            # An allocation of symbolic size. A generous fixed size keeps later offsets concrete.
            before = self.read(offset)
            word = before + _SYMBOLIC_ALLOCATION if isinstance(before, int) and before else word
        index, spare = divmod(offset, 32)
        if not spare and size == 32:
            self[index] = word
            return
        span = WORD << 256 - 8 * size & WORD
        for word_index, left in ((index, -8 * spare), (index + 1, 256 - 8 * spare)):
            if mask := shifted(span, left):
                kept = shift_and_mask(self.word(word_index), 0, WORD ^ mask)
                self[word_index] = bitwise_or(kept, shift_and_mask(word, left, mask))

    def words(self, offset: Value, size: Value) -> tuple[Value, ...]:
        if not isinstance(offset, int):
            return (self.read(offset),)
        length = min(size, 32 * MOST_WORDS) if isinstance(size, int) else 32 * 3
        return tuple(
            shift_and_mask(
                self.read(offset + start), 0, WORD << 8 * max(0, start + 32 - length) & WORD
            )
            for start in range(0, length, 32)
        )

    def hashed(self, offset: Value, size: Value) -> Value:
        """Return the KECCAK256 of a range. Two words stay a term: a mapping's key and slot."""
        if offset == 0 and size == 64:
            return term("hash", 64, self.word(0), self.word(1))
        words = self.words(offset, size)
        known = [word for word in words if isinstance(word, int)]
        if not isinstance(size, int) or size > 32 * MOST_WORDS:
            return term("hash", term("memory", size), *words)
        if len(known) == len(words) and size != 64:
            return digest(size, *known)
        return term("hash", size, *words)


class Visit(NamedTuple):
    """The side that a path last took at a branch, and its state at that time."""

    jumps: bool
    node: Node
    iterations: int
    stack: list[Any]
    memory: dict[int, Value]
    storage: dict[Value, Value]


@dataclass(eq=False)
class State:
    node: Node
    has_empty_lists: bool = False
    pc: int = 0
    stack: list[Any] = field(default_factory=list)
    memory: Memory = field(default_factory=Memory)
    storage: dict[Value, Value] = field(default_factory=dict)
    transient: dict[Value, Value] = field(default_factory=dict)
    maybe_aliased: dict[Value, bool] = field(default_factory=dict)
    """For each mapping entry read, whether another entry has been written since."""
    stale: frozenset[Value] = frozenset()
    last_call: ExternalCall | None = None
    returned: Value | None = None
    zero: frozenset[Term] = frozenset()
    nonzero: frozenset[Term] = frozenset()
    branches: int = 0
    """How many JUMPIs it has executed."""
    met: set[object] = field(default_factory=set)
    """The checks and calls that it has passed."""
    is_sampled: bool = False
    """Whether it rests on one length of a list, or on a loop that was cut short."""
    came_from: object = None
    """The last place at which it split from other paths, or met them."""
    visits: dict[BranchSite, Visit] = field(default_factory=dict)
    unrolled_loops: frozenset[BranchSite] = frozenset()
    """The loops in which the path is on its second iteration."""
    pending: tuple[Value, Value] | None = None
    """The target and the condition of a JUMPI that the path has yet to execute."""
    last_branch: tuple[Node, BranchCondition] | None = None
    was_deferred: bool = False
    """Whether, since `last_branch`, it took a side that only other iterations would take."""

    def store(self, slot: Value, word: Value) -> None:
        if self.maybe_aliased.get(slot):
            self.stale |= {slot}
        if len(variable := locate(slot).variable) > 1:
            for other in self.maybe_aliased:
                if other is not slot and locate(other).variable == variable:
                    self.maybe_aliased[other] = True
        self.storage[slot] = word
        if type(word) is Term and word.op == "load" and word.args[0] == slot:
            del self.storage[slot]

    def move_to(self, node: Node) -> None:
        if node is not self.node:
            self.node.edges.append((None, node))
            self.node = node

    def fork(self, node: Node) -> "State":
        twin = State(**vars(self))
        twin.node, twin.stack, twin.memory = node, self.stack.copy(), type(self.memory)(self.memory)
        twin.storage, twin.transient = self.storage.copy(), self.transient.copy()
        twin.maybe_aliased, twin.visits = self.maybe_aliased.copy(), self.visits.copy()
        twin.met = self.met.copy()
        return twin


@lru_cache(maxsize=1024)
def digest(size: int, *words: int) -> int:
    return int.from_bytes(keccak(b"".join(word.to_bytes(32) for word in words)[:size]))


def _is_sum(word: Value) -> bool:
    return not isinstance(word, int) and word.op in ("add", "sub")
