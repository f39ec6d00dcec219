"""A chain at one block, so that all the facts of a check agree with each other."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from fractions import Fraction
from typing import Any

from tick.chains.evm.abi import Function
from tick.config.chain import Chain
from tick.domain.figure import Source
from tick.sources.evm_calls import Call, Head, Outcome, Override, SimulatedBlock
from tick.sources.evm_node import EvmNode


@dataclass(frozen=True)
class Snapshot:
    """Reads that are awaited together travel in one batch."""

    chain: Chain
    node: EvmNode
    head: Head

    @property
    def block(self) -> int:
        return self.head.block.number

    @property
    def source(self) -> Source:
        time = datetime.fromtimestamp(self.head.block.timestamp, UTC)
        return Source(upstream=f"{self.chain.name} rpc", block=self.block, time=time)

    async def pace_since(self, block: int) -> Fraction:
        """Seconds a block, on average."""
        seconds = self.head.block.timestamp - (await self.node.block(block)).timestamp
        return Fraction(seconds, max(1, self.block - block))

    async def code(self, address: str) -> bytes:
        return await self.node.code(address, self.block)

    async def storage(self, address: str, slot: int) -> int:
        return await self.node.storage(address, slot, self.block)

    async def call(self, call: Call, overrides: Mapping[str, Override] | None = None) -> Outcome:
        return await self.node.call(call, self.block, overrides)

    async def view(self, contract: str, function: Function, *arguments: Any) -> Any:
        """None where the contract reverts or answers in another shape."""
        return function.result(await self.call(Call(contract, function(*arguments))))

    async def simulate(self, *blocks: SimulatedBlock) -> list[list[Outcome]]:
        return await self.node.simulate(blocks, self.head)

    async def transact(self, block: SimulatedBlock) -> Outcome:
        return await self.node.transact(block, self.head)
