"""What a server spends when the tool's result is cached."""

from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import ExitStack
from statistics import median

from benchmarks.chains import Chains
from benchmarks.client import ask, repeat, session
from benchmarks.model import scripted_model
from benchmarks.row import Row
from benchmarks.servers import CONTENDERS, PEERS, TICK, Server, running

_ROUNDS = 3
_AT_ONCE = 20
_TURNS = 400
_HOUR = 3_600


async def turn_cpu(chains: Chains) -> AsyncIterator[Row]:
    token, config = chains.solana_token, chains.solana_config(0)
    with scripted_model() as model, ExitStack() as stack:
        servers = [
            stack.enter_context(running(name, config, model, cache_seconds=_HOUR))
            for name in CONTENDERS
        ]
        async with session() as http:
            cpu = await _cpu_seconds(servers, lambda server: ask(http, server, token), _TURNS)
    ratio = cpu[TICK] / min(cpu[peer] for peer in PEERS)
    each = ", ".join(f"{name} {seconds * 1000:.1f} ms" for name, seconds in cpu.items())
    yield Row(
        "Server CPU for a streamed turn, result cached",
        "no more than the faster peer's",
        f"{ratio:.2f}: {each}",
        ratio <= 1,
    )


async def _cpu_seconds(
    servers: Sequence[Server], job: Callable[[Server], Awaitable[object]], times: int
) -> dict[str, float]:
    """For one job: the median of interleaved rounds, after a short one to warm up."""

    async def spent(server: Server, count: int) -> float:
        before = server.cpu_seconds()
        await repeat(lambda _: job(server), count, _AT_ONCE)
        return (server.cpu_seconds() - before) / count

    for server in servers:
        await spent(server, _AT_ONCE)
    rounds = [{s.name: await spent(s, times) for s in servers} for _ in range(_ROUNDS)]
    return {server.name: median(each[server.name] for each in rounds) for server in servers}
