"""Where one path through a function has got to."""

from dataclasses import dataclass, field
from typing import Any

from tick.chains.evm.powers.bytecode.flow import Node, OutCall
from tick.chains.evm.powers.bytecode.memory import Memory
from tick.chains.evm.powers.bytecode.terms import Term, Value


@dataclass
class State:
    node: Node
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
    visits: dict[object, tuple[bool, Node, int]] = field(default_factory=dict)

    def fork(self, node: Node) -> "State":
        twin = State(**vars(self))
        twin.node, twin.stack, twin.memory = node, self.stack.copy(), Memory(self.memory)
        twin.storage, twin.transient = self.storage.copy(), self.transient.copy()
        twin.overtaken, twin.visits = self.overtaken.copy(), self.visits.copy()
        return twin
