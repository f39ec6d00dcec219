"""Symbolic EVM words as expression trees. Terms are interned, so equal terms are one object."""

from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from threading import Lock
from typing import Any
from weakref import WeakValueDictionary

WORD = (1 << 256) - 1
ADDRESS = (1 << 160) - 1
_MAX_DEPTH = 60
# The paths through a function compute the same few terms again and again.
_memoized = lru_cache(maxsize=8192, typed=True)


def signed(word: int) -> int:
    return word - (1 << 256) if word >> 255 else word


def _signed_division(a: int, b: int) -> int:
    quotient = abs(signed(a)) // abs(signed(b)) if b else 0
    return -quotient if (a ^ b) >> 255 else quotient


def _sign_extended(size: int, word: int) -> int:
    spare = 248 - 8 * min(size, 31)
    return signed(word << spare & WORD) >> spare


ARITHMETIC: dict[str, Callable[..., int]] = {
    "add": lambda a, b: a + b,
    "mul": lambda a, b: a * b,
    "sub": lambda a, b: a - b,
    "div": lambda a, b: b and a // b,
    "sdiv": _signed_division,
    "mod": lambda a, b: b and a % b,
    "smod": lambda a, b: b and a - b * _signed_division(a, b),
    "addmod": lambda a, b, n: n and (a + b) % n,
    "mulmod": lambda a, b, n: n and a * b % n,
    "exp": lambda a, b: pow(a, b, 1 << 256),
    "signextend": _sign_extended,
    "lt": lambda a, b: a < b,
    "slt": lambda a, b: signed(a) < signed(b),
    "eq": lambda a, b: a == b,
    "iszero": lambda a: not a,
    "and": lambda a, b: a & b,
    "or": lambda a, b: a | b,
    "xor": lambda a, b: a ^ b,
    "not": lambda a: ~a,
    "byte": lambda index, word: word >> 248 - 8 * index & 255 if index < 32 else 0,
    "shl": lambda by, word: word << min(by, 256),
    "shr": lambda by, word: word >> min(by, 256),
    "sar": lambda by, word: signed(word) >> min(by, 256),
}
OPERANDS = {op: rule.__code__.co_argcount for op, rule in ARITHMETIC.items()}
SIGNED = {"sdiv", "smod", "sar", "signextend"}
_COMPARISONS = {"lt", "slt", "eq", "iszero"}


class Term:
    """An operation of ARITHMETIC, a `hash`, a `pack` of bit fields, or a leaf such as `load`."""

    __slots__ = ("__weakref__", "args", "bits", "depth", "factors", "leaves", "op")

    def __init__(self, op: str, args: tuple[Any, ...], bits: int) -> None:
        self.op = op
        self.args = args
        self.bits = bits
        """A mask of the bits that can be set."""
        inner = self.operands()
        self.depth: int = 1 + max((each.depth for each in inner), default=0)
        own = [each for each in args if isinstance(each, int)] if op == "mul" else []
        self.factors: frozenset[int] = frozenset(own).union(*(each.factors for each in inner))
        """The constants by which any part of it is multiplied."""
        self.leaves: frozenset[tuple[Term, int]]
        """The leaves that it is computed from, each with a mask of the storage bits used."""
        if op == "pack":
            self.leaves = frozenset().union(
                *(
                    {(base, shifted(mask, -shift))} if base.op == "load" else base.leaves
                    for base, shift, mask in args[1:]
                )
            )
        elif op in ARITHMETIC or op in ("hash", "either"):
            self.leaves = frozenset().union(*(each.leaves for each in inner))
        elif op == "too_deep":
            self.leaves = args[0]
        else:
            self.leaves = frozenset({(self, WORD)})

    def operands(self) -> list["Term"]:
        if self.op == "pack":
            return [base for base, _, _ in self.args[1:]]
        return [each for each in self.args if isinstance(each, Term)]


class Varying(int):
    """A concrete number that another array length or loop iteration would change.

    A branch on one is explored both ways, since a real caller could take either."""

    __slots__ = ()


Value = int | Term
BitSlice = tuple[Term, int, int]
"""A term, how far left it is shifted, and the mask applied after that."""

_interned: WeakValueDictionary[tuple[Any, ...], Term] = WeakValueDictionary()
_intern_lock = Lock()


def term(op: str, *args: Any, bits: int = WORD) -> Term:
    key = (op, args, bits)
    if (interned := _interned.get(key)) is None:
        with _intern_lock:
            interned = _interned.setdefault(key, Term(op, args, bits))
    return interned if interned.depth < _MAX_DEPTH else term("too_deep", interned.leaves, bits=bits)


CALLER = term("caller", bits=ADDRESS)
ORIGIN = term("origin", bits=ADDRESS)
THIS = term("address", bits=ADDRESS)
CALL_VALUE = term("callvalue")
ITERATION = term("round")
"""Replaces a `Varying` zero, which simplification would otherwise drop from a term."""
SELECTOR = term("selector", bits=0xFFFFFFFF)


def either(*values: Value) -> Term:
    """Return a term that can be any of the values."""
    choices: dict[Value, None] = {}
    bits = 0
    for each in values:
        inner = each.args if isinstance(each, Term) and each.op == "either" else (each,)
        choices |= dict.fromkeys(inner)
        bits |= each.bits if isinstance(each, Term) else each
    return term("either", *choices, bits=bits)


@_memoized
def leaves(value: Value, *ops: str) -> frozenset[Term]:
    """Return the leaves that `value` is computed from, only those of `ops` if any are given."""
    found = () if isinstance(value, int) else value.leaves
    return frozenset(leaf for leaf, _ in found if not ops or leaf.op in ops)


def subterms(values: Iterable[Value]) -> Iterator[Term]:
    """Yield each subterm once, without entering storage keys or the arguments of calls."""
    waiting = [value for value in values if isinstance(value, Term)]
    seen = set(waiting)
    while waiting:
        yield (current := waiting.pop())
        if current.op in ARITHMETIC or current.op in ("pack", "hash", "either"):
            fresh = set(current.operands()) - seen
            seen |= fresh
            waiting += fresh


def shifted(word: int, left: int) -> int:
    """Shift a 256-bit word left, or right if `left` is negative."""
    return (word << left if left >= 0 else word >> -left) & WORD


def bit_slices(value: Value) -> tuple[int, tuple[BitSlice, ...]]:
    """Split a value into its constant bits and the shifted, masked terms that are ORed in."""
    if isinstance(value, int):
        return value, ()
    return (value.args[0], value.args[1:]) if value.op == "pack" else (0, ((value, 0, value.bits),))


@_memoized
def shift_and_mask(value: Value, left: int, mask: int = WORD) -> Value:
    """Shift left, then mask. The result stays exact, so that unpacking a field undoes packing."""
    constant, pieces = bit_slices(value)
    moved = [(base, shift + left, shifted(bits, left) & mask) for base, shift, bits in pieces]
    return _packed(shifted(constant, left) & mask, moved)


@_memoized
def bitwise_or(a: Value, b: Value) -> Value:
    (first, some), (second, others) = bit_slices(a), bit_slices(b)
    return _packed(first | second, some + others)


def in_order(pieces: Iterable[BitSlice]) -> list[BitSlice]:
    """Sort a `pack`'s pieces, so that equal packs are one term. The order holds in one process."""
    return sorted(pieces, key=lambda piece: (id(piece[0]), piece[1]))


def _packed(constant: int, pieces: Iterable[BitSlice]) -> Value:
    masks: dict[tuple[Term, int], int] = {}
    bits = constant
    for base, shift, mask in pieces:
        if mask:
            masks[base, shift] = masks.get((base, shift), 0) | mask
            bits |= mask
    kept = in_order((*key, mask) for key, mask in masks.items())
    if not kept:
        return constant
    if not constant and kept == [(kept[0][0], 0, kept[0][0].bits)]:
        return kept[0][0]
    return term("pack", constant, *kept, bits=bits)


@_memoized
def apply_op(op: str, *args: Any) -> Value:
    """Apply an EVM operation, folding constants and simplifying where that is exact."""
    if Term not in map(type, args):
        word = ARITHMETIC[op](*args) & WORD
        return Varying(word) if Varying in map(type, args) else word
    if op in ("add", "sub", "mul"):
        args = tuple(ITERATION if type(each) is Varying and not each else each for each in args)
    if op in ("add", "mul", "and", "or", "xor", "eq") and isinstance(args[0], int):
        args = args[::-1]
    if len(args) == 2 and (simpler := _simplified(op, *args)) is not None:
        return simpler
    is_boolean = op in _COMPARISONS or (op == "and" and 1 in (args[0].bits, args[1].bits))
    return term(op, *args, bits=1 if is_boolean else WORD)


def _simplified(op: str, a: Value, b: Value) -> Value | None:
    if op == "or":
        return bitwise_or(a, b)
    if a is b and op in ("sub", "xor", "lt", "eq"):
        return int(op == "eq")
    if isinstance(a, int):
        if op in ("shl", "shr"):
            return shift_and_mask(b, min(a, 256) * (1 if op == "shl" else -1))
        return 0 if op == "div" and not a else None
    if not isinstance(b, int):
        return None
    if op == "and":
        return shift_and_mask(a, 0, b)
    if b == 0 and op in ("add", "sub", "xor", "mul", "lt"):
        return 0 if op in ("mul", "lt") else a
    if op == "eq" and (b == 0 or b == a.bits == 1):
        return a if b else apply_op("iszero", a)
    if op in ("mul", "div") and b.bit_count() == 1 and b.bit_length() % 8 == 1:
        return shift_and_mask(a, (b.bit_length() - 1) * (1 if op == "mul" else -1))
    return None


@_memoized
def normalize_condition(condition: Term) -> tuple[Term, bool]:
    """Strip negations. Returns the inner term, and whether it is non-zero when `condition` is."""
    holds = True
    while True:
        inner: Value
        if condition.op == "iszero":
            inner, flips = condition.args[0], True
        elif condition.op in ("sub", "xor"):
            inner, flips = apply_op("eq", *condition.args), True
        elif condition.op == "lt" and condition.args[0] == 0:
            inner, flips = condition.args[1], False
        else:
            return condition, holds
        if isinstance(inner, int):
            return condition, holds
        condition, holds = inner, holds != flips
