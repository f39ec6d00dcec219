"""Which instructions of a contract's code can run."""

import re
from collections.abc import Iterator

COINBASE, NUMBER, DELEGATECALL = 0x41, 0x43, 0xF4
_JUMPDEST, _PUSH0, _PUSH32 = 0x5B, 0x5F, 0x7F
_ENDS = {0x00, 0x56, 0xF3, 0xFD, 0xFE, 0xFF}
# Reads of another account's code or of the block, and every kind of call or creation.
_OUTWARD = {0x3B, 0x3C, *range(0x3F, 0x45), 0xF0, 0xF1, 0xF2, 0xF4, 0xF5, 0xFA}
# The hash of the source that Solidity appends, whose bytes would read as instructions.
_METADATA = re.compile(rb"\xa2dipfsX.{35}dsolcC...\x00\x33\Z", re.DOTALL)


def live_opcodes(code: bytes) -> Iterator[tuple[int, int]]:
    """Each with its offset. It errs toward too many, so computed jumps hide nothing from it."""
    code, offset, live = _METADATA.sub(b"", code), 0, True
    while offset < len(code):
        opcode = code[offset]
        if live or opcode == _JUMPDEST:
            yield offset, opcode
            live = opcode not in _ENDS
        offset += 1 + (opcode - _PUSH0 if _PUSH0 < opcode <= _PUSH32 else 0)


def is_self_contained(code: bytes) -> bool:
    """It looks at no clock and no other contract, so it acts the same in every block, and toward
    a contract as toward a wallet."""
    return not any(opcode in _OUTWARD for _, opcode in live_opcodes(code))
