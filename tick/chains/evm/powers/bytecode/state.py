"""Where one path through a function has got to."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from tick.chains.evm.powers.bytecode.flow import Node, OutCall, Test
from tick.chains.evm.powers.bytecode.memory import Memory
from tick.chains.evm.powers.bytecode.terms import Term, Value

Site = tuple[int, ...]
"""A test's offset, then those to which the functions that it is in will return."""


class Visit(NamedTuple):
    """How a path last left a test, and what it held then."""

    jumps: bool
    node: Node
    rounds: int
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
    overtaken: dict[Value, bool] = field(default_factory=dict)
    """For each mapping entry read, whether another entry has been written since."""
    stale: frozenset[Value] = frozenset()
    last_call: OutCall | None = None
    returned: Value | None = None
    zero: frozenset[Term] = frozenset()
    since: object = None
    """The side of the last test, until storage is read."""
    came_by: object = None
    """The side of the last test."""
    nonzero: frozenset[Term] = frozenset()
    visits: dict[Site, Visit] = field(default_factory=dict)
    laps: frozenset[Site] = frozenset()
    """The loops that it is going round for the second time."""
    pending: tuple[Value, Value] | None = None
    """The target and the condition of a jump that it has yet to make."""
    last_test: tuple[Node, Test] | None = None
    has_strayed: bool = False
    """Since that test, it took a side that only other rounds of a loop would take."""

    def fork(self, node: Node) -> "State":
        twin = State(**vars(self))
        twin.node, twin.stack, twin.memory = node, self.stack.copy(), Memory(self.memory)
        twin.storage, twin.transient = self.storage.copy(), self.transient.copy()
        twin.overtaken, twin.visits = self.overtaken.copy(), self.visits.copy()
        return twin
