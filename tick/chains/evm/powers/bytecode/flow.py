"""One function as a graph: the tests that it makes, its calls, and how it can end."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from tick.chains.evm.powers.bytecode.effort import check_effort
from tick.chains.evm.powers.bytecode.places import Field, Place, load, place
from tick.chains.evm.powers.bytecode.terms import Term, Value


class OutCall(NamedTuple):
    """A call to another contract. Terms for its outcome hold it as their first argument."""

    opcode: str
    target: Value
    selector: Value
    arguments: tuple[Value, ...]
    value: Value


class Write(NamedTuple):
    slot: Value
    word: Value

    @property
    def place(self) -> Place:
        return place(self.slot)

    def to(self, part: Field) -> Value | None:
        """What the field becomes. None if this write leaves it alone."""
        if part.variable != self.place.variable:
            return None
        value = part.of(self.word)
        return None if value is part.of(load(self.slot)) else value


@dataclass(frozen=True)
class Ending:
    """How a call that does not revert leaves things."""

    writes: tuple[Write, ...]
    returned: Value | None
    destroys: bool
    stale: frozenset[Value]
    """Slots written from a value read before another entry of their mapping was written."""
    zero: frozenset[Term]
    """Arguments that are zero on this path."""


class Test(NamedTuple):
    condition: Term
    holds: bool

    @property
    def opposite(self) -> "Test":
        return Test(self.condition, not self.holds)


@dataclass(eq=False)
class Node:
    """With neither edges nor an ending, it reverts."""

    edges: list[tuple[Test | None, "Node"]] = field(default_factory=list)
    calls: list[OutCall] = field(default_factory=list)
    ending: Ending | None = None


Passable = Callable[[Test], bool]


@dataclass(eq=False)
class Flow:
    selector: int | None
    """None for what runs when no function matches."""
    words: tuple[Value, ...]
    start: Node = field(default_factory=Node)
    complete: bool = True
    """False if some path could not be followed to its end."""
    cuts_loops: bool = False
    topics: set[int] = field(default_factory=set)
    read: set[int] = field(default_factory=set)
    written: set[int] = field(default_factory=set)
    """The declared slots of all that any path reads, and writes."""
    missed: frozenset[int] = frozenset()
    """Declared slots that evmole sees it write, though no path that was followed does."""

    @property
    def is_sampled(self) -> bool:
        """Lists of other lengths, or more rounds of a loop, might lead somewhere else."""
        # Nearly every token copies its name out in a loop.
        may_write = (
            self.written
            or self.words
            or any(ending.returned is None for ending in self.endings.values())
        )
        return (self.cuts_loops and bool(may_write)) or any(
            isinstance(word, int) for word in self.words
        )

    @cached_property
    def nodes(self) -> list[Node]:
        return list(self.reached(lambda _: True))

    @cached_property
    def endings(self) -> dict[Node, Ending]:
        return {node: node.ending for node in self.nodes if node.ending}

    @cached_property
    def tests(self) -> list[Test]:
        return list(dict.fromkeys(test for node in self.nodes for test, _ in node.edges if test))

    @cached_property
    def _arrivals(self) -> Mapping[Node, list[tuple[Test | None, Node]]]:
        arrivals: dict[Node, list[tuple[Test | None, Node]]] = {node: [] for node in self.nodes}
        for node in self.nodes:
            for test, target in node.edges:
                arrivals[target].append((test, node))
        return arrivals

    def reached(self, passable: Passable, avoiding: Iterable[Node] = ()) -> dict[Node, None]:
        return _spread([self.start], lambda node: node.edges, passable, set(avoiding))

    def leading_to(self, targets: Iterable[Node], passable: Passable) -> dict[Node, None]:
        return _spread(targets, self._arrivals.__getitem__, passable, set())

    def between(self, targets: Iterable[Node], passable: Passable) -> list[Node]:
        """The nodes on some way from the start to one of the targets."""
        leading = self.leading_to(targets, passable)
        return [node for node in self.reached(passable) if node in leading]

    def tests_before(self, targets: Iterable[Node], passable: Passable) -> Iterator[Test]:
        way = dict.fromkeys(self.between(targets, passable))
        for node in way:
            yield from (test for test, to in node.edges if test and to in way and passable(test))


def _spread(
    starts: Iterable[Node],
    edges: Callable[[Node], list[tuple[Test | None, Node]]],
    passable: Passable,
    avoided: set[Node],
) -> dict[Node, None]:
    found = dict.fromkeys(node for node in starts if node not in avoided)
    waiting = list(found)
    while waiting:
        for test, node in edges(waiting.pop()):
            if node not in found and node not in avoided and (test is None or passable(test)):
                found[node] = None
                waiting.append(node)
    check_effort()
    return found
