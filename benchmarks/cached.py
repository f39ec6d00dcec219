"""What a server spends when the tool's result is cached."""

from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import ExitStack
from statistics import median

from pydantic_core import from_json

from benchmarks.chains import Chains
from benchmarks.client import ask, repeat, session
from benchmarks.model import scripted_model
from benchmarks.row import Row, require
from benchmarks.servers import BARE, CONTENDERS, PEERS, TICK, Server, running

_ROUNDS = 3
_AT_ONCE = 20
_TURNS = 400
_REQUESTS = 20_000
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


async def http_check(chains: Chains) -> AsyncIterator[Row]:
    """Counted for each second of the server's CPU, so that the client's speed has no part."""
    arguments, config = {"address": chains.solana_token}, chains.solana_config(0)
    with (
        scripted_model() as model,
        running(TICK, config, model, cache_seconds=_HOUR) as tick,
        running(BARE, config, model) as bare,
    ):
        async with session() as http:

            async def fetch(server: Server) -> bytes:
                async with http.post(f"{server.url}/v1/tools/token_risk", json=arguments) as reply:
                    return await reply.read()

            async def check(server: Server) -> None:
                require(await fetch(server) == body, f"{server.name} sent other bytes")

            body = await fetch(tick)
            require(from_json(body)["stamp"] == "LOOKS OK", "a plain token did not pass")
            await http.put(f"{bare.url}/healthz", data=body)
            cpu = await _cpu_seconds([tick, bare], check, _REQUESTS)
    ratio = cpu[BARE] / cpu[TICK]
    yield Row(
        f"A cached check over HTTP ({len(body) // 1024} KB)",
        "half the requests a second of a bare route",
        f"{ratio:.2f}: {1 / cpu[TICK]:,.0f} a second, {BARE} {1 / cpu[BARE]:,.0f}",
        ratio >= 1 / 2,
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
