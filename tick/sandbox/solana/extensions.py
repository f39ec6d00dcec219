"""The instructions that give a new Token-2022 mint its extensions."""

import struct
from dataclasses import dataclass

from tick.chains.solana.addresses import key_bytes
from tick.sandbox.solana.instructions import key_or_zero, tagged_key

NO_CAP = 2**64 - 1


@dataclass(frozen=True)
class MintExtension:
    size: int
    """The bytes that its value takes in the mint."""
    initialize: bytes
    """The instruction's data."""


def transfer_fee(bps: int, most: int = NO_CAP, authority: str | None = None) -> MintExtension:
    keys = tagged_key(authority) * 2
    return MintExtension(108, bytes([26, 0]) + keys + struct.pack("<HQ", bps, most))


def close_authority(authority: str | None) -> MintExtension:
    return MintExtension(32, bytes([25]) + tagged_key(authority))


def confidential_transfer() -> MintExtension:
    return MintExtension(65, bytes([27, 0]) + bytes(32) + b"\x01" + bytes(32))


def confidential_mint() -> MintExtension:
    return MintExtension(196, bytes([42, 0]) + bytes(32 + 36))


def default_state(*, frozen: bool) -> MintExtension:
    return MintExtension(1, bytes([28, 0, 2 if frozen else 1]))


def non_transferable() -> MintExtension:
    return MintExtension(0, bytes([32]))


def interest(bps: int, authority: str | None = None) -> MintExtension:
    return MintExtension(52, bytes([33, 0]) + key_or_zero(authority) + struct.pack("<h", bps))


def permanent_delegate(delegate: str) -> MintExtension:
    return MintExtension(32, bytes([35]) + key_bytes(delegate))


def transfer_hook(program: str | None, authority: str | None = None) -> MintExtension:
    return MintExtension(64, bytes([36, 0]) + key_or_zero(authority) + key_or_zero(program))


def metadata_pointer(address: str) -> MintExtension:
    return MintExtension(64, bytes([39, 0]) + key_or_zero(None) + key_bytes(address))


def scaled_amount(multiplier: float, authority: str | None = None) -> MintExtension:
    value = struct.pack("<d", multiplier)
    return MintExtension(56, bytes([43, 0]) + key_or_zero(authority) + value)


def pausable(authority: str) -> MintExtension:
    return MintExtension(33, bytes([44, 0]) + key_bytes(authority))


def permissioned_burn(authority: str) -> MintExtension:
    return MintExtension(32, bytes([46, 0]) + key_bytes(authority))
