"""Lets a token count blocks as time passes in a simulation.

A node advances at most 256 blocks in one, and on Nitro chains `block.number` is an estimate of
Ethereum's that does not advance at all. So the token's code is made to read the block's miner
in its place, which a simulation can set to any number.
"""

import asyncio
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from fractions import Fraction
from math import ceil

from tick.chains.evm.powers.loading import address_of, token_contract
from tick.chains.evm.rpc.calls import Override, SimulatedBlock
from tick.chains.evm.token_context import TokenContext
from tick.chains.shared_reads import once

COINBASE, NUMBER, DELEGATECALL = 0x41, 0x43, 0xF4
_JUMPDEST, _PUSH0, _PUSH32 = 0x5B, 0x5F, 0x7F
_ENDS = {0x00, 0x56, 0xF3, 0xFD, 0xFE, 0xFF}
# Reads of another account's code or of the block, and every kind of call or creation.
_OUTWARD = {0x3B, 0x3C, *range(0x3F, 0x45), 0xF0, 0xF1, 0xF2, 0xF4, 0xF5, 0xFA}
# The hash of the source that Solidity appends, whose bytes would read as instructions.
_METADATA = re.compile(rb"\xa2dipfsX.{35}dsolcC...\x00\x33\Z", re.DOTALL)
_ETHEREUM_PACE, _FASTEST_PACE = Fraction(12), Fraction(1, 4)
_BLOCKS_TIMED = 100
_PATIENCE_SECONDS = 2


@dataclass(frozen=True)
class BlockClock:
    rewritten: Mapping[str, bytes] = field(default_factory=dict)
    """Code by address. Empty where the token never reads the block number."""
    number: int = 0
    pace: Fraction = _ETHEREUM_PACE
    """Seconds a block."""

    def set(self, block: SimulatedBlock, seconds: int) -> SimulatedBlock:
        """The block, as it is that long after the head."""
        if not self.rewritten:
            return block
        code = {
            address: replace(block.overrides.get(address, Override()), code=code)
            for address, code in self.rewritten.items()
        }
        number = self.number + ceil(seconds / self.pace)
        return replace(block, overrides={**block.overrides, **code}, miner=f"0x{number:040x}")


@once
async def read_clock(context: TokenContext) -> BlockClock:
    if context.chain.pinned_asset(context.address):
        return BlockClock()
    programs = {context.address: await context.code()} | await _delegates(context)
    rewritten = {
        address: new for address, code in programs.items() if (new := _rewritten(code)) != code
    }
    if not rewritten:
        return BlockClock()
    snapshot = await context.snapshot()
    if l1_number := snapshot.head.block.l1_number:
        return BlockClock(rewritten, l1_number)
    pace = await snapshot.pace_since(max(0, snapshot.block - _BLOCKS_TIMED))
    return BlockClock(rewritten, snapshot.block, min(max(pace, _FASTEST_PACE), _ETHEREUM_PACE))


def _rewritten(code: bytes) -> bytes:
    rewritten = bytearray(code)
    for offset, opcode in live_opcodes(code):
        if opcode == NUMBER:
            rewritten[offset] = COINBASE
    return bytes(rewritten)


async def _delegates(context: TokenContext) -> dict[str, bytes]:
    """The code behind a proxy or a clone, unless finding it would hold up the sale."""
    snapshot, code = await context.snapshot(), await context.code()
    if any(opcode == DELEGATECALL for _, opcode in live_opcodes(code)):
        with suppress(TimeoutError):
            async with asyncio.timeout(_PATIENCE_SECONDS):
                contract = await token_contract(context)
                addresses = [address_of(each) for each in contract.delegates.values() if each]
                codes = await asyncio.gather(*map(snapshot.code, addresses))
                return dict(zip(addresses, codes, strict=True))
    return {}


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
