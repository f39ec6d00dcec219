"""Which variable a storage slot belongs to, and under which keys."""

from functools import lru_cache
from typing import NamedTuple

from tick.chains.evm.powers.bytecode.terms import Term, Value, cut, parts, term

Variable = tuple[int, ...]
"""The declared slot, then for each level of mapping or array the offset within its entry."""
ANYWHERE: Variable = (-1,)
"""Of a slot that the caller's input or other data picks freely."""
LEAST_HASH = 1 << 64
NEARBY = 1 << 16
"""How far from its hashed slot a long string or an array reaches."""


class Place(NamedTuple):
    variable: Variable
    keys: tuple[Value, ...] = ()


class Field(NamedTuple):
    """Small variables share a slot: an owner and a pause flag, typically."""

    variable: Variable
    mask: int

    @property
    def shift(self) -> int:
        return (self.mask & -self.mask).bit_length() - 1

    @property
    def is_flag(self) -> bool:
        return self.mask.bit_count() <= 8

    def of(self, word: Value) -> Value:
        return cut(word, -self.shift, self.mask >> self.shift)


def load(slot: Value) -> Term:
    return term("load", slot)


@lru_cache(maxsize=4096)
def fields(value: Value) -> frozenset[Field]:
    found = () if isinstance(value, int) else value.leaves
    loads = ((leaf.args[0], mask) for leaf, mask in found if leaf.op == "load")
    return frozenset(Field(place(slot).variable, mask) for slot, mask in loads)


@lru_cache(maxsize=4096)
def place(slot: Value) -> Place:
    if isinstance(slot, int):
        return Place((slot,))
    if slot.op == "hash":
        return _entry(slot.args[1:])
    if slot.op == "add":
        for base, offset in (slot.args, slot.args[::-1]):
            if _is_hashed(base):
                variable, keys = place(base)
                if isinstance(offset, int) and len(variable) > 1:
                    return Place((*variable[:-1], variable[-1] + offset), keys)
                return Place(variable if keys else (*variable, 0), (*keys, offset))
        if isinstance(slot.args[1], int):
            # An array of fixed length.
            return Place((slot.args[1], 0), (slot.args[0],))
    return Place(ANYWHERE, (slot,))


def _entry(words: tuple[Value, ...]) -> Place:
    if len(words) == 1 and _is_hashed(words[0]):
        variable, keys = place(words[0])
        return Place((*variable, 0), keys)
    if len(words) == 2:
        # Solidity hashes the key and then the slot, Vyper the slot and then the key.
        for key, base in (words, words[::-1]):
            if isinstance(base, int) or _is_hashed(base):
                variable, keys = place(base)
                return Place((*variable, 0), (*keys, key))
    # Hand-written assembly, such as Solady's, packs its keys around a constant.
    split = [parts(word) for word in words]
    pieces = [piece for _, some in split for piece in some]
    keys = tuple(cut(cut(base, shift, mask), -shift) for base, shift, mask in pieces)
    seed = sum(constant for constant, _ in split)
    return Place((seed, *(0 for _ in keys)), keys) if seed else Place(ANYWHERE, keys)


def _is_hashed(value: Value) -> bool:
    if isinstance(value, int):
        return value >= LEAST_HASH and value.bit_count() < 200
    return value.op == "hash" or (value.op == "add" and any(map(_is_hashed, value.args)))
