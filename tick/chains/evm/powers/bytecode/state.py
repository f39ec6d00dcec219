"""The state of one execution path: its stack, memory and storage, and the branches it took."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from tick.chains.evm.powers.bytecode.flow import BranchCondition, ExternalCall, Node
from tick.chains.evm.powers.bytecode.memory import Memory
from tick.chains.evm.powers.bytecode.terms import Term, Value

BranchSite = tuple[int, ...]
"""A branch in its calling context: its offset, then the return addresses on the stack."""


class Visit(NamedTuple):
    """The side that a path last took at a branch, and its state at that time."""

    jumps: bool
    node: Node
    iterations: int
    stack: list[Any]
    memory: dict[int, Value]
    storage: dict[Value, Value]


@dataclass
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
    stateless_side: object = None
    """The last branch side taken, or None once storage has been accessed since."""
    last_side: object = None
    """The last branch side taken."""
    nonzero: frozenset[Term] = frozenset()
    visits: dict[BranchSite, Visit] = field(default_factory=dict)
    unrolled_loops: frozenset[BranchSite] = frozenset()
    """The loops in which the path is on its second iteration."""
    pending: tuple[Value, Value] | None = None
    """The target and the condition of a JUMPI that the path has yet to execute."""
    last_branch: tuple[Node, BranchCondition] | None = None
    was_deferred: bool = False
    """Whether, since `last_branch`, it took a side that only other iterations would take."""

    def fork(self, node: Node) -> "State":
        twin = State(**vars(self))
        twin.node, twin.stack, twin.memory = node, self.stack.copy(), Memory(self.memory)
        twin.storage, twin.transient = self.storage.copy(), self.transient.copy()
        twin.maybe_aliased, twin.visits = self.maybe_aliased.copy(), self.visits.copy()
        return twin
