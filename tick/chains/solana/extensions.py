"""Decodes a Token-2022 mint's extensions."""

import struct
from dataclasses import dataclass
from enum import IntEnum
from typing import Any

from construct import (
    Flag,
    Float64l,
    GreedyBytes,
    Int8ul,
    Int16sl,
    Int16ul,
    Int64sl,
    Int64ul,
    OneOf,
    Padding,
    Struct,
    Terminated,
)

from tick.chains.solana.layout import KEY_OR_ZERO, parse

WHOLE_BPS = 10_000
_FROZEN = 2


class Extension(IntEnum):
    """The extension types that a mint can have, by their number in Token-2022."""

    TRANSFER_FEE = 1
    CLOSE_AUTHORITY = 3
    CONFIDENTIAL_TRANSFER = 4
    DEFAULT_STATE = 6
    NON_TRANSFERABLE = 9
    INTEREST = 10
    PERMANENT_DELEGATE = 12
    TRANSFER_HOOK = 14
    CONFIDENTIAL_FEE = 16
    METADATA_POINTER = 18
    METADATA = 19
    GROUP_POINTER = 20
    GROUP = 21
    MEMBER_POINTER = 22
    MEMBER = 23
    CONFIDENTIAL_MINT = 24
    SCALED_AMOUNT = 25
    PAUSABLE = 26
    PERMISSIONED_BURN = 28


_HEADER = struct.Struct("<HH")
_AUTHORITY = "authority" / KEY_OR_ZERO
_FEE = Struct("epoch" / Int64ul, "most" / Int64ul, "bps" / OneOf(Int16ul, range(WHOLE_BPS + 1)))
_RAW = ["raw" / GreedyBytes]
_FIELDS = {
    Extension.TRANSFER_FEE: [_AUTHORITY, Padding(40), "older" / _FEE, "newer" / _FEE],
    Extension.CLOSE_AUTHORITY: [_AUTHORITY],
    Extension.CONFIDENTIAL_TRANSFER: [Padding(65)],
    Extension.DEFAULT_STATE: ["state" / OneOf(Int8ul, (1, 2))],
    Extension.NON_TRANSFERABLE: [],
    Extension.INTEREST: [
        _AUTHORITY,
        Padding(8),
        "past_rate" / Int16sl,
        Padding(8),
        "rate" / Int16sl,
    ],
    Extension.PERMANENT_DELEGATE: [_AUTHORITY],
    Extension.TRANSFER_HOOK: [_AUTHORITY, "program" / KEY_OR_ZERO],
    Extension.CONFIDENTIAL_FEE: [Padding(129)],
    Extension.METADATA_POINTER: [_AUTHORITY, "address" / KEY_OR_ZERO],
    # Left raw, so that a bad name cannot make the mint count as damaged.
    Extension.METADATA: _RAW,
    Extension.GROUP_POINTER: [Padding(64)],
    Extension.GROUP: [Padding(80)],
    Extension.MEMBER_POINTER: [Padding(64)],
    Extension.MEMBER: [Padding(72)],
    # Its size differs between releases of the program.
    Extension.CONFIDENTIAL_MINT: _RAW,
    Extension.SCALED_AMOUNT: [
        _AUTHORITY,
        "multiplier" / Float64l,
        "switch_time" / Int64sl,
        "new_multiplier" / Float64l,
    ],
    Extension.PAUSABLE: [_AUTHORITY, "paused" / Flag],
    Extension.PERMISSIONED_BURN: [_AUTHORITY],
}
_LAYOUTS = {kind: Struct(*fields, Terminated) for kind, fields in _FIELDS.items()}


@dataclass(frozen=True)
class Extensions:
    known: dict[Extension, Any]
    unknown: tuple[int, ...]
    damaged: bool
    """True if part was cut off or malformed. An extension missing from `known` may then exist."""

    def __contains__(self, kind: Extension) -> bool:
        return kind in self.known

    def field(self, kind: Extension, name: str) -> Any:
        """Return a field of an extension, or None if the mint lacks that extension."""
        return self.known[kind][name] if kind in self.known else None


def read_extensions(data: bytes) -> Extensions:
    values: dict[int, bytes] = {}
    offset = 0
    while offset + _HEADER.size <= len(data):
        kind, length = _HEADER.unpack_from(data, offset)
        end = offset + _HEADER.size + length
        if not kind or kind in values or end > len(data):
            break
        values[kind] = data[end - length : end]
        offset = end
    parsed = {kind: parse(_LAYOUTS[kind], values[kind]) for kind in Extension if kind in values}
    known = {kind: fields for kind, fields in parsed.items() if fields is not None}
    return Extensions(
        known,
        unknown=tuple(kind for kind in values if kind not in _LAYOUTS),
        # Only zeros may follow the last entry.
        damaged=len(known) < len(parsed) or data.count(0, offset) < len(data) - offset,
    )


def why_transfers_fail(extensions: Extensions) -> str | None:
    if Extension.NON_TRANSFERABLE in extensions:
        return "the token is non-transferable"
    return "transfers are paused" if extensions.field(Extension.PAUSABLE, "paused") else None


def starts_frozen(extensions: Extensions) -> bool:
    return bool(extensions.field(Extension.DEFAULT_STATE, "state") == _FROZEN)
