"""The control-flow graph of one function: its branches, external calls and end states."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence, Set
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

from propcache import cached_property

from tick.chains.evm.powers.bytecode.cpu_budget import check_cpu_budget
from tick.chains.evm.powers.bytecode.storage_layout import (
    StorageField,
    StorageLocation,
    load,
    locate,
)
from tick.chains.evm.powers.bytecode.terms import Term, Value

_FEW_BRANCHES = 24


class ExternalCall(NamedTuple):
    """A call to another contract. Its `success` and `reply` terms have it as first argument."""

    opcode: str
    target: Value
    selector: Value
    arguments: tuple[Value, ...]
    value: Value


class Write(NamedTuple):
    slot: Value
    word: Value

    @property
    def location(self) -> StorageLocation:
        return locate(self.slot)

    def to(self, field: StorageField) -> Value | None:
        """Return the field's new value, or None if this write leaves the field unchanged."""
        if field.variable != self.location.variable:
            return None
        value = field.of(self.word)
        return None if value is field.of(load(self.slot)) else value


@dataclass(frozen=True)
class Ending:
    """The effects of a path that does not revert."""

    writes: tuple[Write, ...]
    returned: Value | None
    destroys: bool
    stale: frozenset[Value]
    """Slots written from a possibly stale read: another entry of the same mapping, which may be the
    same slot, was written in between."""
    zero: frozenset[Term]
    """Arguments that are zero on this path."""


class BranchCondition(NamedTuple):
    """One side of a branch: `condition` is non-zero if `holds`, and zero otherwise."""

    condition: Term
    holds: bool

    @property
    def opposite(self) -> "BranchCondition":
        return BranchCondition(self.condition, not self.holds)


@dataclass(eq=False, slots=True)
class Node:
    """A node of the graph. One with neither edges nor an ending is a revert."""

    edges: list[tuple[BranchCondition | None, "Node"]] = field(default_factory=list)
    calls: tuple[ExternalCall, ...] = ()
    ending: Ending | None = None


Passable = Callable[[BranchCondition], bool]
_Edges = dict[Node, list[tuple[BranchCondition | None, Node]]]


@dataclass(eq=False)
class FlowGraph:
    selector: int | None
    """None for the fallback."""
    types: str
    """The ABI types of the arguments, separated by commas."""
    words: tuple[Value, ...]
    start: Node = field(default_factory=Node)
    complete: bool = True
    """False if some path could not be followed to its end."""
    truncates_loops: bool = False
    loop_bounds: set[BranchCondition] = field(default_factory=set)
    """The comparisons with a loop counter that let a loop continue."""
    topics: set[int] = field(default_factory=set)
    read: set[int] = field(default_factory=set)
    written: set[int] = field(default_factory=set)
    """`read` and `written` hold the declared slots of the variables that any path accesses."""
    missed: set[int] = field(default_factory=set)
    """Declared slots that only other array lengths or more loop iterations could write."""

    def shorten(self) -> None:
        """Bypass the nodes that only lead on, and keep one of those that lead the same way."""
        same: dict[Node, Node] = {}
        kept: dict[object, Node] = {}
        waiting, seen = [self.start], set[Node]()
        while waiting:
            node = waiting[-1]
            if node not in seen:
                seen.add(node)
                waiting += [target for _, target in node.edges if target not in seen]
            elif waiting.pop() not in same:
                edges = [*dict.fromkeys([(branch, same.get(to, to)) for branch, to in node.edges])]
                node.edges = edges
                if len(edges) == 1 and not edges[0][0] and not node.calls:
                    same[node] = edges[0][1]
                else:
                    same[node] = kept.setdefault((*edges, *node.calls, node.ending), node)
        self.start = same[self.start]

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
    def branches(self) -> list[BranchCondition]:
        return list(
            dict.fromkeys(branch for node in self.nodes for branch, _ in node.edges if branch)
        )

    @cached_property
    def equated(self) -> set[frozenset[Value]]:
        """The pairs of values that some branch tests for equality."""
        return {frozenset(b.condition.args) for b in self.branches if b.condition.op == "eq"}

    @cached_property
    def _successors(self) -> _Edges:
        """Half of all edges only revert, and no traversal needs them."""
        return {
            node: [edge for edge in node.edges if edge[1].edges or edge[1].ending or edge[1].calls]
            for node in self.nodes
        }

    @cached_property
    def _predecessors(self) -> _Edges:
        predecessors: _Edges = {node: [] for node in self.nodes}
        for node, edges in self._successors.items():
            for branch, target in edges:
                predecessors[target].append((branch, node))
        return predecessors

    def always_passed(self, node: Node) -> Iterator[BranchCondition]:
        """Yield the branch conditions that hold on every path to the node."""
        bits = self._passed[node]
        while bits:
            yield self.branches[index := bits.bit_length() - 1]
            bits ^= 1 << index

    @cached_property
    def _bits(self) -> dict[BranchCondition | None, int]:
        return {None: 0} | {branch: 1 << index for index, branch in enumerate(self.branches)}

    @cached_property
    def _passed(self) -> dict[Node, int]:
        passed, waiting = {self.start: 0}, deque([self.start])
        while waiting:
            check_cpu_budget()
            for branch, target in (node := waiting.popleft()).edges:
                known = passed.get(target, -1)
                if (common := known & (passed[node] | self._bits[branch])) != known:
                    passed[target] = common
                    waiting.append(target)
        return passed

    def reach_test(
        self, targets: Sequence[Node], usual: Passable, varied: Set[BranchCondition]
    ) -> Callable[[Passable], bool]:
        """Return a `can_reach` for many tries, which differ from `usual` only in some branches."""

        def is_reached(passable: Passable) -> bool:
            return self.can_reach(targets, lambda b: passable(b) if b in varied else usual(b))

        @cache
        def by_outcomes(taken: tuple[bool, ...]) -> bool:
            return is_reached(dict(zip(varied, taken, strict=True)).__getitem__)

        # A search that ends early asks about fewer branches than a long list of outcomes has.
        if len(varied) > _FEW_BRANCHES:
            return is_reached
        return lambda passable: by_outcomes(tuple(map(passable, varied)))

    def reached(self, passable: Passable, avoiding: Iterable[Node] = ()) -> dict[Node, None]:
        """Return the nodes, other than bare reverts, that `passable` branches lead to."""
        return dict.fromkeys(_traverse([self.start], self._successors, passable, avoiding))

    def can_reach(self, targets: Iterable[Node], passable: Passable) -> bool:
        return not set(targets).isdisjoint(_traverse([self.start], self._successors, passable))

    def leading_to(
        self, targets: Iterable[Node], passable: Passable, avoiding: Iterable[Node] = ()
    ) -> dict[Node, None]:
        """Return the nodes from which a target can be reached over `passable` branches."""
        return dict.fromkeys(_traverse(targets, self._predecessors, passable, avoiding))

    def between(self, targets: Iterable[Node], passable: Passable) -> list[Node]:
        """Return the nodes on any path from the start to one of the targets."""
        leading = self.leading_to(targets, passable)
        return [node for node in self.reached(passable) if node in leading]

    def branches_before(
        self, targets: Iterable[Node], passable: Passable
    ) -> Iterator[BranchCondition]:
        on_path = dict.fromkeys(self.between(targets, passable))
        for node in on_path:
            yield from (
                branch for branch, to in node.edges if branch and to in on_path and passable(branch)
            )


def _traverse(
    starts: Iterable[Node], edges: _Edges, passable: Passable, avoiding: Iterable[Node] = ()
) -> Iterator[Node]:
    check_cpu_budget()
    seen = set(avoiding)
    waiting = [node for node in dict.fromkeys(starts) if node not in seen]
    seen.update(waiting)
    # Cached, because most edges carry the same few conditions.
    feasible: dict[BranchCondition | None, bool] = {None: True}
    yield from waiting
    while waiting:
        for branch, node in edges[waiting.pop()]:
            if node not in seen:
                if (passes := feasible.get(branch)) is None:
                    passes = feasible[branch] = branch is None or passable(branch)
                if passes:
                    seen.add(node)
                    waiting.append(node)
                    yield node
