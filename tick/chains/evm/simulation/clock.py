"""Lets a token count blocks as time passes in a simulation.

A node advances at most 256 blocks in one, and on Nitro chains `block.number` is an estimate of
Ethereum's that does not advance at all. So the token's code is made to read the block's miner
in its place, which a simulation can set to any number.
"""

import asyncio
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from fractions import Fraction
from math import ceil

from tick.chains.evm.powers.loading import address_of, token_contract
from tick.chains.evm.rpc.calls import Override, SimulatedBlock
from tick.chains.evm.simulation.opcodes import COINBASE, DELEGATECALL, NUMBER, live_opcodes
from tick.chains.evm.token_context import TokenContext
from tick.chains.shared_reads import once

_ETHEREUM_PACE, _FASTEST_PACE = Fraction(12), Fraction(1, 4)
_BLOCKS_TIMED = 100
_PATIENCE_SECONDS = 2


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
async def read_clock(context: TokenContext) -> Clock:
    if context.chain.pinned_asset(context.address):
        return Clock()
    programs = {context.address: await context.code()} | await _delegates(context)
    rewritten = {
        address: new for address, code in programs.items() if (new := _rewritten(code)) != code
    }
    if not rewritten:
        return Clock()
    snapshot = await context.snapshot()
    if l1_number := snapshot.head.block.l1_number:
        return Clock(rewritten, l1_number)
    pace = await snapshot.pace_since(max(0, snapshot.block - _BLOCKS_TIMED))
    return Clock(rewritten, snapshot.block, min(max(pace, _FASTEST_PACE), _ETHEREUM_PACE))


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
