"""Field types and helpers for decoding Solana accounts with `construct`."""

from typing import Any

from construct import (
    Bytes,
    BytesInteger,
    Construct,
    ConstructError,
    ExprAdapter,
    GreedyBytes,
    Int32ul,
    OneOf,
    Pointer,
    Prefixed,
    Sequence,
    Struct,
)
from solders.pubkey import Pubkey

from tick.chains.solana.addresses import SYSTEM_PROGRAM

U128 = BytesInteger(16, swapped=True)
KEY = ExprAdapter(Bytes(32), lambda raw, _: str(Pubkey(raw)), None)
KEY_OR_ZERO = ExprAdapter(KEY, lambda key, _: None if key == SYSTEM_PROGRAM else key, None)
TAGGED_KEY = ExprAdapter(
    Sequence(OneOf(Int32ul, (0, 1)), KEY), lambda pair, _: pair[1] if pair[0] else None, None
)
TEXT = ExprAdapter(
    Prefixed(Int32ul, GreedyBytes), lambda raw, _: raw.decode(errors="replace").strip("\0 "), None
)


def at_offsets(**fields: tuple[int, Construct]) -> Construct:
    """Build a layout from `name=(offset, type)`, for only the fields that Tick reads."""
    return Struct(**{name: Pointer(offset, kind) for name, (offset, kind) in fields.items()})


def parse(layout: Construct, data: bytes) -> Any:
    """Parse the bytes, or return None if they do not fit the layout."""
    try:
        return layout.parse(data)
    except ConstructError:
        return None
