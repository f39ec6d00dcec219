"""The least and the most that a term can be, given what is assumed of its leaves."""

from collections.abc import Callable, Mapping, Set
from typing import NamedTuple

from tick.chains.evm.powers.bytecode.flow import Test
from tick.chains.evm.powers.bytecode.memory import digest
from tick.chains.evm.powers.bytecode.places import Field, place
from tick.chains.evm.powers.bytecode.terms import (
    ARITHMETIC,
    CALLER,
    ORIGIN,
    WORD,
    Term,
    Value,
    shifted,
)

_SMALL_STEP = 1 << 64


class Range(NamedTuple):
    low: int
    high: int

    @property
    def exact(self) -> int | None:
        return self.low if self.low == self.high else None

    def widened(self, other: "Range") -> "Range":
        return Range(min(self.low, other.low), max(self.high, other.high))


def exactly(value: int) -> Range:
    return Range(value, value)


def anything(field: Field) -> Range:
    return Range(0, field.mask >> field.shift)


class World:
    """`stored` gives storage, and `pinned` any other term. What is left can be anything."""

    def __init__(
        self,
        stored: Callable[[Field], Range],
        pinned: Mapping[Term, Range],
        gone: Set[int] = frozenset(),
    ) -> None:
        self._stored = stored
        self._pinned = pinned
        self._ranges = dict(pinned)
        self._gone = gone

    def allows(self, test: Test) -> bool:
        low, high = self.range(test.condition)
        return high > 0 if test.holds else low == 0

    def exact(self, value: Value) -> int | None:
        return self.range(value).exact

    def range(self, value: Value) -> Range:
        if isinstance(value, int):
            return Range(value, value)
        if (known := self._ranges.get(value)) is None:
            known = self._ranges[value] = self._worked_out(value) or Range(0, value.bits)
        return known

    def _worked_out(self, value: Term) -> Range | None:
        if value.op == "load":
            return self._stored(Field(place(value.args[0]).variable, WORD))
        if value.op == "pack":
            return self._packed(value)
        if value.op not in ARITHMETIC and value.op != "hash":
            return None
        ranges = [self.range(each) for each in value.args]
        if all(low == high for low, high in ranges):
            words = [low for low, _ in ranges]
            if value.op == "hash":
                return exactly(digest(*words))
            return exactly(ARITHMETIC[value.op](*words) & WORD)
        names_sender = value.op == "eq" and {CALLER, ORIGIN} & {*value.args}
        if names_sender and any(each.exact in self._gone for each in ranges):
            return exactly(0)
        return _bounds(value.op, *ranges) if len(ranges) <= 2 else None

    def _packed(self, value: Term) -> Range:
        ranges = [exactly(value.args[0])]
        for base, shift, mask in value.args[1:]:
            if base.op == "load" and base not in self._pinned:
                field = Field(place(base.args[0]).variable, shifted(mask, -shift))
                whole, shift = self._stored(field), shift + field.shift
            else:
                whole = self.range(base)
            low, high = (shifted(each, shift) for each in whole)
            if whole.exact is not None:
                ranges.append(exactly(low & mask))
            else:
                span = shifted((1 << whole.high.bit_length()) - 1, shift)
                fits = not span & ~mask and whole.high.bit_length() + shift <= 256
                ranges.append(Range(low, high) if fits else Range(0, mask))
        if all(low == high for low, high in ranges):
            word = 0
            for low, _ in ranges:
                word |= low
            return exactly(word)
        most = min(value.bits, sum(high for _, high in ranges))
        return Range(max(low for low, _ in ranges), most)


def _bounds(op: str, a: Range, b: Range = Range(0, 0)) -> Range | None:  # noqa: B008
    match op:
        case "iszero":
            return exactly(0) if a.low else None
        case "eq":
            return exactly(0) if a.high < b.low or b.high < a.low else None
        case "lt":
            return Range(int(a.high < b.low), int(a.low < b.high))
        case "and":
            return Range(0, min(a.high, b.high))
        # A counter never gets as far as wrapping round.
        case "add" if a.high + b.high <= WORD or b.high < _SMALL_STEP:
            return Range(min(a.low + b.low, WORD), min(a.high + b.high, WORD))
        case "sub" if a.low >= b.high:
            return Range(a.low - b.high, a.high - b.low)
        case "mul" if a.high * b.high <= WORD:
            return Range(a.low * b.low, a.high * b.high)
        case "shr":
            return Range(0, b.high)
        case "mod":
            return Range(0, min(a.high, b.high))
        case "div":
            return Range(a.low // b.high if b.low else 0, a.high // max(1, b.low))
    return None
