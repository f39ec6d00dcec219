"""A server's resident memory: idle, with many open streams, and over a soak."""

import asyncio
import resource
import time
from collections.abc import AsyncIterator
from typing import Any

from benchmarks.chains import Chains
from benchmarks.client import ask, repeat, session
from benchmarks.model import scripted_model
from benchmarks.row import Row, require
from benchmarks.servers import CONTENDERS, PEERS, TICK, running
from tests.sandbox import launches

_STREAMS = 1_000
_PATIENCE_SECONDS = 120
_SOAK_TURNS = 50_000
_SOAK_SAMPLES = 10
_SOAK_TOKENS = 5
_FLAT = 1.05


class _Gate:
    """Holds the model's requests while it is closed."""

    def __init__(self) -> None:
        self.closed, self.held = False, 0

    async def __call__(self) -> None:
        self.held += self.closed
        while self.closed:  # noqa: ASYNC110 - it is opened from another thread
            await asyncio.sleep(0.25)


async def streams(chains: Chains) -> AsyncIterator[Row]:
    """Every stream is open and waiting for the model when memory is read."""
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(most_files, 8 * _STREAMS), most_files))
    token, config = chains.solana_token, chains.solana_config(0)
    idle, busy, lost = {}, {}, {}
    for name in CONTENDERS:
        idle[name], busy[name], lost[name] = await _with_open_streams(name, config, token)
    for what, sizes in ("idle after one turn", idle), (f"{_STREAMS:,} open streams", busy):
        yield Row(
            f"Memory, {what}",
            "no more than the lighter peer's",
            ", ".join(f"{name} {size:.0f} MB" for name, size in sizes.items()),
            sizes[TICK] <= min(sizes[peer] for peer in PEERS),
        )
    measured = f"{lost[TICK]} lost"
    yield Row(f"{_STREAMS:,} open streams on one process", "none lost", measured, not lost[TICK])


async def _with_open_streams(
    name: str, config: dict[str, Any], token: str
) -> tuple[float, float, int]:
    gate = _Gate()
    limits = {"cache_seconds": 3_600, "model_seconds": _PATIENCE_SECONDS}
    with scripted_model(gate) as model, running(name, config, model, **limits) as server:
        async with session() as http:
            await ask(http, server, token)
            idle, gate.closed = server.megabytes(), True
            asking = [asyncio.create_task(ask(http, server, token)) for _ in range(_STREAMS)]
            latest = time.monotonic() + _PATIENCE_SECONDS
            while gate.held + sum(task.done() for task in asking) < _STREAMS:
                require(time.monotonic() < latest, f"{name} opened only {gate.held} streams")
                await asyncio.sleep(0.25)
            busy, gate.closed = server.megabytes(), False
            outcomes = await asyncio.gather(*asking, return_exceptions=True)
    return idle, busy, sum(isinstance(outcome, Exception) for outcome in outcomes)


async def soak(chains: Chains) -> AsyncIterator[Row]:
    """Results expire as by default, so the tokens are read again throughout."""
    tokens = [launches.organic(chains.solana_stage) for _ in range(_SOAK_TOKENS)]
    sizes, step = [], _SOAK_TURNS // _SOAK_SAMPLES
    with scripted_model() as model, running(TICK, chains.solana_config(0), model) as tick:
        async with session() as http:
            for _ in range(_SOAK_SAMPLES):
                await repeat(lambda turn: ask(http, tick, tokens[turn % len(tokens)]), step, 20)
                sizes.append(tick.megabytes())
    yield Row(
        f"Memory over {_SOAK_TURNS:,} turns",
        f"within {_FLAT - 1:.0%} of that after {step:,}",
        f"{sizes[0]:.0f} MB then, {sizes[-1]:.0f} at the end, {max(sizes):.0f} at most",
        max(sizes) <= sizes[0] * _FLAT,
    )
