"""The smallest programs that can be a transfer hook."""

import struct

from solders.pubkey import Pubkey

from tick.sandbox.solana.engine import new_address

_TEXT_AT = 0x100
_NAMES = b"\0.text\0.shstrtab\0"


def deploy(engine, error):
    """A program that only returns this code; zero is success."""
    text = struct.pack("<BxxxiB7x", 0xB7, error, 0x95)
    names_at = _TEXT_AT + len(text)
    sections_at = names_at + 24
    identity = b"\x7fELF\x02\x01\x01".ljust(16, b"\0")
    header = struct.pack("<2HI3QI6H", 3, 247, 1, _TEXT_AT, 64, sections_at, 0, 64, 56, 1, 64, 3, 2)
    segment = struct.pack("<2I6Q", 1, 5, *[_TEXT_AT] * 3, len(text), len(text), 8)
    sections = bytes(64) + struct.pack("<2I4Q8x2Q", 1, 1, 6, _TEXT_AT, _TEXT_AT, len(text), 8, 0)
    sections += struct.pack("<2I4Q8x2Q", 7, 3, 0, 0, names_at, len(_NAMES), 1, 0)
    head = (identity + header + segment).ljust(_TEXT_AT, b"\0")
    address = new_address()
    elf = head + text + _NAMES.ljust(24, b"\0") + sections
    engine.svm.add_program(Pubkey.from_string(address), elf)
    return address
