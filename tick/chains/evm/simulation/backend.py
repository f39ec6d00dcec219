"""Where a wallet's trades are run, and how each is measured there."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Protocol

from tick.chains.evm.rpc import erc20
from tick.chains.evm.rpc.calls import Call, Outcome, SimulatedBlock
from tick.chains.evm.simulation.clock import Clock
from tick.chains.evm.simulation.tax_rate import tax_rate
from tick.chains.evm.snapshot import Snapshot
from tick.chains.evm.venues.venue import Fill, Pool
from tick.domain.quote import compounded
from tick.domain.unread import UnreadableError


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


class SimulationBackend(Protocol):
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
        return Measure(_with_hooks_cut(pool, swap, fill) if pool.hook else fill)


def _with_hooks_cut(pool: Pool, swap: Swap, fill: Fill) -> Fill:
    """A hook takes its cut outside the pool's own record, where it would pass for the token's tax.
    What the token logs as entering and leaving the pool's vault tells the two apart."""
    hook = pool.hook
    if not (hook and hook.can_alter_amounts and fill.amount_in and fill.amount_out):
        return fill
    moves = erc20.TRANSFERRED.emitted(pool.token, swap.outcome.logs)
    if swap.sell == pool.token:
        paid_in = [amount for _, to, amount in moves if to == pool.address]
        sent, received = max(fill.amount_in, min(swap.amount, sum(paid_in[-1:]))), fill.amount_out
    else:
        out = sum(amount for by, to, amount in moves if by == pool.address and to != hook.address)
        sent, received = swap.amount, min(fill.amount_out, out) if moves else fill.amount_out
    cuts = (
        tax_rate(sent - fill.amount_in, sent),
        tax_rate(fill.amount_out - received, fill.amount_out),
    )
    return Fill(sent, received, compounded(fill.levy, *cuts))
