"""Makes `block.number` advance with the time in a simulation, for tokens that count blocks.

A node advances at most 256 blocks in one simulation, and on Nitro chains `block.number` is an
estimate of Ethereum's that does not advance at all. So NUMBER is replaced by COINBASE in the
token's code, and the simulation sets the block's miner to the number that is wanted.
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
_TERMINATORS = {0x00, 0x56, 0xF3, 0xFD, 0xFE, 0xFF}
# Opcodes that read another account's code or the block, or that call or create a contract.
_EXTERNAL = {0x3B, 0x3C, *range(0x3F, 0x45), 0xF0, 0xF1, 0xF2, 0xF4, 0xF5, 0xFA}
# The metadata that Solidity appends to the code. Its bytes would be mistaken for instructions.
_METADATA = re.compile(rb"\xa2dipfsX.{35}dsolcC...\x00\x33\Z", re.DOTALL)
_ETHEREUM_PACE, _FASTEST_PACE = Fraction(12), Fraction(1, 4)
_BLOCKS_TIMED = 100
_PROXY_SECONDS = 2


@dataclass(frozen=True)
class BlockClock:
    rewritten: Mapping[str, bytes] = field(default_factory=dict)
    """The rewritten code, by address. Empty if the token never reads the block number."""
    number: int = 0
    pace: Fraction = _ETHEREUM_PACE
    """Seconds per block."""

    def set(self, block: SimulatedBlock, seconds: int) -> SimulatedBlock:
        """Return the block with the overrides that put it that many seconds after the head."""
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
    """Return the code behind a proxy or clone by address, unless that would delay the sale."""
    snapshot, code = await context.snapshot(), await context.code()
    if any(opcode == DELEGATECALL for _, opcode in live_opcodes(code)):
        with suppress(TimeoutError):
            async with asyncio.timeout(_PROXY_SECONDS):
                contract = await token_contract(context)
                addresses = [address_of(each) for each in contract.delegates.values() if each]
                codes = await asyncio.gather(*map(snapshot.code, addresses))
                return dict(zip(addresses, codes, strict=True))
    return {}


def live_opcodes(code: bytes) -> Iterator[tuple[int, int]]:
    """Yield the offset and opcode of each instruction that may run. Every JUMPDEST counts as
    reachable, so a computed jump cannot hide code."""
    code, offset, live = _METADATA.sub(b"", code), 0, True
    while offset < len(code):
        opcode = code[offset]
        if live or opcode == _JUMPDEST:
            yield offset, opcode
            live = opcode not in _TERMINATORS
        offset += 1 + (opcode - _PUSH0 if _PUSH0 < opcode <= _PUSH32 else 0)


def is_self_contained(code: bytes) -> bool:
    """Return whether the code reads neither the block nor any other contract. Such a token acts the
    same in every block, and treats a contract as it treats a wallet."""
    return not any(opcode in _EXTERNAL for _, opcode in live_opcodes(code))
