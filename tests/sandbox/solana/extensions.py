"""The instructions for every Token-2022 mint extension, including those that the demo uses."""

import struct

from tick.chains.solana.addresses import key_bytes
from tick.sandbox.solana.instructions import key_or_zero, tagged_key
from tick.sandbox.solana.minting import NO_CAP as NO_CAP
from tick.sandbox.solana.minting import MintExtension
from tick.sandbox.solana.minting import metadata_pointer as metadata_pointer
from tick.sandbox.solana.minting import permanent_delegate as permanent_delegate
from tick.sandbox.solana.minting import transfer_fee as transfer_fee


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


def transfer_hook(program: str | None, authority: str | None = None) -> MintExtension:
    return MintExtension(64, bytes([36, 0]) + key_or_zero(authority) + key_or_zero(program))


def scaled_amount(multiplier: float, authority: str | None = None) -> MintExtension:
    value = struct.pack("<d", multiplier)
    return MintExtension(56, bytes([43, 0]) + key_or_zero(authority) + value)


def pausable(authority: str) -> MintExtension:
    return MintExtension(33, bytes([44, 0]) + key_bytes(authority))


def permissioned_burn(authority: str) -> MintExtension:
    return MintExtension(32, bytes([46, 0]) + key_bytes(authority))
