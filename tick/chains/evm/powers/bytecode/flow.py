"""One function as a graph: the tests that it makes, its calls, and how it can end."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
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
_Edges = dict[Node, list[tuple[Test | None, Node]]]


@dataclass(eq=False)
class Flow:
    selector: int | None
    """None for what runs when no function matches."""
    types: str
    """Of its arguments."""
    words: tuple[Value, ...]
    start: Node = field(default_factory=Node)
    complete: bool = True
    """False if some path could not be followed to its end."""
    cuts_loops: bool = False
    counts: set[Test] = field(default_factory=set)
    """The tests of a counter by which a loop may go on."""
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
        found, seen = [self.start], {self.start}
        for node in found:
            for _, target in node.edges:
                if target not in seen:
                    seen.add(target)
                    found.append(target)
        return found

    @cached_property
    def endings(self) -> dict[Node, Ending]:
        return {node: node.ending for node in self.nodes if node.ending}

    @cached_property
    def tests(self) -> list[Test]:
        return list(dict.fromkeys(test for node in self.nodes for test, _ in node.edges if test))

    @cached_property
    def _exits(self) -> _Edges:
        return {node: node.edges for node in self.nodes}

    @cached_property
    def _arrivals(self) -> _Edges:
        arrivals: _Edges = {node: [] for node in self.nodes}
        for node in self.nodes:
            for test, target in node.edges:
                arrivals[target].append((test, node))
        return arrivals

    def always_passed(self, node: Node) -> Iterator[Test]:
        """The tests on every way to the node."""
        bits = self._passed[node]
        while bits:
            yield self.tests[index := bits.bit_length() - 1]
            bits ^= 1 << index

    @cached_property
    def _bits(self) -> dict[Test | None, int]:
        return {None: 0} | {test: 1 << index for index, test in enumerate(self.tests)}

    @cached_property
    def _passed(self) -> dict[Node, int]:
        passed, waiting = {self.start: 0}, deque([self.start])
        while waiting:
            check_effort()
            for test, target in (node := waiting.popleft()).edges:
                known = passed.get(target, -1)
                if (common := known & (passed[node] | self._bits[test])) != known:
                    passed[target] = common
                    waiting.append(target)
        return passed

    def reached(self, passable: Passable, avoiding: Iterable[Node] = ()) -> dict[Node, None]:
        return dict.fromkeys(_spread([self.start], self._exits, passable, avoiding))

    def gets_to(self, targets: Iterable[Node], passable: Passable) -> bool:
        return not set(targets).isdisjoint(_spread([self.start], self._exits, passable))

    def leading_to(
        self, targets: Iterable[Node], passable: Passable, avoiding: Iterable[Node] = ()
    ) -> dict[Node, None]:
        return dict.fromkeys(_spread(targets, self._arrivals, passable, avoiding))

    def between(self, targets: Iterable[Node], passable: Passable) -> list[Node]:
        """The nodes on some way from the start to one of the targets."""
        leading = self.leading_to(targets, passable)
        return [node for node in self.reached(passable) if node in leading]

    def tests_before(self, targets: Iterable[Node], passable: Passable) -> Iterator[Test]:
        way = dict.fromkeys(self.between(targets, passable))
        for node in way:
            yield from (test for test, to in node.edges if test and to in way and passable(test))


def _spread(
    starts: Iterable[Node], edges: _Edges, passable: Passable, avoiding: Iterable[Node] = ()
) -> Iterator[Node]:
    check_effort()
    seen = set(avoiding)
    waiting = [node for node in dict.fromkeys(starts) if node not in seen]
    seen.update(waiting)
    # The same few tests stand on most edges.
    verdicts: dict[Test | None, bool] = {None: True}
    yield from waiting
    while waiting:
        for test, node in edges[waiting.pop()]:
            if node not in seen:
                if (passes := verdicts.get(test)) is None:
                    passes = verdicts[test] = test is None or passable(test)
                if passes:
                    seen.add(node)
                    waiting.append(node)
                    yield node
