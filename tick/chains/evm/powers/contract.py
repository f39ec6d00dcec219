"""A contract's code and storage together: what can still happen in it, now or ever."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from tick.chains.evm.powers.bytecode.flow import Flow, Node, OutCall, Write
from tick.chains.evm.powers.bytecode.places import ANYWHERE, Field, Variable, fields
from tick.chains.evm.powers.bytecode.program import Program
from tick.chains.evm.powers.bytecode.terms import (
    ADDRESS,
    CALLER,
    ORIGIN,
    THIS,
    Term,
    Value,
    term,
)
from tick.chains.evm.powers.ranges import Range, World, anything, exactly
from tick.chains.evm.rpc.abi import Function
from tick.chains.evm.rpc.calls import Block

TIME, BLOCK = term("timestamp"), term("number")
_END_OF_TIME = 1 << 40
# No key is known for a lower address, which covers zero, 0x…dead and the precompiles.
KEYED_ADDRESSES = Range(1 << 16, ADDRESS)
BURN_ADDRESSES = frozenset({0xDEAD << 144, 0xDEAD000000000000000042069420694206942069, ADDRESS})
_DELEGATING = ("delegatecall", "callcode")


class Change(NamedTuple):
    """A write to one field that can still happen."""

    flow: Flow
    nodes: list[Node]
    write: Write
    value: Value


class Reach(NamedTuple):
    """A call that a function can still make."""

    flow: Flow
    nodes: list[Node]
    call: OutCall


@dataclass(frozen=True, eq=False)
class Contract:
    address: str
    block: Block
    programs: tuple[Program, ...]
    """Its own code, then all that it delegates to."""
    slots: Mapping[int, int] = field(default_factory=dict)
    has_state: bool = True
    """False for a token with no supply, whose empty storage proves nobody gone."""
    delegates: Mapping[Value, int] = field(default_factory=dict)
    """The targets of delegation whose code is among the programs."""
    gone: frozenset[int] = BURN_ADDRESSES
    """Addresses that can never call it."""

    @cached_property
    def flows(self) -> list[Flow]:
        return [flow for program in self.programs for flow in program.flows]

    def function(self, function: Function | int) -> Flow | None:
        selector = function if isinstance(function, int) else int.from_bytes(function.selector)
        matches = [flow for flow in self.flows if flow.selector == selector]
        # A proxy may have a function of the same selector, which only passes the call on.
        own = (flow for flow in matches if not any(map(is_delegation, calls_in(flow))))
        return next(own, matches[0] if matches else None)

    @cached_property
    def is_opaque(self) -> bool:
        """Whether storage may change in ways that no flow shows."""
        return any(
            not flow.complete
            or ANYWHERE[0] in flow.written
            or any(self.is_unknown_code(call) and is_fixed(call) for call in calls_in(flow))
            for flow in self.flows
        )

    def is_unknown_code(self, call: OutCall) -> bool:
        return is_delegation(call) and call.target not in self.delegates

    def stored(self, part: Field) -> Range:
        word = self.slots.get(part.variable[0]) if len(part.variable) == 1 else None
        if not self.has_state:
            return anything(part)
        return anything(part) if word is None else exactly((word & part.mask) >> part.shift)

    def world(self, pinned: Mapping[Term, int] = {}, stored: Mapping[Field, Range] = {}) -> World:
        """In the next block, with these inputs and these fields changed."""
        pins = {leaf: exactly(value) for leaf, value in pinned.items()}
        clock = {leaf: Range(low, low + 1) for leaf, (low, _) in self._times.items()}
        return World(
            lambda part: stored.get(part) or self.stored(part),
            self._parties | clock | pins,
            self.gone,
        )

    def future(self, stored: Mapping[Field, Range], pinned: Mapping[Term, Range] = {}) -> World:
        """At any time to come, with all other fields free."""
        pins = {**self._parties, **self._times, **pinned}
        return World(lambda part: stored.get(part) or anything(part), pins, self.gone)

    @cached_property
    def ever(self) -> World:
        return self.future(self.spans)

    @cached_property
    def spans(self) -> dict[Field, Range]:
        """All that each field can come to hold. It grows from today's value by what the calls
        that are possible so far can write, so an owner that only it could restore stays gone."""
        missed = {slot for flow in self.flows for slot in flow.missed}
        spans = {
            part: self.stored(part)
            for part in self.read_fields
            if not self.is_opaque and part.variable[0] not in missed
        }
        growing = {part for part, span in spans.items() if span != anything(part)}
        while growing:
            world, reached, grown = self.future(dict(spans)), {}, False
            for part in growing:
                for change in self._writers(part):
                    if change.flow not in reached:
                        reached[change.flow] = change.flow.reached(world.allows)
                    if any(node in reached[change.flow] for node in change.nodes):
                        before = spans[part]
                        spans[part] = _grown(part, before, change.value, world)
                        grown |= spans[part] != before
            if not grown:
                break
        return spans

    @cached_property
    def read_fields(self) -> set[Field]:
        return {part for flow in self.flows for value in _used(flow) for part in fields(value)}

    @cached_property
    def live(self) -> dict[Flow, dict[Node, None]]:
        """The nodes of calls that can succeed at some time."""
        allows = self.ever.allows
        return {flow: dict.fromkeys(flow.between(flow.endings, allows)) for flow in self.flows}

    def changes(self, part: Field) -> list[Change]:
        return [
            change._replace(nodes=nodes)
            for change in self._writers(part)
            if (nodes := [node for node in change.nodes if node in self.live[change.flow]])
        ]

    @cached_property
    def reaches(self) -> list[Reach]:
        found: dict[tuple[Flow, OutCall], list[Node]] = {}
        for flow, nodes in self.live.items():
            for node in nodes:
                for call in node.calls:
                    found.setdefault((flow, call), []).append(node)
        return [Reach(flow, nodes, call) for (flow, call), nodes in found.items()]

    def _writers(self, part: Field) -> Iterator[Change]:
        for (flow, write), nodes in self._writes.get(part.variable, {}).items():
            if (value := write.to(part)) is not None:
                yield Change(flow, nodes, write, value)

    @cached_property
    def _writes(self) -> dict[Variable, dict[tuple[Flow, Write], list[Node]]]:
        found: dict[Variable, dict[tuple[Flow, Write], list[Node]]] = {}
        for flow in self.flows:
            for node, ending in flow.endings.items():
                for write in ending.writes:
                    writers = found.setdefault(write.place.variable, {})
                    writers.setdefault((flow, write), []).append(node)
        return found

    @cached_property
    def _parties(self) -> dict[Term, Range]:
        own = exactly(int(self.address, 16))
        deployed = {term("extcodesize", THIS): Range(1, ADDRESS)}
        return {CALLER: KEYED_ADDRESSES, ORIGIN: KEYED_ADDRESSES, THIS: own} | deployed

    @cached_property
    def _times(self) -> dict[Term, Range]:
        number = self.block.l1_number or self.block.number
        # Code without state may come from another chain, with other block numbers.
        return {
            TIME: Range(self.block.timestamp if self.has_state else 1, _END_OF_TIME),
            BLOCK: Range(number if self.has_state else 1, _END_OF_TIME),
        }


def calls_in(flow: Flow) -> Iterator[OutCall]:
    return (call for node in flow.nodes for call in node.calls)


def is_delegation(call: OutCall) -> bool:
    """Delegating to itself, as a multicall does, runs no other code."""
    return call.opcode in _DELEGATING and call.target is not THIS


def is_fixed(call: OutCall) -> bool:
    """Whether the contract, and not its caller, chooses the target."""
    target = call.target
    return isinstance(target, int) or all(
        leaf.op not in ("argument", "memory", "caller", "origin") for leaf, _ in target.leaves
    )


def _grown(part: Field, span: Range, value: Value, world: World) -> Range:
    wider = span.widened(world.range(value))
    if isinstance(value, int):
        return wider
    # Straight to the limit, or a counter would take a round for each step.
    low = span.low if wider.low == span.low else 0
    return Range(low, span.high if wider.high == span.high else anything(part).high)


def _used(flow: Flow) -> Iterator[Value]:
    yield from (test.condition for test in flow.tests)
    yield from (call.target for call in calls_in(flow))
    for ending in flow.endings.values():
        yield ending.returned or 0
        for write in ending.writes:
            yield from (write.word, *write.place.keys) if write.place.keys else ()
