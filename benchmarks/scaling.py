"""A tool's time and memory when its subject is ten times as large."""

import asyncio
import time
import tracemalloc
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from multiprocessing import get_context
from typing import Any

from benchmarks.chains import Chains, local_settings
from benchmarks.row import Row, require
from tick.domain.result import ToolResult
from tick.sandbox.evm.scenarios import exposure
from tick.sandbox.solana.balances import plant_holding
from tick.sandbox.solana.engine import new_address
from tick.sandbox.solana.minting import create_mint
from tick.tools.toolbox import Toolbox

_MOST = 12
_ROUNDS = 3
_SUPPLY = 10**15


@dataclass(frozen=True)
class _Job:
    tool: str
    address: str
    chains: dict[str, Any]
    figure: str
    value: int
    """What that figure must be, to show that all was read."""


def _holders(chains: Chains, count: int) -> _Job:
    engine, first = chains.solana, new_address()
    coin = create_mint(engine, holder=first)
    for owner in (first, *(new_address() for _ in range(count - 1))):
        plant_holding(engine, coin, owner, _SUPPLY // count)
    return _Job("token_holders", coin.address, {"solana": engine.config}, "holders", count)


def _transfers(chains: Chains, count: int) -> _Job:
    evm = chains.evm
    wallet, sender = evm.new_wallet(0), exposure.saver(evm, count)
    evm.send(sender, "fund()", value=10**20)
    for _ in range(count):
        evm.send(evm.stablecoin, "transfer(address,uint256)", wallet, 10**6, sender=sender)
    return _Job("wallet_flows", wallet, {"sandbox": evm.config}, "received_usd", count)


def _approvals(chains: Chains, count: int) -> _Job:
    evm = chains.evm
    wallet = exposure.saver(evm)
    evm.send(wallet, "fund()", value=10**20)
    for _ in range(count):
        exposure.approve(evm, wallet, evm.stablecoin, evm.new_wallet(0))
    return _Job("wallet_risk", wallet, {"sandbox": evm.config}, "risky_approvals", count)


_SUBJECTS: dict[str, tuple[Callable[[Chains, int], _Job], int]] = {
    "holders": (_holders, 250),
    "transfers": (_transfers, 50),
    "approvals": (_approvals, 20),
}


async def scaling(chains: Chains) -> AsyncIterator[Row]:
    """In a process of its own, so that the chains' memory is not counted."""
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        for what, (plant, count) in _SUBJECTS.items():
            jobs = plant(chains, count), plant(chains, 10 * count)
            small, large = (process.submit(_measure, job).result() for job in jobs)
            slower, larger = large[0] / small[0], large[1] / small[1]
            yield Row(
                f"`{jobs[0].tool}`, {count:,} and {10 * count:,} {what}",
                f"at most {_MOST}x the time and memory",
                f"{slower:.1f}x the time ({large[0] * 1000:,.0f} ms), {larger:.1f}x the memory",
                max(slower, larger) <= _MOST,
            )


def _measure(job: _Job) -> tuple[float, int]:
    """The best time of a few cold runs, and the peak of memory allocated in another."""
    seconds = min(asyncio.run(_timed(job)) for _ in range(_ROUNDS))
    tracemalloc.start()
    asyncio.run(_timed(job))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return seconds, peak


async def _timed(job: _Job) -> float:
    async with Toolbox(local_settings(job.chains)) as toolbox:
        started = time.perf_counter()
        result = await toolbox.run(job.tool, {"address": job.address})
        seconds = time.perf_counter() - started
    _require_whole(job, result)
    return seconds


def _require_whole(job: _Job, result: ToolResult) -> None:
    values = {key: figure.value for key, figure in result.figures.items()}
    require(values.get(job.figure) == str(job.value), f"{job.figure} is wrong in {values}")
