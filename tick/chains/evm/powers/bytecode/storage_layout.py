"""Maps a storage slot to the variable that it belongs to and the keys that select it."""

from functools import lru_cache
from typing import NamedTuple

from tick.chains.evm.powers.bytecode.terms import Term, Value, bit_slices, shift_and_mask, term

Variable = tuple[int, ...]
"""A variable's declared slot, then for each level of mapping or array the offset in its entry."""
ANYWHERE: Variable = (-1,)
"""The variable of a slot that the caller's input or other data can choose freely."""
LEAST_HASH = 1 << 64
NEARBY = 1 << 16
"""The furthest that a long string or an array is taken to extend from its hashed slot."""


class StorageLocation(NamedTuple):
    variable: Variable
    keys: tuple[Value, ...] = ()


class StorageField(NamedTuple):
    """Some bits of a variable's slot. Small variables, like an owner and a flag, share a slot."""

    variable: Variable
    mask: int

    @property
    def shift(self) -> int:
        return (self.mask & -self.mask).bit_length() - 1

    @property
    def is_flag(self) -> bool:
        return self.mask.bit_count() <= 8

    def of(self, word: Value) -> Value:
        return shift_and_mask(word, -self.shift, self.mask >> self.shift)


def load(slot: Value) -> Term:
    return term("load", slot)


@lru_cache(maxsize=4096)
def fields(value: Value) -> frozenset[StorageField]:
    """Return the storage fields that `value` is computed from."""
    found = () if isinstance(value, int) else value.leaves
    loads = ((leaf.args[0], mask) for leaf, mask in found if leaf.op == "load")
    return frozenset(StorageField(locate(slot).variable, mask) for slot, mask in loads)


@lru_cache(maxsize=4096)
def locate(slot: Value) -> StorageLocation:
    """Return the variable and the keys of a slot, by undoing the compiler's hashing."""
    if isinstance(slot, int):
        return StorageLocation((slot,))
    if slot.op == "hash":
        return _entry(slot.args[1:])
    if slot.op == "add":
        for base, offset in (slot.args, slot.args[::-1]):
            if _is_hashed(base):
                variable, keys = locate(base)
                if isinstance(offset, int) and len(variable) > 1:
                    return StorageLocation((*variable[:-1], variable[-1] + offset), keys)
                return StorageLocation(variable if keys else (*variable, 0), (*keys, offset))
        if isinstance(slot.args[1], int):
            # An array of fixed length.
            return StorageLocation((slot.args[1], 0), (slot.args[0],))
    return StorageLocation(ANYWHERE, (slot,))


def _entry(words: tuple[Value, ...]) -> StorageLocation:
    if len(words) == 1 and _is_hashed(words[0]):
        variable, keys = locate(words[0])
        return StorageLocation((*variable, 0), keys)
    if len(words) == 2:
        # Solidity hashes the key and then the slot, Vyper the slot and then the key.
        for key, base in (words, words[::-1]):
            if isinstance(base, int) or _is_hashed(base):
                variable, keys = locate(base)
                return StorageLocation((*variable, 0), (*keys, key))
    # Hand-written assembly, such as Solady's, packs its keys around a constant.
    split = [bit_slices(word) for word in words]
    pieces = [piece for _, some in split for piece in some]
    keys = tuple(
        shift_and_mask(shift_and_mask(base, shift, mask), -shift) for base, shift, mask in pieces
    )
    seed = sum(constant for constant, _ in split)
    return (
        StorageLocation((seed, *(0 for _ in keys)), keys)
        if seed
        else StorageLocation(ANYWHERE, keys)
    )


def _is_hashed(value: Value) -> bool:
    if isinstance(value, int):
        return value >= LEAST_HASH and value.bit_count() < 200
    return value.op == "hash" or (value.op == "add" and any(map(_is_hashed, value.args)))
