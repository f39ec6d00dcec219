"""Where a wallet's trades are run, and how each is measured there."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Protocol

from tick.chains.evm.clock import Clock
from tick.chains.evm.snapshot import Snapshot
from tick.chains.evm.venues.venue import Fill, Pool
from tick.domain.unread import UnreadableError
from tick.sources.evm_calls import Call, Outcome, SimulatedBlock


@dataclass(frozen=True)
class Swap:
    """A swap that worked, between two readings of a bench's gauges."""

    sell: str
    amount: int
    outcome: Outcome
    before: Sequence[Outcome]
    after: Sequence[Outcome]


@dataclass(frozen=True)
class Measure:
    fill: Fill
    shows_tax: bool = True
    """False where the pool's side of the swap is mixed with something else."""


class Bench(Protocol):
    async def run(self, wallet: str, blocks: Sequence[SimulatedBlock]) -> list[list[Outcome]]:
        """On top of the snapshot, changing nothing."""

    def gauges(self, pool: Pool, wallet: str) -> list[Call]:
        """What `measure` needs read before and after a swap."""

    def measure(self, pool: Pool, swap: Swap) -> Measure: ...


@dataclass(frozen=True)
class Simulator:
    """Transactions of plain wallets, through `eth_simulateV1`."""

    snapshot: Snapshot
    clock: Clock

    async def run(self, wallet: str, blocks: Sequence[SimulatedBlock]) -> list[list[Outcome]]:
        times = accumulate(block.seconds_later for block in blocks)
        return await self.snapshot.simulate(*map(self.clock.set, blocks, times))

    def gauges(self, pool: Pool, wallet: str) -> list[Call]:
        return []

    def measure(self, pool: Pool, swap: Swap) -> Measure:
        fill = pool.fill(swap.sell, swap.outcome.logs)
        if fill is None:
            raise UnreadableError(
                "the simulated trade left no record in the pool",
                "The operator should check the venue's router and the RPC node.",
            )
        return Measure(fill)
