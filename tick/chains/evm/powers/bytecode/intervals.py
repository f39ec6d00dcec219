"""Interval analysis: bounds a term's value from the bounds assumed for its leaves."""

from collections.abc import Callable, Mapping, Set
from functools import reduce
from typing import NamedTuple

from tick.chains.evm.powers.bytecode.flow import BranchCondition
from tick.chains.evm.powers.bytecode.state import digest
from tick.chains.evm.powers.bytecode.storage_layout import StorageField, locate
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


class Interval(NamedTuple):
    low: int
    high: int

    @property
    def exact(self) -> int | None:
        return self.low if self.low == self.high else None

    def widened(self, other: "Interval") -> "Interval":
        return Interval(min(self.low, other.low), max(self.high, other.high))


def exactly(value: int) -> Interval:
    return Interval(value, value)


def anything(field: StorageField) -> Interval:
    return Interval(0, field.mask >> field.shift)


def overridden(
    field: StorageField, today: Interval, overrides: Mapping[StorageField, Interval]
) -> Interval:
    """Return a field's bounds after the overrides, which may cut its slot up in another way."""
    if field in overrides:
        return overrides[field]
    overlapping = [f for f in overrides if f.variable == field.variable and f.mask & field.mask]
    if not overlapping:
        return today
    word, known = today.low << field.shift, field.mask if today.exact is not None else 0
    for other in overlapping:
        word = word & ~other.mask | overrides[other].low << other.shift & other.mask
        known = known & ~other.mask if overrides[other].exact is None else known | other.mask
    return anything(field) if field.mask & ~known else exactly((word & field.mask) >> field.shift)


class IntervalEnv:
    """Evaluates terms to intervals.

    `stored` bounds storage fields and `pinned` bounds any other term. All else is unconstrained.
    The caller never equals one of `dead_addresses`.
    """

    def __init__(
        self,
        stored: Callable[[StorageField], Interval],
        pinned: Mapping[Term, Interval],
        dead_addresses: Set[int] = frozenset(),
    ) -> None:
        self._stored = stored
        self._pinned = pinned
        self._ranges = dict(pinned)
        self._dead_addresses = dead_addresses

    def allows(self, branch: BranchCondition) -> bool:
        """Return whether the branch may be taken. Only False is certain."""
        low, high = self.interval(branch.condition)
        return high > 0 if branch.holds else low == 0

    def exact(self, value: Value) -> int | None:
        return self.interval(value).exact

    def interval(self, value: Value) -> Interval:
        if isinstance(value, int):
            return Interval(value, value)
        if (known := self._ranges.get(value)) is None:
            known = self._ranges[value] = self._evaluate(value) or Interval(0, value.bits)
        return known

    def _evaluate(self, value: Term) -> Interval | None:
        if value.op == "load":
            return self._stored(StorageField(locate(value.args[0]).variable, WORD))
        if value.op == "pack":
            return self._packed(value)
        if value.op == "either":
            return reduce(Interval.widened, map(self.interval, value.args))
        if value.op == "extcodesize" and self.exact(value.args[0]) == 0:
            return exactly(0)
        if value.op not in ARITHMETIC and value.op != "hash":
            return None
        ranges = [self.interval(each) for each in value.args]
        if all(low == high for low, high in ranges):
            words = [low for low, _ in ranges]
            if value.op == "hash":
                return exactly(digest(*words))
            return exactly(ARITHMETIC[value.op](*words) & WORD)
        names_sender = value.op == "eq" and {CALLER, ORIGIN} & {*value.args}
        if names_sender and any(each.exact in self._dead_addresses for each in ranges):
            return exactly(0)
        return _bounds(value.op, *ranges) if len(ranges) <= 2 else None

    def _packed(self, value: Term) -> Interval:
        ranges = [exactly(value.args[0])]
        for base, shift, mask in value.args[1:]:
            if base.op == "load" and base not in self._pinned:
                field = StorageField(locate(base.args[0]).variable, shifted(mask, -shift))
                whole, shift = self._stored(field), shift + field.shift
            else:
                whole = self.interval(base)
            low, high = (shifted(each, shift) for each in whole)
            if whole.exact is not None:
                ranges.append(exactly(low & mask))
            else:
                span = shifted((1 << whole.high.bit_length()) - 1, shift)
                fits = not span & ~mask and whole.high.bit_length() + shift <= 256
                ranges.append(Interval(low, high) if fits else Interval(0, mask))
        if all(low == high for low, high in ranges):
            word = 0
            for low, _ in ranges:
                word |= low
            return exactly(word)
        most = min(value.bits, sum(high for _, high in ranges))
        return Interval(max(low for low, _ in ranges), most)


def _bounds(op: str, a: Interval, b: Interval = Interval(0, 0)) -> Interval | None:  # noqa: B008
    match op:
        case "iszero":
            return exactly(0) if a.low else None
        case "eq":
            return exactly(0) if a.high < b.low or b.high < a.low else None
        case "lt":
            return Interval(int(a.high < b.low), int(a.low < b.high))
        case "and":
            return Interval(0, min(a.high, b.high))
        # A counter is assumed never to overflow.
        case "add" if a.high + b.high <= WORD or b.high < _SMALL_STEP:
            return Interval(min(a.low + b.low, WORD), min(a.high + b.high, WORD))
        case "sub" if a.low >= b.high:
            return Interval(a.low - b.high, a.high - b.low)
        case "mul" if a.high * b.high <= WORD:
            return Interval(a.low * b.low, a.high * b.high)
        case "shr":
            return Interval(0, b.high)
        case "mod":
            return Interval(0, min(a.high, b.high))
        case "div":
            return Interval(a.low // b.high if b.low else 0, a.high // max(1, b.low))
    return None
