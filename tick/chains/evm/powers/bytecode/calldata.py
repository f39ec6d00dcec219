"""Builds symbolic calldata: a concrete ABI layout with a symbolic word for each value."""

from collections.abc import Sequence

from eth_abi.exceptions import ParseError
from eth_abi.grammar import ABIType, BasicType, TupleType, parse

from tick.chains.evm.powers.bytecode.terms import ADDRESS, WORD, Term, Value, Varying, term

_SIGNATURE_BYTES = 65
_MOST_ITEMS = 8


def argument_words(types: str, items: int = 2) -> tuple[Value, ...]:
    """Encode `types` with `items` entries in each array, and 65 bytes (a signature) in `bytes`."""
    try:
        components = parse(f"({types})").components if types else ()
    except ParseError:
        components = ()
    words = _sequence(components, items)
    # Counted from the end, so that `transfer` and `transferFrom` share their recipient and amount.
    return tuple(
        word if isinstance(word, int) else term("argument", index, word, bits=_bits(word))
        for index, word in enumerate(words, -len(words))
    )


def argument(offset: Value) -> Term:
    """Return the term for a calldata word outside the expected arguments."""
    return term("argument", offset, "uint256")


def abi_type_of(word: Term) -> str:
    """Return an argument's ABI type, or "content" for the data words of `bytes` and `string`."""
    return str(word.args[1])


def _sequence(components: Sequence[ABIType], items: int) -> list[int | str]:
    encoded = [(each.is_dynamic, _words(each, items)) for each in components]
    head_words = sum(1 if dynamic else len(words) for dynamic, words in encoded)
    head: list[int | str] = []
    tail: list[int | str] = []
    for dynamic, words in encoded:
        head += [32 * (head_words + len(tail))] if dynamic else words
        tail += words if dynamic else []
    return head + tail


def _words(kind: ABIType, items: int) -> list[int | str]:
    if kind.arrlist:
        size = kind.arrlist[-1]
        length = min(size[0], _MOST_ITEMS) if size else items
        # Nested arrays stay short, or the number of words would multiply.
        words = _sequence([kind.item_type] * length, min(items, 2))
        return words if size else [Varying(length), *words]
    if isinstance(kind, TupleType):
        return _sequence(kind.components, items)
    if isinstance(kind, BasicType) and kind.is_dynamic:
        return [Varying(_SIGNATURE_BYTES), "content", "content", "content"]
    return [kind.to_type_str()]  # type: ignore[no-untyped-call]


def _bits(kind: str) -> int:
    """Return the bits that an argument can have set. Integers get the whole word, since their width
    is only guessed from masks and the code may use all of it."""
    return {"address": ADDRESS, "bool": 1}.get(kind, WORD)
