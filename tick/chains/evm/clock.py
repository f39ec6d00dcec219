"""Lets a token count blocks as time passes in a simulation.

A node advances at most 256 blocks in one, and on Nitro chains `block.number` is an estimate of
Ethereum's that does not advance at all. So the token's code is made to read the block's miner
in its place, which a simulation can set to any number.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from fractions import Fraction
from math import ceil

from tick.chains.evm.look import Look
from tick.chains.evm.opcodes import COINBASE, NUMBER, live_opcodes
from tick.chains.evm.snapshot import Snapshot
from tick.chains.shared_reads import once
from tick.sources.evm_calls import Override, SimulatedBlock

_ETHEREUM_PACE, _FASTEST_PACE = Fraction(12), Fraction(1, 4)
_BLOCKS_TIMED = 100


@dataclass(frozen=True)
class Clock:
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
async def read_clock(look: Look) -> Clock:
    code = await look.code()
    rewritten = bytearray(code)
    for offset, opcode in live_opcodes(code):
        if opcode == NUMBER:
            rewritten[offset] = COINBASE
    if rewritten == code:
        return Clock()
    snapshot = await look.snapshot()
    if l1_number := snapshot.head.block.l1_number:
        return Clock({look.address: bytes(rewritten)}, l1_number)
    return Clock({look.address: bytes(rewritten)}, snapshot.block, await _pace(snapshot))


async def _pace(snapshot: Snapshot) -> Fraction:
    head = snapshot.head.block
    earlier = await snapshot.node.block(max(0, head.number - _BLOCKS_TIMED))
    pace = Fraction(head.timestamp - earlier.timestamp, max(1, head.number - earlier.number))
    return min(max(pace, _FASTEST_PACE), _ETHEREUM_PACE)
